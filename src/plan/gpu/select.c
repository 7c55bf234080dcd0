#include "plan/gpu/select.h"

#include <string.h>

#include "plan/gpu/columns.h"
#include "plan/gpu/schedule.h"
#include "plan/gpu/tuning.h"

/* Which kernels can take a plan. */
typedef enum select_form {
    FORM_COPY,
    FORM_MASK_FILL, /* a fill's true branch is a constant */
    FORM_BAND_FILL, /* any number of bands; the others have one term */
    FORM_MASK_WHERE,
    FORM_COMPARE,
    FORM_ANY
} select_form;

/* A plan as the kernels take it. */
typedef struct select_parts {
    select_form form;
    bool swapped;
    kf_branch if_true, if_false;
    kf_slots slots;
    kf_term terms[KF_MAX_PLAN_TERMS];
} select_parts;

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

/* Changes the number of one of the layout's operands into that of its slot, which is added if need be. */
static void slot_for(kf_slots *slots, const kf_layout *layout, int8_t *operand)
{
    if (*operand == KF_NO_OPERAND)
        return;
    int slot = 0;
    while (slot < slots->count && slots->operands[slot] != &layout->operands[*operand])
        slot++;
    if (slot == slots->count)
        slots->operands[slots->count++] = &layout->operands[*operand];
    *operand = (int8_t)slot;
}

static void gather_term(kf_term *term, kf_slots *slots, const kf_layout *layout)
{
    if (term->kind == KF_TERM_BAND) {
        slot_for(slots, layout, &term->as.band.low.index);
        slot_for(slots, layout, &term->as.band.low.tensor);
        slot_for(slots, layout, &term->as.band.high.index);
        slot_for(slots, layout, &term->as.band.high.tensor);
        return;
    }
    slot_for(slots, layout, &term->a);
    slot_for(slots, layout, &term->b);
}

static const kf_operand *operand_of(int operand, const kf_layout *layout)
{
    return operand == KF_NO_OPERAND ? NULL : &layout->operands[operand];
}

/* The output is as wide as the compared elements, or takes two constants as bytes or bits. */
static bool suits_strips(const kf_select_plan *plan, const kf_layout *layout)
{
    const int compared = layout->operands[plan->terms[0].a].width;
    const int width = layout->operands[KF_OUT].width;
    const bool constants = plan->if_true.operand == KF_NO_OPERAND && plan->if_false.operand == KF_NO_OPERAND;
    return compared < KF_VECTOR_BYTES && (width == compared || (width <= 1 && constants));
}

static select_form form_of(const kf_select_plan *plan, const kf_layout *layout)
{
    if (plan->term_count == 0)
        return FORM_COPY;
    const bool fills = plan->if_true.operand == KF_NO_OPERAND || plan->if_false.operand == KF_NO_OPERAND;
    if (plan->term_count == 1 && plan->terms[0].kind == KF_TERM_MASK)
        return fills ? FORM_MASK_FILL : FORM_MASK_WHERE;
    if (plan->term_count == 1 && plan->terms[0].kind == KF_TERM_COMPARE)
        return suits_strips(plan, layout) ? FORM_COMPARE : FORM_ANY;
    for (int i = 0; i < plan->term_count; i++)
        if (plan->terms[i].kind != KF_TERM_BAND)
            return FORM_ANY;
    return fills ? FORM_BAND_FILL : FORM_ANY;
}

static void fix_slot(kf_slots *slots, const kf_layout *layout, int8_t *operand)
{
    slots->operands[slots->count++] = operand_of(*operand, layout);
    if (*operand != KF_NO_OPERAND)
        *operand = (int8_t)(slots->count - 1);
}

static void gather_select(select_parts *parts, const kf_select_plan *plan, int row)
{
    const kf_layout *layout = &plan->layout;
    const select_form form = parts->form = form_of(plan, layout);
    const bool swaps =
        (form == FORM_MASK_FILL || form == FORM_BAND_FILL) && plan->if_true.operand != KF_NO_OPERAND;
    parts->swapped = swaps;
    parts->if_true = swaps ? plan->if_false : plan->if_true;
    parts->if_false = swaps ? plan->if_true : plan->if_false;

    kf_slots *slots = &parts->slots;
    slots->operands[KF_SLOT_OUT] = &layout->operands[KF_OUT];
    slots->operands[KF_SLOT_COLUMN] = kf_index_along(row);
    slots->operands[KF_SLOT_TRUE] = operand_of(parts->if_true.operand, layout);
    slots->operands[KF_SLOT_FALSE] = operand_of(parts->if_false.operand, layout);
    slots->count = KF_SLOT_LEFT;
    slots->branch_count = 2;
    for (int i = 0; i < plan->term_count; i++) {
        kf_term *term = &parts->terms[i];
        *term = plan->terms[i];
        kf_turn_relation(term);
        if (form == FORM_ANY || form == FORM_BAND_FILL) {
            gather_term(term, slots, layout);
            continue;
        }
        fix_slot(slots, layout, &term->a);
        if (form == FORM_COMPARE)
            fix_slot(slots, layout, &term->b);
    }
}

static kf_gpu_select *begin_select(kf_launch *launch)
{
    kf_launch_begin(launch);
    return kf_launch_append(launch, NULL, sizeof(kf_gpu_select));
}

