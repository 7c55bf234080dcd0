#include "cpu/schedule.h"

#include "cpu/kernels.h"

enum {
    /* About the work that waking a thread costs. */
    THREAD_BYTES = 128 << 10,
    ONE_THREAD_BYTES = 2 * THREAD_BYTES,
    /* Further pieces even out uneven work, but each starts with nothing prefetched. */
    PIECE_BYTES = 256 << 10,
    /* A smaller share may still be in its core's cache from the call before. Its pieces are dealt out
       the same way each time. */
    UNCACHED_SHARE_BYTES = 4 << 20,
    /* A smaller share is found in the second-level cache, as fast without prefetching. */
    PREFETCHED_SHARE_BYTES = 1 << 20,
    /* Enough to cover the memory's latency, and little enough to stay in the first-level cache. */
    LEAD_BYTES = 8 << 10,
    /* A streamed tile is read and then written. Small ones let the two phases overlap. */
    STREAMED_TILE_BYTES = 4 << 10,
    STREAMED_RUN_BYTES = 256,
    /* Going from tile to tile takes about as long as putting this much through a buffer. */
    SMALLEST_TILE_BYTES = 4 << 10,
    /* A row this long is streamed by itself. Shorter ones are joined in a buffer, to make whole lines. */
    LONG_ROW_BYTES = 2 << 10,
    /* Shorter rows are joined into one, since part of a vector costs as much as all of it. */
    SHORTEST_ROW_BYTES = 128
};

kf_split kf_split_work(int64_t units, int64_t bytes, bool is_uneven, int threads)
{
    const int64_t used = kf_min(kf_min(bytes / THREAD_BYTES, units), kf_min(threads, KF_MAX_THREADS));
    if (used <= 1)
        return kf_one_piece(units);
    const bool on_demand = bytes / used >= UNCACHED_SHARE_BYTES;
    const int64_t each = kf_clamp(kf_min(bytes / PIECE_BYTES, units) / used, 1,
                                  on_demand || is_uneven ? KF_PIECES_PER_THREAD : 1);
    return (kf_split){units, (int)(used * each), (int)used, on_demand};
}

static kf_axes axes_of(const kf_layout *layout, int operand)
{
    return operand == KF_NO_OPERAND ? 0 : kf_varying_axes(&layout->operands[operand], layout->rank);
}

kf_axes kf_term_axes(const kf_term *term, const kf_layout *layout)
{
    if (term->kind != KF_TERM_BAND)
        return axes_of(layout, term->a) | axes_of(layout, term->b);
    const kf_band_end low = term->as.band.low, high = term->as.band.high;
    return axes_of(layout, low.index) | axes_of(layout, low.tensor) | axes_of(layout, high.index) |
           axes_of(layout, high.tensor);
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

/* An extent of at most most that cuts an axis into parts of whole grains, and leaves no sliver if it can. */
static int64_t even_extent(int64_t space, int64_t most, int64_t grain)
{
    if (most >= space || most < grain)
        return kf_min(most, space);
    const int64_t grains = kf_divide_up(space, grain);
    return kf_divide_up(grains, kf_divide_up(grains, most / grain)) * grain;
}

static bool has_other_order(const kf_layout *layout)
{
    for (int i = 1; layout->rank > 1 && i < layout->operand_count; i++)
        if (is_out_of_order(&layout->operands[i], layout->rank))
            return true;
    return false;
}

/* Chooses tiles of at most limit elements. tiling->transposes is set already. */
static void choose_tiles(kf_tiling *tiling, const kf_layout *layout, int64_t widest, int64_t limit)
{
    const bool cuts = kf_layout_count(layout) > limit;
    int64_t elements = 1, run = tiling->transposes ? 8 * KF_LINE_BYTES : 0;
    while (cuts && run && (elements = cover_runs(tiling->extents, layout, run, widest, limit)) > limit)
        run /= 2;
    const int64_t grain = tiling->transposes ? KF_LINE_BYTES / widest : KF_WORD_BITS;
    tiling->layout = layout;
    tiling->spanned = tiling->whole = 0;
    tiling->count = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t extent = layout->extents[axis];
        if (cuts) {
            const int64_t least = run ? tiling->extents[axis] : 1;
            extent = even_extent(extent, limit / (elements / least), grain);
            elements = elements / least * extent;
            tiling->count *= kf_divide_up(layout->extents[axis], extent);
        }
        tiling->extents[axis] = extent;
        tiling->spanned |= (kf_axes)(extent > 1) << axis;
        tiling->whole |= (kf_axes)(extent == layout->extents[axis]) << axis;
    }
}

