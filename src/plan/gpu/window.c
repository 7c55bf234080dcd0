#include <string.h>

#include "core/geometry.h"
#include "plan/gpu/columns.h"
#include "plan/gpu/schedule.h"
#include "plan/gpu/tuning.h"

/* An upper bound on the bytes that a window adds to the block. */
static size_t bytes_for(const kf_window_plan *plan, const kf_slots *slots)
{
    const size_t axes = (size_t)plan->layout.rank + 1;
    return sizeof(kf_gpu_window) + axes * sizeof(kf_far_divider) +
           (size_t)slots->count * (sizeof(kf_gpu_operand) + axes * sizeof(uint64_t)) +
           (size_t)plan->placement_count * sizeof(kf_gpu_placement);
}

static bool is_simple(const kf_placement *p)
{
    const bool overwrites = p->writes && p->boundary == KERF_WRAP && p->size > p->extent;
    return p->scale == 1 && (p->size | p->extent) < KF_NEAR_REACH && kf_abs(p->stride) <= INT32_MAX &&
           !overwrites;
}

/* Whether rows of pixels with 2 to 4 narrow channels go to planes of whole, aligned vectors. The cross axis
   would be the channels. */
static bool splits_channels(const kf_layout *layout, const kf_operand *source, const kf_row_choice *choice)
{
    const kf_operand *out = &layout->operands[KF_OUT];
    if (out->width > 2 || choice->axis != 0 || choice->cross == KF_NO_AXIS ||
        !kf_has_axis(choice->walkable, choice->cross))
        return false;
    const int64_t channels = layout->extents[choice->cross];
    const int alignment = kf_layout_alignment(layout, KF_SOURCE, 0) | choice->wander[KF_SLOT_TRUE];
    return channels <= 4 && source->strides[choice->cross] == out->width &&
           kf_abs(source->strides[0]) == channels * out->width && alignment % out->width == 0 &&
           out->strides[0] == out->width && layout->extents[0] * out->width % KF_VECTOR_BYTES == 0 &&
           kf_layout_alignment(layout, KF_OUT, 1) == KF_VECTOR_BYTES;
}

/* The kernel for planes takes one window, and a read is never part of a list. */
static bool is_simple_read(const kf_window_plan *plan)
{
    bool simple =
        !plan->writes && plan->layout.rank <= KF_NEAR_AXES && plan->placement_count <= KF_PLANE_PLACEMENTS;
    for (int i = 0; simple && i < plan->placement_count; i++)
        simple = is_simple(&plan->placements[i]);
    return simple;
}

static kf_row_choice choose_rows(const kf_window_plan *plan, const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    const int64_t *strides = plan->writes ? plan->inside_strides : out->strides;
    kf_operand source = layout->operands[KF_SOURCE];
    if (!plan->writes)
        memcpy(source.strides, plan->inside_strides, sizeof source.strides);
    kf_row_choice choice = {
        .cross = KF_NO_AXIS,
        .walkable = ~plan->varying,
        .group_bytes = KF_WINDOW_GROUP_BYTES,
        .busy_warps = (int64_t)KF_BUSY_WARPS * gpu->multiprocessors,
        .walking_warps = (int64_t)KF_WALKING_WARPS * gpu->multiprocessors,
        .longest_walk = KF_WINDOW_WALK,
    };
    for (const kf_placement *p = plan->placements; p < plan->placements + plan->placement_count; p++) {
        choice.walkable &= ~(1U << p->axis);
        choice.wander[plan->writes ? KF_SLOT_OUT : KF_SLOT_TRUE] |= (uint8_t)plan->inside_strides[p->axis];
    }
    choice.axis = kf_choose_row_axis(layout, strides, ~plan->varying);
    if (choice.axis != KF_NO_AXIS)
        choice.cross = kf_cross_axis(layout, &source, source.strides[choice.axis]);
    /* Where positions change along the cross axis, its neighbours read other sectors. They meet soon enough
       in the output's order, unless that takes long to reach them. */
    if (!plan->writes && choice.cross != KF_NO_AXIS && kf_has_axis(plan->varying, choice.cross) &&
        kf_product(choice.cross, layout->extents) <= KF_CACHED_SECTORS)
        choice.cross = KF_NO_AXIS;
    choice.out_step = choice.axis == KF_NO_AXIS ? 0 : kf_abs(strides[choice.axis]);
    if (choice.out_step == 0)
        choice.out_step = out->width;
    else if (strides[choice.axis] < 0) /* the kernel turns such rows, so any element may come first */
        choice.wander[KF_SLOT_OUT] |= (uint8_t)choice.out_step;
    if (splits_channels(layout, &source, &choice) && is_simple_read(plan)) {
        choice.lane_bytes = KF_VECTOR_BYTES;
        choice.busy_warps = 0;
    }
    return choice;
}

