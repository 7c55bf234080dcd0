/* Schedules a fill in place whose condition is a box, a triangle, a length or the like. */
#include "plan/gpu/select.h"
#include "plan/gpu/tuning.h"

/* The sides found so far. Each index has its end's constant taken off. */
typedef struct sides {
    int count;
    kf_operand indices[KF_BOX_SIDES];
    const kf_operand *limits[KF_BOX_SIDES];
    uint32_t flips[KF_BOX_SIDES];
} sides;

/* An index stays within the sum of the extents of its origin. */
static bool add_side(sides *s, const kf_layout *layout, const kf_band_end *end, bool is_upper)
{
    if (end->index == KF_NO_OPERAND)
        return true;
    const kf_operand *limit = end->tensor == KF_NO_OPERAND ? NULL : &layout->operands[end->tensor];
    kf_operand index = layout->operands[end->index];
    int64_t reach = kf_abs(index.origin) + kf_abs(kf_clamp(end->constant, -KF_NEAR_REACH, KF_NEAR_REACH));
    for (int axis = 0; axis < layout->rank; axis++)
        reach += kf_abs(index.strides[axis]) * layout->extents[axis];
    if (s->count == KF_BOX_SIDES || reach >= KF_NEAR_REACH || (limit && limit->strides[0] != 0))
        return false;
    index.origin -= end->constant;
    s->indices[s->count] = index;
    s->limits[s->count] = limit;
    s->flips[s->count++] = is_upper ? UINT32_MAX : 0;
    return true;
}

/* Restates the condition as being within all of some sides, or outside, as the opposite of that. */
static bool find_sides(sides *s, const kf_select_plan *plan, bool outside)
{
    s->count = 0;
    for (const kf_term *term = plan->terms; term < plan->terms + plan->term_count; term++) {
        if (term->kind != KF_TERM_BAND || term->join > KF_JOIN_OR)
            return false;
        /* What is not in a band is a band only if that has one end. */
        const bool turned = term->negated != outside;
        const int before = s->count;
        if (!add_side(s, &plan->layout, &term->as.band.low, turned) ||
            !add_side(s, &plan->layout, &term->as.band.high, !turned) || (turned && s->count != before + 1))
            return false;
    }
    return true;
}

bool kf_gpu_schedule_box(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    if (plan->if_false.operand != KF_OUT || plan->if_true.operand != KF_NO_OPERAND || out->width > 2 ||
        layout->extents[0] * out->width < KF_SECTORED_ROW_BYTES)
        return false;
    const bool outside = plan->term_count > 1 ? plan->terms[1].join == KF_JOIN_OR : plan->terms[0].negated;
    sides s;
    /* With few sides to test, rows are faster for all but bytes: a bf16 triangle took 117 microseconds, not
     * 128. */
    if (!find_sides(&s, plan, outside) || (out->width > 1 && s.count <= 2))
        return false;

    kf_launch_begin(launch);
    kf_gpu_box *box = kf_launch_append(launch, NULL, sizeof *box);
    kf_slots slots = {KF_SLOT_SIDES + s.count * KF_SIDE_SLOTS, 0, {out, kf_index_along(0)}};
    /* A first pair of sides that cut across the rows rules out whole warps. */
    const int shift = s.count > 2 && s.indices[0].strides[0] != 0 ? 2 : 0;
    for (int i = 0; i < s.count; i++) {
        const int side = (i + shift) % s.count;
        slots.operands[KF_SLOT_SIDES + i * KF_SIDE_SLOTS + KF_SIDE_INDEX] = &s.indices[side];
        slots.operands[KF_SLOT_SIDES + i * KF_SIDE_SLOTS + KF_SIDE_LIMIT] = s.limits[side];
        box->flips[i] = s.flips[side];
    }
    const kf_row_choice choice = {
        .cross = KF_NO_AXIS,
        .out_step = out->strides[0],
        .walkable = ~kf_condition_axes(plan),
        .lane_bytes = KF_SECTOR_BYTES,
        .walking_warps = (int64_t)KF_BUSY_WARPS * gpu->multiprocessors,
        .longest_walk = KF_BOX_WALK,
    };
    kf_traversal groups;
    launch->blocks =
        kf_divide_up(kf_encode_rows(launch, &box->rows, &groups, layout, &slots, &choice), KF_BLOCK_WARPS);
    box->rows.if_true = plan->if_true.constant;
    box->side_count = s.count;
    box->outside = outside;
    launch->kernel = KF_KERNEL_FILL_BOX;
    launch->name = "fill box";
    /* A lane of the kernel for rows has 32 elements, and is the better choice where those are more bytes. */
    return box->rows.route == KF_ROUTE_VECTORS && !box->rows.groups.wide && box->rows.walk >= out->width;
}
