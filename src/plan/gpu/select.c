#include "plan/gpu/select.h"

#include <string.h>

#include "plan/gpu/schedule.h"
#include "plan/gpu/tuning.h"

bool kf_turn_relation(kf_term *term)
{
    if (term->relation != KERF_GT && term->relation != KERF_GE)
        return false;
    const int8_t a = term->a;
    term->a = term->b;
    term->b = a;
    term->relation = term->relation == KERF_GT ? KERF_LT : KERF_LE;
    return true;
}

static void gather_term(kf_term *term, kf_slots *slots, const kf_layout *layout)
{
    if (term->kind == KF_TERM_BAND) {
        kf_slot_for(slots, layout, &term->as.band.low.index);
        kf_slot_for(slots, layout, &term->as.band.low.tensor);
        kf_slot_for(slots, layout, &term->as.band.high.index);
        kf_slot_for(slots, layout, &term->as.band.high.tensor);
        return;
    }
    kf_slot_for(slots, layout, &term->a);
    kf_slot_for(slots, layout, &term->b);
    kf_turn_relation(term);
}

static const kf_operand *operand_of(const kf_branch *branch, const kf_layout *layout)
{
    return branch->operand == KF_NO_OPERAND ? NULL : &layout->operands[branch->operand];
}

void kf_gather_select(kf_select_parts *parts, const kf_select_plan *plan, const kf_layout *layout, int row)
{
    kf_slots *slots = &parts->slots;
    slots->operands[KF_SLOT_OUT] = &layout->operands[KF_OUT];
    slots->operands[KF_SLOT_COLUMN] = kf_index_along(row);
    slots->operands[KF_SLOT_TRUE] = operand_of(&plan->if_true, layout);
    slots->operands[KF_SLOT_FALSE] = operand_of(&plan->if_false, layout);
    slots->count = KF_SLOT_FALSE + 1;
    for (int i = 0; i < plan->term_count; i++) {
        parts->terms[i] = plan->terms[i];
        gather_term(&parts->terms[i], slots, layout);
    }
}

kf_gpu_select *kf_encode_select(kf_launch *launch, const kf_select_plan *plan, const kf_layout *layout,
                                const kf_select_parts *parts, const kf_row_choice *choice)
{
    kf_launch_begin(launch);
    kf_gpu_select *select = kf_launch_append(launch, NULL, sizeof *select);
    const int64_t warps = kf_encode_rows(launch, &select->rows, layout, &parts->slots, choice);
    launch->blocks = kf_divide_up(warps, KF_BLOCK_WARPS);
    select->rows.if_true = plan->if_true.constant;
    select->rows.if_false = plan->if_false.constant;
    select->keeps = plan->if_false.operand == KF_OUT;
    select->first_fence = select->fence_count = 0;
    select->term_count = (uint8_t)plan->term_count;
    const size_t bytes = select->term_count * sizeof(kf_term);
    memcpy(kf_launch_append(launch, &select->terms, bytes), parts->terms, bytes);
    return select;
}

static uint32_t axes_changing(const kf_layout *layout, int operand)
{
    uint32_t axes = 0;
    for (int axis = 0; operand != KF_NO_OPERAND && axis < layout->rank; axis++)
        axes |= (uint32_t)(layout->operands[operand].strides[axis] != 0) << axis;
    return axes;
}

/* Those over which the condition is broadcast. */
static uint32_t walkable_axes(const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    uint32_t changing = 0;
    for (const kf_term *term = plan->terms; term < plan->terms + plan->term_count; term++) {
        changing |= axes_changing(layout, term->a) | axes_changing(layout, term->b);
        if (term->kind != KF_TERM_BAND)
            continue;
        const kf_band_end *ends[] = {&term->as.band.low, &term->as.band.high};
        for (int i = 0; i < 2; i++)
            changing |= axes_changing(layout, ends[i]->index) | axes_changing(layout, ends[i]->tensor);
    }
    return plan->term_count ? ~changing : 0;
}

void kf_gpu_schedule_select(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    static const char *const copies[] = {"copy rows", "copy rows by elements"};
    static const char *const selects[] = {"select rows", "select rows by elements", "select rows into words",
                                          "select rows into bits"};
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    const bool large = kf_layout_count(layout) >= (int64_t)KF_TILED_ELEMENTS * gpu->multiprocessors;
    if (large && layout->rank > 1 &&
        (kf_gpu_schedule_outer(launch, plan, gpu) || kf_gpu_schedule_tiles(launch, plan, gpu)))
        return;

    const int row = out->width && layout->rank > 1 ? kf_choose_row_axis(layout, out->strides, ~0U) : 0;
    const kf_row_choice choice = {
        .axis = row,
        .out_step = out->strides[row],
        .walkable = large ? walkable_axes(plan) : 0,
        .busy_warps = (int64_t)KF_BUSY_WARPS * gpu->multiprocessors,
        .walking_warps = (int64_t)KF_WALKING_WARPS * gpu->multiprocessors,
    };
    kf_select_parts parts;
    kf_gather_select(&parts, plan, layout, row);
    const kf_gpu_select *select = kf_encode_select(launch, plan, layout, &parts, &choice);
    launch->kernel = launch->used > KF_SMALL_BLOCK ? KF_KERNEL_SELECT_ROWS_LONG
                     : plan->term_count            ? KF_KERNEL_SELECT_ROWS
                                                   : KF_KERNEL_COPY_ROWS;
    launch->name = (launch->kernel == KF_KERNEL_COPY_ROWS ? copies : selects)[select->rows.route];
}