static bool choose_columns(kf_column_choice *columns, const kf_window_plan *plan, const kf_row_choice *rows,
                           const kf_gpu *gpu)
{
    if (rows->lane_bytes || !kf_is_large(&plan->layout, gpu))
        return false;
    kf_layout inside;
    kf_inside_layout(&inside, plan);
    const kf_column_terms terms = {
        .allowed = ~plan->varying,
        .longest = KF_LONGEST_COLUMN,
        /* Wide elements go a little faster by columns even where rows are whole. */
        .rows_are_cut = inside.pins[0] || inside.operands[KF_OUT].width >= 4,
        .row_bytes = KF_WINDOW_ROW_BYTES,
    };
    /* Placing a column takes too long for a few elements. */
    return kf_choose_columns(columns, &inside, &terms) &&
           (!plan->varying || columns->group >= KF_SHORTEST_COLUMN);
}

static const kf_operand *position_operand(const kf_window_plan *plan, int operand)
{
    return operand == KF_NO_OPERAND ? NULL : &plan->layout.operands[operand];
}

/* Lists the placements and their slots, with the row's first. Returns whether the row has one. */
static bool gather_placements(kf_gpu_placement *placements, kf_slots *slots, const kf_window_plan *plan,
                              int row)
{
    const bool row_is_placed = row != KF_NO_AXIS && plan->layout.pins[row];
    int next = row_is_placed;
    for (const kf_placement *p = plan->placements; p < plan->placements + plan->placement_count; p++) {
        const int number = p->axis == row ? 0 : next++;
        placements[number] = (kf_gpu_placement){*p, is_simple(p)};
        const kf_operand **own = &slots->operands[KF_SLOT_PLACEMENTS + number * KF_PLACED_SLOTS];
        own[KF_PLACED_INDEX] = kf_index_along(p->axis);
        own[KF_PLACED_START] = position_operand(plan, p->start);
        own[KF_PLACED_LENGTH] = position_operand(plan, p->length);
        own[KF_PLACED_REVERSE] = position_operand(plan, p->reverse);
    }
    slots->count = KF_SLOT_PLACEMENTS + plan->placement_count * KF_PLACED_SLOTS;
    return row_is_placed;
}

static bool has_vector_for_each_thread(const kf_gpu_rows *rows, const kf_layout *layout,
                                       const kf_row_choice *choice)
{
    return rows->route == KF_ROUTE_VECTORS && rows->aligned && rows->walk == 1 &&
           rows->spread == rows->vector_shift && rows->length * rows->width % KF_VECTOR_BYTES == 0 &&
           kf_longest_lead(rows, layout, choice) == 0;
}

/* For a list whose last window is this one. */
static void choose_kernel(kf_launch *launch, const kf_gpu_window *window, bool into_planes)
{
    static const char *const names[][2] = {
        [KF_ROUTE_VECTORS] = {"window", "window list"},
        [KF_ROUTE_ELEMENTS] = {"window by elements", "window list by elements"},
        [KF_ROUTE_COLUMNS] = {"window by columns", "window list by columns"},
    };
    const bool is_long = launch->used > KF_MEDIUM_BLOCK;
    const bool is_list = is_long || (const void *)window != launch->block;
    launch->name = into_planes ? "window into planes" : names[window->rows.route][is_list];
    if (is_list)
        launch->kernel = is_long ? KF_KERNEL_WINDOW_LIST_LONG : KF_KERNEL_WINDOW_LIST;
    else if (into_planes)
        launch->kernel = KF_KERNEL_WINDOW_PLANES;
    else
        launch->kernel =
            window->rows.route == KF_ROUTE_COLUMNS ? KF_KERNEL_WINDOW_COLUMNS : KF_KERNEL_WINDOW_ROWS;
}