/* Rows that go on into the next tile are best prefetched from nearby. So are those of a tile that is too
   large for the next to fit in the cache beside it. */
static void choose_lead(kf_tiling *tiling, int64_t widest)
{
    tiling->lead = 0;
    if (!tiling->looks_ahead || tiling->transposes || !tiling->spanned)
        return;
    const int axis = 31 - __builtin_clz(tiling->spanned);
    const int64_t bytes = kf_frame_size(tiling, tiling->spanned, tiling->extents) * widest;
    tiling->lead_axis = axis;
    if (tiling->cut_axes[0] == axis || bytes > KF_BUFFER_BYTES)
        tiling->lead = kf_min(kf_divide_up(tiling->extents[axis] * LEAD_BYTES, bytes), tiling->extents[axis]);
}

/* Orders the tiles, with the axes along which the condition varies slowest, and shares them out. */
static void share_tiles(kf_schedule *schedule, kf_axes late, int64_t widest, int64_t bytes,
                        kf_machine machine)
{
    kf_tiling *tiling = &schedule->tiling;
    const kf_axes cut = kf_all_axes(tiling->layout->rank) & ~tiling->whole;
    const kf_axes groups[] = {cut & ~late, cut & late};
    tiling->cut_count = 0;
    for (int i = 0; i < 2; i++)
        for (kf_axes axes = groups[i]; axes; axes = kf_later_axes(axes))
            tiling->cut_axes[tiling->cut_count++] = (uint8_t)kf_first_axis(axes);
    schedule->split = kf_split_work(tiling->count, bytes, late != 0, machine.threads);
    tiling->looks_ahead =
        tiling->count > 1 && bytes > (int64_t)PREFETCHED_SHARE_BYTES * schedule->split.threads;
    choose_lead(tiling, widest);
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

/* Whether rows along the first two axes need no buffer, and none is read twice. */
static bool is_read_in_place(const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    for (int i = 0; i < layout->operand_count; i++) {
        const kf_operand *operand = &layout->operands[i];
        if (operand->base && operand->strides[0] && operand->strides[0] != kf_max(operand->width, 1))
            return false;
    }
    for (const kf_term *term = plan->terms; term < plan->terms + plan->term_count; term++) {
        const bool compares = term->kind == KF_TERM_COMPARE && kf_family_of(term->dtype) != KF_COMPLEX &&
                              term->a != plan->if_true.operand && term->a != plan->if_false.operand;
        if (!compares && term->kind != KF_TERM_MASK && term->kind != KF_TERM_BAND)
            return false;
    }
    return layout->extents[0] >= SHORTEST_ROW_BYTES;
}

/* Whether every tensor's rows lie evenly apart along the third axis too. */
static bool has_even_rows(const kf_layout *layout)
{
    for (const kf_operand *o = layout->operands; o < layout->operands + layout->operand_count; o++)
        if (o->base && o->strides[2] != o->strides[1] * layout->extents[1])
            return false;
    return true;
}

static int64_t most_elements(const kf_schedule *schedule, const kf_select_plan *plan, int64_t widest)
{
    const kf_layout *layout = &plan->layout;
    const bool transposes = schedule->tiling.transposes;
    const int64_t usual =
        (schedule->streams && !schedule->is_move && !transposes ? STREAMED_TILE_BYTES : KF_BUFFER_BYTES) /
        widest;
    if (transposes || plan->term_count == 0)
        return usual;
    const int64_t plane = layout->extents[0] * (layout->rank > 1 ? layout->extents[1] : 1);
    if (plane < usual)
        return layout->rank > 2 && plane * widest >= SMALLEST_TILE_BYTES && !has_even_rows(layout) ? plane
                                                                                                   : usual;
    return !schedule->streams && is_read_in_place(plan) ? kf_min(plane, KF_BUFFER_BYTES) : usual;
}

void kf_schedule_select(kf_schedule *schedule, const kf_select_plan *plan, kf_machine machine)
{
    const kf_layout *layout = &plan->layout;
    const int64_t count = kf_layout_count(layout), bytes = bytes_moved(layout);
    int64_t widest = 1;
    for (int i = 0; i < layout->operand_count; i++)
        widest = kf_max(widest, buffered_width(&layout->operands[i], layout->rank));

    const bool copies = plan->term_count == 0;
    kf_tiling *tiling = &schedule->tiling;
    tiling->transposes = has_other_order(layout);
    schedule->streams = should_stream(layout, bytes, machine) && (copies || plan->if_false.operand != KF_OUT);
    schedule->is_move = copies && (!schedule->streams || has_long_rows(plan));
    const bool is_one_move = schedule->is_move && !tiling->transposes && bytes < ONE_THREAD_BYTES;
    choose_tiles(tiling, layout, widest, is_one_move ? count : most_elements(schedule, plan, widest));
    if (tiling->transposes && schedule->streams && output_run(layout, tiling->extents) < LONG_ROW_BYTES) {
        schedule->streams = false;
        schedule->is_move = copies;
    }

    const int64_t row = tiling->extents[0];
    const kf_axes along = row >= KF_SHORTEST_ROW && row * widest >= SHORTEST_ROW_BYTES ? 1 : tiling->spanned;
    schedule->frame = (kf_frame){along, tiling->spanned & ~along};

    /* Tiles that share a broadcast condition follow each other, so that it is evaluated once for all. */
    kf_axes late = 0;
    for (int i = 0; tiling->count > 1 && !tiling->transposes && i < plan->term_count; i++)
        late |= kf_term_axes(&plan->terms[i], layout);
    share_tiles(schedule, late, widest, kf_max(bytes, count), machine);
}

void kf_schedule_exchange(kf_schedule *schedule, const kf_layout *layout, kf_machine machine)
{
    const int64_t width = layout->operands[KF_OUT].width;
    kf_tiling *tiling = &schedule->tiling;
    tiling->transposes = schedule->is_move = schedule->streams = false;
    choose_tiles(tiling, layout, width, KF_BUFFER_BYTES / 2 / width);
    schedule->frame = (kf_frame){tiling->spanned, 0};
    share_tiles(schedule, 0, width, 2 * kf_layout_count(layout) * width, machine);
}

void kf_schedule_window(kf_schedule *schedule, const kf_layout *layout, kf_machine machine)
{
    const int64_t width = layout->operands[KF_OUT].width, bytes = 2 * kf_layout_count(layout) * width;
    kf_tiling *tiling = &schedule->tiling;
    tiling->transposes = has_other_order(layout);
    schedule->streams = should_stream(layout, bytes, machine) && !tiling->transposes;
    schedule->is_move = true;
    const bool is_one_tile = !tiling->transposes && bytes < ONE_THREAD_BYTES;
    choose_tiles(tiling, layout, width, (is_one_tile ? bytes : KF_BUFFER_BYTES) / width);
    schedule->frame = (kf_frame){tiling->spanned, 0};
    share_tiles(schedule, 0, width, bytes, machine);
}
