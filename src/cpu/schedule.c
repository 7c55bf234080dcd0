#include "cpu/schedule.h"

#include "cpu/framing.h"
#include "cpu/kernels.h"
#include "cpu/tiling.h"

/* For sharing work out. */
enum {
    /* About the work that waking a thread costs. */
    THREAD_BYTES = 128 << 10,
    ONE_THREAD_BYTES = 2 * THREAD_BYTES,
    /* Further pieces even out uneven work, but each starts with nothing prefetched. */
    PIECE_BYTES = 256 << 10,
    /* A smaller share may still be in its core's cache from the call before, so its pieces are dealt out the
       same way each time. */
    UNCACHED_SHARE_BYTES = 4 << 20,
    /* A smaller share is found in the second-level cache, as fast without prefetching. */
    PREFETCHED_SHARE_BYTES = 1 << 20,
    /* How far ahead to prefetch a share that may be cached, and one that is not. */
    NEAR_BYTES = 2 << 10,
    FAR_BYTES = 8 << 10
};

/* For shaping tiles. */
enum {
    /* A streamed tile is read and then written. Small ones let the two phases overlap. */
    STREAMED_TILE_BYTES = 4 << 10,
    /* A shorter run of the output has too few whole cache lines to stream. */
    STREAMED_RUN_BYTES = 256,
    /* A row this long is streamed by itself. Shorter ones are joined in a buffer, to make whole lines. */
    LONG_ROW_BYTES = 2 << 10,
    /* A select takes longer rows as they come, in whatever order. A tile that covered runs of several would
       have more axes than its kernels take without buffers. */
    SHORTEST_CROSSED_ROW_BYTES = 128,
    /* The runs that a tile aims for if it transposes. */
    MOVED_RUN_BYTES = 2 << 10
};

kf_split kf_split_work(int64_t units, int64_t bytes, bool is_uneven, int threads)
{
    const int64_t used = kf_min(kf_min(bytes / THREAD_BYTES, units), threads);
    if (used <= 1)
        return kf_one_piece(units);
    const bool on_demand = bytes / used >= UNCACHED_SHARE_BYTES;
    const int64_t each = kf_clamp(kf_min(bytes / PIECE_BYTES, units) / used, 1,
                                  on_demand || is_uneven ? KF_PIECES_PER_THREAD : 1);
    return (kf_split){units, (int)(used * each), (int)used, on_demand};
}

/* About the bytes of the cache lines that hold a layout's tensors, counting a broadcast one once. */
static int64_t bytes_moved(const kf_layout *layout)
{
    int64_t bytes = 0;
    for (const kf_operand *o = layout->operands; o < layout->operands + layout->operand_count; o++) {
        int64_t elements = 1, step = KF_LINE_BYTES;
        for (int axis = 0; axis < layout->rank; axis++) {
            if (o->strides[axis]) {
                elements *= layout->extents[axis];
                step = kf_min(step, kf_abs(o->strides[axis]));
            }
        }
        bytes += kf_min(o->size, kf_min(elements, INT64_C(1) << 48) * step);
    }
    return bytes;
}

/* The bytes of the output that are adjacent in a box of these extents. */
static int64_t output_run(const kf_layout *layout, const int64_t *extents)
{
    const kf_operand *out = &layout->operands[KF_OUT];
    int64_t run = out->width;
    for (int axis = 0; axis < layout->rank && out->strides[axis] == run; axis++)
        run *= extents[axis];
    return run;
}

/* Whether the output is large, and in runs that are long enough to stream. */
static bool should_stream(const kf_layout *layout, int64_t bytes, kf_machine machine)
{
    return bytes >= machine.stream_bytes && output_run(layout, layout->extents) >= STREAMED_RUN_BYTES;
}

static bool has_long_rows(const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    if (plan->if_true.operand == KF_NO_OPERAND)
        return true;
    const kf_operand *source = &layout->operands[plan->if_true.operand];
    return (source->strides[0] == 0 || source->strides[0] == source->width) &&
           layout->extents[0] * source->width >= LONG_ROW_BYTES;
}

/* A copy that stays on one thread and in its order gains nothing from tiles. */
static kf_room room_to_move(const kf_layout *layout, int64_t bytes)
{
    kf_room room = {
        KF_BUFFER_BYTES / layout->operands[KF_OUT].width, KF_OUT,
        kf_crossed_operands(layout, bytes < ONE_THREAD_BYTES ? SHORTEST_CROSSED_ROW_BYTES : MOVED_RUN_BYTES),
        MOVED_RUN_BYTES};
    if (!room.crossed && bytes < ONE_THREAD_BYTES)
        room.elements = ONE_THREAD_BYTES;
    return room;
}