bool kf_gpu_schedule_window(kf_launch *launch, const kf_window_plan *plan, const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const kf_row_choice choice = choose_rows(plan, gpu);
    kf_column_choice columns;
    const bool by_columns = choose_columns(&columns, plan, &choice, gpu);
    const int axis = by_columns ? columns.axis : choice.axis;
    kf_slots slots;
    slots.branch_count = 1;
    slots.operands[KF_SLOT_OUT] = &layout->operands[KF_OUT];
    slots.operands[KF_SLOT_COLUMN] = kf_index_along(axis);
    slots.operands[KF_SLOT_TRUE] = &layout->operands[KF_SOURCE];
    kf_gpu_placement placements[KERF_MAX_RANK];
    const bool row_is_placed = gather_placements(placements, &slots, plan, axis);
    if (launch->used + bytes_for(plan, &slots) > KF_LIST_BLOCK)
        return false;

    kf_gpu_window *window = kf_launch_append(launch, NULL, sizeof *window);
    kf_traversal groups;
    const int64_t warps = by_columns
                              ? kf_encode_columns(launch, &window->rows, layout, &slots, &columns)
                              : kf_encode_rows(launch, &window->rows, &groups, layout, &slots, &choice);
    /* The kernel turns a row that runs down through the output. */
    window->rows.aligned &=
        !row_is_placed && (choice.axis == KF_NO_AXIS || layout->operands[KF_OUT].strides[choice.axis] > 0);
    window->rows.if_true = window->rows.if_false = plan->fill;
    /* The layout has no stride for an axis along which a write is placed. */
    window->rows.gaps &= !plan->writes || plan->placement_count == 0 || row_is_placed;
    window->vector_each = plan->placement_count == 1 && !choice.lane_bytes &&
                          has_vector_for_each_thread(&window->rows, layout, &choice);
    window->writes = plan->writes;
    window->row_is_placed = row_is_placed;
    window->placement_count = (uint8_t)plan->placement_count;
    const size_t bytes = window->placement_count * sizeof *placements;
    memcpy(kf_launch_append(launch, &window->placements, bytes), placements, bytes);
    window->blocks = (uint32_t)kf_divide_up(warps, KF_BLOCK_WARPS);
    window->round_shift = 0;
    window->next = launch->used;

    launch->blocks += kf_divide_up(warps, KF_BLOCK_WARPS);
    choose_kernel(launch, window, choice.lane_bytes != 0);
    return true;
}

static kf_gpu_window *window_at(kf_launch *launch, kf_link link)
{
    return (kf_gpu_window *)((char *)launch->block + link);
}

/* The parts of a concatenation may share sectors, which the memory has to read unless all parts reach them at
   about the same time. */
void kf_gpu_deal_windows(kf_launch *launch)
{
    kf_gpu_window *first = window_at(launch, 0);
    if (first->next == launch->used || launch->blocks > INT32_MAX / 2 ||
        !(first->rows.gaps || first->rows.route == KF_ROUTE_COLUMNS))
        return;
    int64_t count = 0;
    for (kf_link link = 0; link < launch->used; link = window_at(launch, link)->next)
        count++;
    while (launch->blocks >> first->round_shift >= 2 * count * KF_ROUND_BLOCKS)
        first->round_shift++;
    const int64_t rounds = INT64_C(1) << first->round_shift;
    launch->blocks = 0;
    for (kf_link link = 0; link < launch->used; link = window_at(launch, link)->next)
        launch->blocks += kf_divide_up(window_at(launch, link)->blocks, rounds) * rounds;
}