static void end_select(kf_launch *launch, kf_gpu_select *select, const kf_select_plan *plan,
                       const select_parts *parts, int64_t warps)
{
    launch->blocks = kf_divide_up(warps, KF_BLOCK_WARPS);
    select->rows.if_true = parts->if_true.constant;
    select->rows.if_false = parts->if_false.constant;
    select->swapped = parts->swapped;
    select->keeps = plan->if_false.operand == KF_OUT;
    select->term_count = (uint8_t)plan->term_count;
    const size_t bytes = select->term_count * sizeof(kf_term);
    memcpy(kf_launch_append(launch, &select->terms, bytes), parts->terms, bytes);
}

static const kf_gpu_rows *encode_rows(kf_launch *launch, const kf_select_plan *plan,
                                      const select_parts *parts, const kf_row_choice *choice)
{
    kf_gpu_select *select = begin_select(launch);
    end_select(launch, select, plan, parts,
               kf_encode_rows(launch, &select->rows, &plan->layout, &parts->slots, choice));
    return &select->rows;
}

static bool schedule_columns(kf_launch *launch, const kf_select_plan *plan)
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
    select_parts parts;
    gather_select(&parts, plan, choice.axis);
    kf_gpu_select *select = begin_select(launch);
    end_select(launch, select, plan, &parts,
               kf_encode_columns(launch, &select->rows, layout, &parts.slots, &choice));
    const bool masks = parts.form == FORM_MASK_FILL || parts.form == FORM_MASK_WHERE;
    launch->kernel = masks ? KF_KERNEL_MASK_COLUMNS : KF_KERNEL_SELECT_COLUMNS;
    launch->name = masks                ? "mask columns"
                   : select->rows.width ? "select columns"
                                        : "select columns into words";
    return true;
}

/* Those over which the condition is broadcast. */
static kf_axes walkable_axes(const kf_select_plan *plan)
{
    return plan->term_count ? kf_all_axes(plan->layout.rank) & ~kf_condition_axes(plan) : 0;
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

static void choose_kernel(kf_launch *launch, const kf_gpu_rows *rows, select_form form)
{
#define BY_ROUTE(name)                                                   \
    {                                                                    \
        name, name " by elements", name " into words", name " into bits" \
    }
    static const struct {
        kf_kernel kernel;
        const char *names[KF_ROUTE_BITS + 1];
    } kernels[] = {
        [FORM_COPY] = {KF_KERNEL_COPY_ROWS, BY_ROUTE("copy rows")},
        [FORM_MASK_FILL] = {KF_KERNEL_MASK_FILL_ROWS, BY_ROUTE("mask fill rows")},
        [FORM_BAND_FILL] = {KF_KERNEL_BAND_FILL_ROWS, BY_ROUTE("band fill rows")},
        [FORM_MASK_WHERE] = {KF_KERNEL_MASK_WHERE_ROWS, BY_ROUTE("mask where rows")},
        [FORM_COMPARE] = {KF_KERNEL_COMPARE_STRIPS_1, BY_ROUTE("compare strips")},
        [FORM_ANY] = {KF_KERNEL_SELECT_ROWS, BY_ROUTE("select rows")},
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

static void schedule_rows(kf_launch *launch, const kf_select_plan *plan, const select_parts *parts,
                          kf_row_choice *choice)
{
    const kf_layout *layout = &plan->layout;
    /* A comparison that is broadcast is better made once and walked. Bits need a team of lanes for each word,
       which short rows would leave idle. */
    const bool short_bits =
        layout->operands[KF_OUT].width == 0 && layout->rank > 1 && layout->extents[0] / 2 < KF_GROUP;
    if (parts->form == FORM_COMPARE && !choice->walkable && !short_bits &&
        has_plain_rows(&parts->slots, choice->axis))
        choice->strip_width = layout->operands[plan->terms[0].a].width;
    const kf_gpu_rows *rows = encode_rows(launch, plan, parts, choice);
    const kf_link room = parts->form == FORM_BAND_FILL ? KF_MEDIUM_BLOCK : KF_SMALL_BLOCK;
    if (launch->used <= room && (parts->form != FORM_COMPARE || rows->strip_width)) {
        choose_kernel(launch, rows, parts->form);
        return;
    }
    /* Only the general kernel has a large block. It takes groups. */
    if (rows->strip_width) {
        choice->strip_width = 0;
        encode_rows(launch, plan, parts, choice);
    }
    choose_kernel(launch, rows, FORM_ANY);
}

void kf_gpu_schedule_select(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    const bool large = kf_is_large(layout, gpu);
    if (large && layout->rank > 1 &&
        (kf_gpu_schedule_outer(launch, plan, gpu) || kf_gpu_schedule_box(launch, plan, gpu) ||
         kf_gpu_schedule_tiles(launch, plan, gpu) || schedule_columns(launch, plan)))
        return;

    const int row = out->width && layout->rank > 1 ? kf_choose_row_axis(layout, out->strides, ~0U) : 0;
    select_parts parts;
    gather_select(&parts, plan, row);
    /* Out of place, the lean kernels have time to test every group, and long-lived warps make a ragged end.
     */
    const bool may_walk = large && (plan->if_false.operand == KF_OUT || parts.form >= FORM_COMPARE);
    kf_row_choice choice = {
        .axis = row,
        .cross = large ? first_cross_axis(layout, &parts.slots, row) : KF_NO_AXIS,
        .out_step = out->strides[row],
        .skips = plan->if_false.operand == KF_OUT,
        .walkable = may_walk ? walkable_axes(plan) : 0,
        .busy_warps = (int64_t)KF_BUSY_WARPS * gpu->multiprocessors,
        .walking_warps = (int64_t)KF_WALKING_WARPS * gpu->multiprocessors,
        .longest_walk = KF_SELECT_WALK,
    };
    schedule_rows(launch, plan, &parts, &choice);
}