bool kf_is_one_tile(const kf_layout *layout, kf_machine machine)
{
    const int64_t bytes = bytes_moved(layout);
    return bytes < kf_min(ONE_THREAD_BYTES, machine.stream_bytes) && !room_to_move(layout, bytes).crossed;
}

static kf_room room_to_select(const kf_select_plan *plan, int leader, int64_t widest, bool streams)
{
    const kf_layout *layout = &plan->layout;
    kf_room room = {
        KF_BUFFER_BYTES / widest, leader,
        kf_crossed_operands(layout, plan->term_count ? SHORTEST_CROSSED_ROW_BYTES : MOVED_RUN_BYTES),
        MOVED_RUN_BYTES};
    if (room.crossed)
        return room;
    const int64_t plane = layout->extents[0] * (layout->rank > 1 ? layout->extents[1] : 1);
    if (plan->term_count && plane >= room.elements && kf_needs_no_buffer(plan, widest))
        room.elements = KF_BUFFER_BYTES;
    else if (streams && (!plan->term_count || output_run(layout, layout->extents) < LONG_ROW_BYTES))
        room.elements = STREAMED_TILE_BYTES / widest;
    return room;
}

static void share_tiles(kf_schedule *schedule, int64_t widest, int64_t bytes, bool is_uneven,
                        kf_machine machine)
{
    schedule->frame = (kf_frame){.along = schedule->tiling.spanned};
    schedule->split = kf_split_work(schedule->tiling.count, bytes, is_uneven, machine.threads);
    const int64_t share = bytes / schedule->split.threads;
    if (share > PREFETCHED_SHARE_BYTES)
        kf_look_ahead(&schedule->tiling, widest, share < UNCACHED_SHARE_BYTES ? NEAR_BYTES : FAR_BYTES);
}

void kf_schedule_select(kf_schedule *schedule, const kf_select_plan *plan, int leader, kf_machine machine)
{
    const kf_layout *layout = &plan->layout;
    const int64_t bytes = bytes_moved(layout), widest = kf_widest_element(plan);
    const bool copies = plan->term_count == 0;
    schedule->streams = should_stream(layout, bytes, machine) && (copies || plan->if_false.operand != KF_OUT);
    schedule->is_move = copies && (!schedule->streams || has_long_rows(plan));
    const kf_room room = schedule->is_move ? room_to_move(layout, bytes)
                                           : room_to_select(plan, leader, widest, schedule->streams);

    /* Tiles that share a broadcast condition follow each other, so that it is evaluated once for all. Not if
       that would scatter a share that could stay in its core's cache. */
    const bool reorders =
        !room.crossed && (machine.threads == 1 || bytes / machine.threads >= UNCACHED_SHARE_BYTES);
    kf_choose_tiles(&schedule->tiling, layout, room, reorders ? kf_condition_axes(plan) : 0);
    if (schedule->streams && room.crossed && output_run(layout, schedule->tiling.extents) < LONG_ROW_BYTES) {
        schedule->streams = false;
        schedule->is_move = copies;
    }
    share_tiles(schedule, widest, kf_max(bytes, kf_layout_count(layout)), !copies, machine);
    schedule->frame = kf_choose_frame(plan, &schedule->tiling, widest);
}

void kf_schedule_exchange(kf_schedule *schedule, const kf_layout *layout, kf_machine machine)
{
    const int64_t width = layout->operands[KF_OUT].width;
    const kf_room room = {.elements = KF_BUFFER_BYTES / 2 / width};
    schedule->is_move = schedule->streams = false;
    kf_choose_tiles(&schedule->tiling, layout, room, 0);
    share_tiles(schedule, width, 2 * kf_layout_count(layout) * width, false, machine);
}

void kf_schedule_window(kf_schedule *schedule, const kf_layout *layout, kf_machine machine)
{
    const int64_t bytes = 2 * kf_layout_count(layout) * layout->operands[KF_OUT].width;
    const kf_room room = room_to_move(layout, bytes);
    schedule->streams = should_stream(layout, bytes, machine) && !room.crossed;
    schedule->is_move = true;
    kf_choose_tiles(&schedule->tiling, layout, room, 0);
    share_tiles(schedule, layout->operands[KF_OUT].width, bytes, false, machine);
}
