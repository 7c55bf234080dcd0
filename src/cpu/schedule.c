#include "cpu/schedule.h"

#include "cpu/kernels.h"

enum {
    /* About the work that waking a thread costs. */
    THREAD_BYTES = 256 << 10,
    /* Further pieces even out uneven work, as long as each is too large to gain from staying on one core. */
    PIECE_BYTES = 2 << 20,
    /* More than this will not stay in the last-level cache, so reading the output's lines first is waste. */
    STREAM_BYTES = 40 << 20,
    /* A streamed tile is read and then written. Small ones let the two phases overlap. */
    STREAMED_TILE_BYTES = 4 << 10,
    STREAMED_RUN_BYTES = 256,
    /* A row this long is streamed by itself. Shorter ones are joined in a buffer, to make whole lines. */
    LONG_ROW_BYTES = 2 << 10,
    MOVE_TILE_BYTES = 64 << 10,
    /* Shorter rows are joined into one, since part of a vector costs as much as all of it. */
    SHORTEST_ROW_BYTES = 128
};

kf_split kf_split_work(int64_t units, int64_t bytes, int threads)
{
    const int64_t most = kf_min(units, KF_MAX_PIECES);
    const int64_t used = kf_clamp(bytes / THREAD_BYTES, 1, kf_min(threads, most));
    const int64_t each = used == 1 ? 1 : kf_clamp(bytes / PIECE_BYTES / used, 1, most / used);
    return (kf_split){units, (int)(used * each), (int)used};
}

/* The bytes that an element takes in a buffer. Bits are unpacked together with those that they step over. */
static int64_t buffered_width(const kf_operand *operand, int rank)
{
    if (operand->width || !operand->base)
        return operand->width;
    int64_t step = 8;
    for (int axis = 0; axis < rank; axis++)
        if (operand->strides[axis])
            step = kf_min(step, kf_abs(operand->strides[axis]));
    return step;
}

static bool is_out_of_order(const kf_operand *operand, int rank)
{
    int64_t largest = 0;
    for (int axis = 0; operand->base && axis < rank; axis++) {
        const int64_t stride = kf_abs(operand->strides[axis]);
        if (stride && stride < largest)
            return true;
        largest = kf_max(largest, stride);
    }
    return false;
}

/* Makes the tile cover runs of about this many bytes of the output and of each input in another order.
   Returns its elements, or just something above the limit. */
static int64_t cover_runs(int64_t *extents, const kf_layout *layout, int64_t run_bytes, int64_t widest,
                          int64_t limit)
{
    for (int axis = 0; axis < layout->rank; axis++)
        extents[axis] = 1;
    for (int i = 0; i < layout->operand_count; i++) {
        const kf_operand *operand = &layout->operands[i];
        if (i != KF_OUT && !is_out_of_order(operand, layout->rank))
            continue;
        const int64_t run =
            kf_max(run_bytes * kf_max(operand->width, 1) / widest, kf_min(run_bytes, KF_LINE_BYTES));
        for (int axis = 0; axis < layout->rank; axis++)
            if (operand->strides[axis])
                extents[axis] = kf_clamp(kf_divide_up(run, kf_abs(operand->strides[axis])), extents[axis],
                                         layout->extents[axis]);
    }
    int64_t elements = 1;
    for (int axis = 0; axis < layout->rank && elements <= limit; axis++)
        elements *= extents[axis];
    return elements;
}

/* An extent of at most most that cuts an axis into parts of whole words, and leaves no sliver if it can. */
static int64_t even_extent(int64_t space, int64_t most)
{
    if (most >= space || most < KF_WORD_BITS)
        return kf_min(most, space);
    const int64_t words = kf_words_for(space);
    return kf_divide_up(words, kf_divide_up(words, most / KF_WORD_BITS)) * KF_WORD_BITS;
}

/* Tiles have at most limit elements, or a buffer's worth if they transpose. */
static void choose_tiles(kf_tiling *tiling, const kf_layout *layout, int64_t count, int64_t widest,
                         int64_t limit_bytes)
{
    tiling->rank = layout->rank;
    tiling->space = layout->extents;
    tiling->spanned = tiling->whole = 0;
    tiling->count = 1;
    tiling->transposes = false;
    for (int i = 1; layout->rank > 1 && i < layout->operand_count; i++)
        tiling->transposes |= is_out_of_order(&layout->operands[i], layout->rank);

    const int64_t limit = (tiling->transposes ? KF_BUFFER_BYTES : limit_bytes) / widest;
    int64_t elements = 1, run = tiling->transposes ? 8 * KF_LINE_BYTES : 0;
    while (count > limit && run &&
           (elements = cover_runs(tiling->extents, layout, run, widest, limit)) > limit)
        run /= 2;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t extent = layout->extents[axis];
        if (count > limit) {
            const int64_t least = run ? tiling->extents[axis] : 1;
            extent = even_extent(extent, limit / (elements / least));
            elements = elements / least * extent;
            tiling->count *= kf_divide_up(layout->extents[axis], extent);
        }
        tiling->extents[axis] = extent;
        tiling->spanned |= (kf_axes)(extent > 1) << axis;
        tiling->whole |= (kf_axes)(extent == layout->extents[axis]) << axis;
    }
}

