#include "plan/gpu/rows.h"

#include "plan/gpu/tuning.h"

bool kf_is_large(const kf_layout *layout, const kf_gpu *gpu)
{
    return kf_layout_count(layout) >= (int64_t)KF_LARGE_ELEMENTS * gpu->multiprocessors;
}

int kf_choose_row_axis(const kf_layout *layout, const int64_t *strides, kf_axes allowed)
{
    int first = KF_NO_AXIS;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (!kf_has_axis(allowed, axis) || layout->extents[axis] == 1)
            continue;
        if (first == KF_NO_AXIS)
            first = axis;
        if (layout->extents[axis] < KF_LONG_AXIS)
            continue;
        const int64_t sectors = kf_clamp(kf_abs(strides[axis]), 4, KF_SECTOR_BYTES);
        return layout->extents[first] < kf_divide_up(KF_SHORT_ROW_SECTORS, sectors) ? axis : first;
    }
    return first;
}

int kf_axes_by_stride(int *axes, const kf_operand *operand, int rank)
{
    int count = 0;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t stride = kf_abs(operand->strides[axis]);
        if (stride == 0)
            continue;
        int at = count++;
        for (; at > 0 && kf_abs(operand->strides[axes[at - 1]]) > stride; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    return count;
}

int kf_cross_axis(const kf_layout *layout, const kf_operand *operand, int64_t step)
{
    int cross = KF_NO_AXIS;
    int64_t closest = kf_min(kf_abs(step), KF_SECTOR_BYTES);
    for (int axis = 0; closest > operand->width && axis < layout->rank; axis++) {
        const int64_t stride = kf_abs(operand->strides[axis]);
        if (stride > 0 && stride < closest && layout->extents[axis] > 1) {
            closest = stride;
            cross = axis;
        }
    }
    return cross;
}

/* The OR of all that decides the low bits of a row's first address in the output. */
static uint64_t wander_of_rows(const kf_layout *layout, const kf_row_choice *choice)
{
    uint64_t wander = choice->wander[KF_SLOT_OUT];
    for (int axis = 0; axis < layout->rank; axis++)
        wander |= axis == choice->axis ? 0 : (uint64_t)layout->operands[KF_OUT].strides[axis];
    return wander;
}

static kf_route route_for(const kf_operand *out, int64_t step, uint64_t wander)
{
    if (out->width == 0)
        return step == 1 ? KF_ROUTE_WORDS : KF_ROUTE_BITS;
    const bool aligned = ((kf_address_of(out) | wander) & (uint64_t)(out->width - 1)) == 0;
    return aligned && step == out->width ? KF_ROUTE_VECTORS : KF_ROUTE_ELEMENTS;
}

/* The alignment of groups. A sector that is written in two halves at different times is read
   too, so groups start at sectors unless rows are too short to spare the lead. */
static int64_t group_alignment(const kf_gpu_rows *rows)
{
    if (rows->route != KF_ROUTE_VECTORS)
        return rows->route == KF_ROUTE_WORDS ? KF_GROUP : 1;
    if (rows->strip_width)
        return (int64_t)KF_VECTOR_BYTES / rows->strip_width * rows->width;
    return rows->length * rows->width >= KF_SECTORED_ROW_BYTES ? KF_SECTOR_BYTES : KF_VECTOR_BYTES;
}

/* Whether the output skips bytes after each row or short run, and so leaves sectors part written. */
static bool has_gaps(const kf_gpu_rows *rows, const kf_layout *layout)
{
    const kf_operand *out = &layout->operands[KF_OUT];
    int64_t run = out->width;
    int axis = 0;
    while (axis < layout->rank && kf_abs(out->strides[axis]) == run)
        run *= layout->extents[axis++];
    return axis < layout->rank && (rows->route == KF_ROUTE_VECTORS ? axis <= 1 : run < KF_SECTORED_ROW_BYTES);
}

static void choose_route(kf_gpu_rows *rows, const kf_layout *layout, const kf_row_choice *choice)
{
    rows->route =
        (uint8_t)route_for(&layout->operands[KF_OUT], choice->out_step, wander_of_rows(layout, choice));
    const bool takes_strips = rows->route == KF_ROUTE_WORDS || rows->route == KF_ROUTE_VECTORS;
    rows->strip_width = (uint8_t)(takes_strips ? choice->strip_width : 0);
    rows->gaps = has_gaps(rows, layout);
    rows->lead_mask = (uint8_t)((choice->lane_bytes ? choice->lane_bytes : group_alignment(rows)) - 1);
    rows->lead_shift = (uint8_t)kf_log2_up(rows->width);
}

int64_t kf_longest_lead(const kf_gpu_rows *rows, const kf_layout *layout, const kf_row_choice *choice)
{
    /* The address bits from the lowest one that wanders can be anything. */
    const uint64_t wander = wander_of_rows(layout, choice);
    return (int64_t)((kf_address_of(&layout->operands[KF_OUT]) | wander | -wander) & rows->lead_mask) >>
           rows->lead_shift;
}

static int64_t stride_of(const kf_slots *slots, int slot, int axis)
{
    return slot < KF_SLOT_TRUE + slots->branch_count && slots->operands[slot]
               ? slots->operands[slot]->strides[axis]
               : 0;
}

/* How far along an axis the output comes back to the same alignment. */
static int64_t period_of(const kf_gpu_rows *rows, int64_t out_stride)
{
    const int64_t bits = out_stride | (rows->lead_mask + 1);
    return (rows->lead_mask + 1) / (bits & -bits);
}

/* Returns the axis. Each step of a walk is one period, and whole walks fill the axis. */
static int choose_walk(kf_gpu_rows *rows, const kf_layout *layout, const kf_slots *slots, kf_axes axes,
                       int64_t longest)
{
    for (int axis = 0; axis < layout->rank; axis++) {
        const int64_t period = period_of(rows, stride_of(slots, KF_SLOT_OUT, axis));
        for (int64_t walk = longest; kf_has_axis(axes, axis) && walk > 1; walk--) {
            if (layout->extents[axis] % (walk * period) != 0)
                continue;
            rows->walk = (int32_t)walk;
            rows->walk_out = period * stride_of(slots, KF_SLOT_OUT, axis);
            rows->walk_true = period * stride_of(slots, KF_SLOT_TRUE, axis);
            rows->walk_false = period * stride_of(slots, KF_SLOT_FALSE, axis);
            return axis;
        }
    }
    return KF_NO_AXIS;
}

static void add_walked_axis(kf_traversal *traversal, const kf_gpu_rows *rows, const kf_layout *layout,
                            int axis)
{
    const int64_t period = period_of(rows, layout->operands[KF_OUT].strides[axis]);
    kf_traversal_add(traversal, axis, period, 1);
    kf_traversal_add(traversal, axis, layout->extents[axis] / (period * rows->walk), period * rows->walk);
}

/* Returns the axis of the walk, if the job is large enough for one. */
static int plan_walk(kf_gpu_rows *rows, const kf_layout *layout, const kf_slots *slots,
                     const kf_row_choice *choice, int64_t groups_in_row)
{
    rows->walk = 1;
    rows->walk_out = rows->walk_true = rows->walk_false = 0;
    const kf_axes axes = choice->walkable & ~(choice->axis == KF_NO_AXIS ? 0 : 1U << choice->axis);
    if (!axes || rows->width == 0 || rows->strip_width)
        return KF_NO_AXIS;
    int64_t groups = groups_in_row;
    for (int axis = 0; axis < layout->rank; axis++)
        groups *= axis == choice->axis ? 1 : layout->extents[axis];
    const int64_t warps = groups / KF_WARP;
    /* Interleaved channels are best taken all at once. */
    if (choice->cross != KF_NO_AXIS && kf_has_axis(axes, choice->cross) && warps >= choice->busy_warps)
        return choose_walk(rows, layout, slots, 1U << choice->cross, KF_CHANNEL_WALK);
    if (warps < 2 * choice->walking_warps)
        return KF_NO_AXIS;
    return choose_walk(rows, layout, slots, axes,
                       kf_min(warps / choice->walking_warps, choice->longest_walk));
}

/* The cross axis comes first, and then the rest in the output's order. */
static void traverse(kf_traversal *traversal, kf_gpu_rows *rows, const kf_layout *layout,
                     const kf_slots *slots, const kf_row_choice *choice, int64_t reach)
{
    const int64_t groups_in_row = (reach + rows->group - 1) >> kf_log2_up(rows->group);
    const int walked = plan_walk(rows, layout, slots, choice, groups_in_row);
    kf_traversal_begin(traversal, choice->axis);
    for (int turn = -1; turn < layout->rank; turn++) {
        const int axis = turn < 0 ? choice->cross : turn;
        if (turn == choice->cross)
            continue;
        if (axis == choice->axis)
            kf_traversal_add(traversal, axis, groups_in_row, rows->group);
        else if (axis == walked)
            add_walked_axis(traversal, rows, layout, axis);
        else
            kf_traversal_add(traversal, axis, layout->extents[axis], 1);
    }
}

/* The largest team that leaves at most a fifth of its lanes past the end of a row. Returns the elements in
   its strip. */
static int64_t choose_team(kf_gpu_rows *rows, int64_t reach)
{
    const int64_t lane_elements = KF_STRIP * KF_VECTOR_BYTES / rows->strip_width;
    const int fewest = rows->route == KF_ROUTE_WORDS ? kf_log2_up(2 * (uint64_t)rows->strip_width) : 1;
    rows->spread = (uint8_t)kf_log2_up(KF_WARP);
    while (rows->spread > fewest && (-reach & ((lane_elements << rows->spread) - 1)) > reach / 4)
        rows->spread--;
    return lane_elements << rows->spread;
}

/* Doubles the group, as long as the device stays busy and at most a quarter more vectors lie past a row's
 * end. */
static int64_t choose_group(const kf_gpu_rows *rows, const kf_layout *layout, const kf_row_choice *choice,
                            int64_t reach)
{
    if (choice->lane_bytes)
        return choice->lane_bytes / rows->width;
    int64_t group = KF_GROUP;
    while (rows->route == KF_ROUTE_VECTORS && 2 * group * rows->width <= choice->group_bytes &&
           group < reach && (-reach & (2 * group - 1)) <= (-reach & (KF_GROUP - 1)) + reach / 4 &&
           kf_layout_count(layout) >= 2 * group * KF_WARP * choice->busy_warps)
        group *= 2;
    return group;
}

/* The low bits of what moves an operand beside the traversal: a window's placements, and the steps of a walk.
 */
static uint8_t wander_of_slot(const kf_gpu_rows *rows, const kf_row_choice *choice, int slot)
{
    const int64_t walks[] = {
        [KF_SLOT_OUT] = rows->walk_out, [KF_SLOT_TRUE] = rows->walk_true, [KF_SLOT_FALSE] = rows->walk_false};
    return (uint8_t)((slot <= KF_SLOT_TRUE ? choice->wander[slot] : 0) |
                     (slot <= KF_SLOT_FALSE ? walks[slot] : 0));
}

static void settle_alignment(kf_gpu_operand *operand, unsigned wander, int64_t lead)
{
    const int32_t units = operand->unit ? operand->unit | (int32_t)wander : 0;
    operand->unit = units & -units;
    operand->aligned &= operand->width > 0 && lead * operand->width % KF_VECTOR_BYTES == 0 &&
                        operand->step == operand->width && (operand->end | wander) % KF_VECTOR_BYTES == 0;
}

/* What the output and the branches allow together. */
static void join_alignments(kf_gpu_rows *rows, const kf_gpu_operand *operands, int branch_count)
{
    const unsigned out_units = operands[KF_SLOT_OUT].unit | (unsigned)rows->out_step;
    rows->unit = (uint8_t)(out_units & -out_units);
    rows->aligned = true;
    for (int slot = KF_SLOT_TRUE; slot < KF_SLOT_TRUE + branch_count; slot++) {
        if (operands[slot].width > 0) {
            rows->unit = (uint8_t)kf_min(rows->unit, operands[slot].unit);
            rows->aligned &= operands[slot].aligned;
        }
    }
}

/* Whether the branches lie in their vectors as the output does. */
static bool are_congruent(const kf_layout *layout, const kf_slots *slots, const kf_row_choice *choice)
{
    const kf_operand *out = &layout->operands[KF_OUT];
    uint64_t differences = 0;
    for (int slot = KF_SLOT_TRUE; slot < KF_SLOT_TRUE + slots->branch_count; slot++) {
        const kf_operand *branch = slots->operands[slot];
        if (!branch)
            continue;
        differences |=
            (kf_address_of(branch) - kf_address_of(out)) | (branch->strides[choice->axis] != out->width);
        for (int axis = 0; axis < layout->rank; axis++)
            differences |= (uint64_t)(branch->strides[axis] - out->strides[axis]);
    }
    return differences % KF_VECTOR_BYTES == 0;
}

static int64_t count_warps(const kf_gpu_rows *rows)
{
    return kf_divide_up((int64_t)rows->groups.count << rows->spread, KF_WARP);
}

/* Gives fewer lanes a group where warps would be few, or would each have much to move. Spreading stops where
   a lane has one vector. */
static void spread_groups(kf_gpu_rows *rows, const kf_row_choice *choice)
{
    if (rows->route == KF_ROUTE_VECTORS && !choice->skips)
        rows->spread = (uint8_t)kf_max(rows->vector_shift - kf_log2_up(KF_LANE_VECTORS), 0);
    const int most = rows->route == KF_ROUTE_ELEMENTS ? 3 : rows->vector_shift;
    while (rows->spread < most && 2 * count_warps(rows) <= choice->busy_warps)
        rows->spread++;
}

int64_t kf_encode_rows(kf_launch *launch, kf_gpu_rows *rows, kf_traversal *groups, const kf_layout *layout,
                       const kf_slots *slots, const kf_row_choice *choice)
{
    kf_gpu_operand *operands = kf_launch_append(launch, NULL, (size_t)slots->count * sizeof *operands);
    rows->length = choice->axis == KF_NO_AXIS ? 1 : layout->extents[choice->axis];
    rows->out_step = choice->out_step;
    rows->width = layout->operands[KF_OUT].width;
    choose_route(rows, layout, choice);
    const int64_t reach = rows->length + kf_longest_lead(rows, layout, choice);
    rows->spread = rows->pitch_shift = 0;
    rows->group =
        (int32_t)(rows->strip_width ? choose_team(rows, reach) : choose_group(rows, layout, choice, reach));
    const int64_t vectors = kf_divide_up(kf_min(reach, rows->group) * rows->width, KF_VECTOR_BYTES);
    rows->vector_shift = (uint8_t)kf_log2_up((uint64_t)vectors);

    traverse(groups, rows, layout, slots, choice, reach);
    kf_encode_space(launch, &rows->groups, groups);
    for (int slot = 0; slot < slots->count; slot++) {
        kf_encode_operand(launch, &operands[slot], groups, slots->operands[slot]);
        settle_alignment(&operands[slot], wander_of_slot(rows, choice, slot), reach - rows->length);
    }
    join_alignments(rows, operands, slots->branch_count);
    rows->congruent = !rows->aligned && rows->route == KF_ROUTE_VECTORS && choice->axis != KF_NO_AXIS &&
                      are_congruent(layout, slots, choice);

    if (!rows->strip_width && !choice->lane_bytes)
        spread_groups(rows, choice);
    launch->vector_bytes = rows->route == KF_ROUTE_VECTORS    ? KF_VECTOR_BYTES
                           : rows->route == KF_ROUTE_ELEMENTS ? rows->unit
                                                              : (int)sizeof(uint32_t);
    return count_warps(rows);
}
