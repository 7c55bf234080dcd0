/* Schedules a select whose threads take groups: of rows, of joined rows, or of columns. */
#include <string.h>

#include "plan/gpu/columns.h"
#include "plan/gpu/fill.h"
#include "plan/gpu/joined.h"
#include "plan/gpu/select.h"
#include "plan/gpu/tuning.h"

static kf_gpu_select *begin_select(kf_launch *launch)
{
    kf_launch_begin(launch);
    return kf_launch_append(launch, NULL, sizeof(kf_gpu_select));
}

static void end_select(kf_launch *launch, kf_gpu_select *select, const kf_select_plan *plan,
                       const kf_parts *parts, int64_t warps)
{
    launch->blocks = kf_divide_up(warps, KF_BLOCK_WARPS);
    select->rows.if_true = parts->if_true.constant;
    select->rows.if_false = parts->if_false.constant;
    select->cuts.blocks = select->sector_starts = select->joined = 0;
    select->swapped = parts->swapped;
    select->keeps = plan->if_false.operand == KF_OUT;
    select->term_count = (uint8_t)plan->term_count;
    const size_t bytes = select->term_count * sizeof(kf_term);
    memcpy(kf_launch_append(launch, &select->terms, bytes), parts->terms, bytes);
}

static kf_gpu_select *encode_rows(kf_launch *launch, kf_traversal *groups, const kf_select_plan *plan,
                                  const kf_parts *parts, const kf_row_choice *choice)
{
    kf_gpu_select *select = begin_select(launch);
    end_select(launch, select, plan, parts,
               kf_encode_rows(launch, &select->rows, groups, &plan->layout, &parts->slots, choice));
    select->sector_starts = kf_sector_starts(&select->rows, plan);
    return select;
}

bool kf_gpu_schedule_columns(kf_launch *launch, const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    /* In place, rows make up for their ends by skipping whole groups. */
    const bool skips = plan->if_false.operand == KF_OUT && layout->extents[0] >= KF_LONG_AXIS;
    const int row_bytes = layout->operands[KF_OUT].width ? KF_SELECT_ROW_BYTES : KF_BIT_ROW_BYTES;
    const kf_column_terms terms = {.allowed = ~0U,
                                   .longest = KF_GROUP,
                                   .tests = plan->term_count > 0,
                                   .row_bytes = skips ? 0 : row_bytes};
    kf_column_choice choice;
    if (!kf_choose_columns(&choice, layout, &terms))
        return false;
    kf_parts parts;
    kf_gather_parts(&parts, plan, choice.axis);
    kf_gpu_select *select = begin_select(launch);
    end_select(launch, select, plan, &parts,
               kf_encode_columns(launch, &select->rows, layout, &parts.slots, &choice));
    const bool masks = parts.form == KF_FORM_MASK_FILL || parts.form == KF_FORM_MASK_WHERE;
    launch->kernel = masks ? KF_KERNEL_MASK_COLUMNS : KF_KERNEL_SELECT_COLUMNS;
    launch->name = masks                ? "mask columns"
                   : select->rows.width ? "select columns"
                                        : "select columns into words";
    return true;
}

static bool has_plain_rows(const kf_slots *slots, int row)
{
    bool plain = true;
    for (int slot = KF_SLOT_TRUE; slot < slots->count; slot++) {
        const kf_operand *operand = slots->operands[slot];
        plain &= !operand || operand->strides[row] == 0 || kf_abs(operand->strides[row]) == operand->width;
    }
    return plain;
}

static void choose_kernel(kf_launch *launch, const kf_gpu_rows *rows, kf_form form)
{
#define BY_ROUTE(name)                                                   \
    {                                                                    \
        name, name " by elements", name " into words", name " into bits" \
    }
    static const struct {
        kf_kernel kernel;
        const char *names[KF_ROUTE_BITS + 1];
    } kernels[] = {
        [KF_FORM_COPY] = {KF_KERNEL_COPY_ROWS, BY_ROUTE("copy rows")},
        [KF_FORM_MASK_FILL] = {KF_KERNEL_MASK_FILL_ROWS, BY_ROUTE("mask fill rows")},
        [KF_FORM_BAND_FILL] = {KF_KERNEL_BAND_FILL_ROWS, BY_ROUTE("band fill rows")},
        [KF_FORM_MASK_WHERE] = {KF_KERNEL_MASK_WHERE_ROWS, BY_ROUTE("mask where rows")},
        [KF_FORM_COMPARE] = {KF_KERNEL_COMPARE_STRIPS_1, BY_ROUTE("compare strips")},
        [KF_FORM_ANY] = {KF_KERNEL_SELECT_ROWS, BY_ROUTE("select rows")},
    };
#undef BY_ROUTE
    launch->kernel = (kf_kernel)((int)kernels[form].kernel + kf_log2_up(rows->strip_width));
    launch->name = kernels[form].names[rows->route];
}