/* The bytes of a layout's tensors, counting a broadcast one once. */
static int64_t bytes_moved(const kf_layout *layout, int64_t count)
{
    int64_t bytes = 0;
    for (int i = 0; i < layout->operand_count; i++) {
        const kf_operand *operand = &layout->operands[i];
        if (operand->base)
            bytes += kf_min(operand->size, kf_min(count, INT64_C(1) << 48) * KF_LINE_BYTES);
    }
    return bytes;
}

/* Whether the output is large, and in runs that are long enough to stream. */
static bool should_stream(const kf_layout *layout, int64_t bytes, kf_machine machine)
{
    const kf_operand *out = &layout->operands[KF_OUT];
    if (bytes < STREAM_BYTES || !machine.can_stream)
        return false;
    int64_t run = out->width;
    for (int axis = 0; axis < layout->rank && out->strides[axis] == run; axis++)
        run *= layout->extents[axis];
    return run >= STREAMED_RUN_BYTES;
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

void kf_schedule_select(kf_schedule *schedule, const kf_select_plan *plan, kf_machine machine)
{
    const kf_layout *layout = &plan->layout;
    const int64_t count = kf_layout_count(layout), bytes = bytes_moved(layout, count);
    int64_t widest = 1;
    for (int i = 0; i < layout->operand_count; i++)
        widest = kf_max(widest, buffered_width(&layout->operands[i], layout->rank));

    const bool copies = plan->term_count == 0 && layout->operands[KF_OUT].width;
    schedule->streams = should_stream(layout, bytes, machine) && (copies || plan->if_false.operand != KF_OUT);
    schedule->is_move = copies && (!schedule->streams || has_long_rows(plan));
    const int64_t tile_bytes = schedule->is_move   ? MOVE_TILE_BYTES
                               : schedule->streams ? STREAMED_TILE_BYTES
                                                   : KF_BUFFER_BYTES;
    kf_tiling *tiling = &schedule->tiling;
    choose_tiles(tiling, layout, count, widest, tile_bytes);

    const int64_t row = tiling->extents[0];
    const kf_axes along = row >= KF_SHORTEST_ROW && row * widest >= SHORTEST_ROW_BYTES ? 1 : tiling->spanned;
    schedule->frame = (kf_frame){along, tiling->spanned & ~along};
    schedule->split = kf_split_work(tiling->count, kf_max(bytes, count), machine.threads);
}

void kf_schedule_exchange(kf_schedule *schedule, const kf_layout *layout, kf_machine machine)
{
    const int64_t count = kf_layout_count(layout), width = layout->operands[KF_OUT].width;
    kf_tiling *tiling = &schedule->tiling;
    choose_tiles(tiling, layout, count, width, KF_BUFFER_BYTES / 2);
    schedule->frame = (kf_frame){tiling->spanned, 0};
    schedule->is_move = schedule->streams = false;
    schedule->split = kf_split_work(tiling->count, 2 * count * width, machine.threads);
}

void kf_schedule_window(kf_schedule *schedule, const kf_window_plan *plan, kf_machine machine)
{
    /* The copy as it would be if every window lay inside its tensor. */
    kf_layout layout;
    layout.rank = plan->layout.rank;
    layout.operand_count = 2;
    memcpy(layout.extents, plan->layout.extents, sizeof layout.extents);
    memcpy(layout.operands, plan->layout.operands, 2 * sizeof(kf_operand));
    kf_operand *placed = &layout.operands[plan->writes ? KF_OUT : KF_SOURCE];
    for (int i = 0; i < plan->placement_count; i++) {
        const kf_placement *p = &plan->placements[i];
        placed->strides[p->axis] = p->scale > 1 ? p->width : p->stride;
    }

    const int64_t count = kf_layout_count(&layout), bytes = 2 * count * placed->width;
    schedule->streams = should_stream(&layout, bytes, machine);
    schedule->is_move = true;
    choose_tiles(&schedule->tiling, &layout, count, placed->width, MOVE_TILE_BYTES);
    schedule->tiling.space = plan->layout.extents;
    schedule->split = kf_split_work(schedule->tiling.count, bytes, machine.threads);
}