static int first_cross_axis(const kf_layout *layout, const kf_slots *slots, int row)
{
    int cross = KF_NO_AXIS;
    for (int slot = KF_SLOT_TRUE; cross == KF_NO_AXIS && slot < slots->count; slot++) {
        const kf_operand *operand = slots->operands[slot];
        if (operand && operand->width)
            cross = kf_cross_axis(layout, operand, operand->strides[row]);
    }
    return cross;
}

static kf_row_choice choose_rows(const kf_select_plan *plan, const kf_parts *parts, int row, bool large,
                                 const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const bool keeps = plan->if_false.operand == KF_OUT;
    /* Out of place, the lean kernels have time to test every group, and long-lived warps make a ragged end.
     */
    const bool may_walk = large && (keeps || parts->form >= KF_FORM_COMPARE);
    return (kf_row_choice){
        .axis = row,
        .cross = large ? first_cross_axis(layout, &parts->slots, row) : KF_NO_AXIS,
        .out_step = layout->operands[KF_OUT].strides[row],
        .skips = keeps,
        .walkable = may_walk ? kf_walkable_axes(plan) : 0,
        .busy_warps = (int64_t)KF_BUSY_WARPS * gpu->multiprocessors,
        .walking_warps = (int64_t)KF_WALKING_WARPS * gpu->multiprocessors,
        .longest_walk = KF_SELECT_WALK,
    };
}

static bool suits_own_kernel(const kf_launch *launch, const kf_gpu_rows *rows, kf_form form)
{
    const kf_link room = form == KF_FORM_BAND_FILL ? KF_MEDIUM_BLOCK : KF_SMALL_BLOCK;
    return launch->used <= room && (form != KF_FORM_COMPARE || rows->strip_width);
}

void kf_gpu_schedule_rows(kf_launch *launch, const kf_select_plan *plan, bool large, const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    const int row = out->width && layout->rank > 1 ? kf_choose_row_axis(layout, out->strides, ~0U) : 0;
    kf_parts parts;
    kf_gather_parts(&parts, plan, row);
    kf_row_choice choice = choose_rows(plan, &parts, row, large, gpu);
    /* A comparison that is broadcast is better made once and walked. Bits need a team of lanes for each word,
       which short rows would leave idle. */
    const bool short_bits = out->width == 0 && layout->rank > 1 && layout->extents[0] / 2 < KF_GROUP;
    if (parts.form == KF_FORM_COMPARE && !choice.walkable && !short_bits && has_plain_rows(&parts.slots, row))
        choice.strip_width = layout->operands[plan->terms[0].a].width;
    kf_traversal groups;
    kf_gpu_select *select = encode_rows(launch, &groups, plan, &parts, &choice);
    /* Only the general kernel has a large block. It takes groups. */
    const kf_form form = suits_own_kernel(launch, &select->rows, parts.form) ? parts.form : KF_FORM_ANY;
    if (form == KF_FORM_ANY && select->rows.strip_width) {
        choice.strip_width = 0;
        encode_rows(launch, &groups, plan, &parts, &choice);
    }
    choose_kernel(launch, &select->rows, form);
    if ((form == KF_FORM_MASK_FILL || form == KF_FORM_BAND_FILL) &&
        kf_add_cuts(launch, select, plan, &groups))
        launch->name =
            form == KF_FORM_BAND_FILL ? "band fill rows, cuts first" : "mask fill rows, cuts first";
}

bool kf_gpu_schedule_joined(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    const int axes = kf_joinable_axes(plan);
    if (axes == 1)
        return false;
    kf_select_plan joined;
    kf_join_rows(&joined, plan, axes);
    kf_parts parts;
    kf_gather_parts(&parts, &joined, 0);
    const kf_form form = parts.form;
    if (form == KF_FORM_COPY || form >= KF_FORM_COMPARE)
        return false;
    kf_row_choice choice = choose_rows(&joined, &parts, 0, true, gpu);
    choice.cross = KF_NO_AXIS;
    kf_traversal groups;
    kf_gpu_select *select = encode_rows(launch, &groups, &joined, &parts, &choice);
    kf_encode_joined(launch, select, plan, &joined, &parts.slots, &groups);
    choose_kernel(launch, &select->rows, form);
    launch->name = form == KF_FORM_BAND_FILL ? "band joined rows" : "mask joined rows";
    return suits_own_kernel(launch, &select->rows, form);
}
