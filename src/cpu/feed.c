#include "cpu/feed.h"

#include "cpu/plane.h"

static void choose_feeding(kf_feed *feed, const kf_walk *walk, int operand, kf_frame frame,
                           bool may_be_uniform)
{
    const kf_tiling *tiling = &walk->schedule.tiling;
    feed->operand = &walk->layout->operands[operand];
    feed->number = operand;
    feed->frame = frame;
    feed->pitch = 0;
    feed->feeding = kf_feeding_of(feed->operand, tiling, frame);
    if (feed->feeding == KF_UNIFORM && !may_be_uniform)
        feed->feeding = KF_BUFFERED;
    const bool is_even = kf_single_stride(&feed->pitch, tiling, frame.across, feed->operand);
    feed->strides = is_even ? NULL : feed->operand->strides;
}

static void plan_tile_route(kf_route *route, const kf_walk *walk, kf_axes axes, int width, const int64_t *to,
                            const int64_t *from)
{
    const kf_tiling *tiling = &walk->schedule.tiling;
    kf_plan_route(route, &(kf_box){width, axes, tiling->whole, tiling->extents, to, from, tiling->count},
                  walk->kernels);
}

/* Plans the route between a buffer and memory with these strides. */
static void plan_buffering(kf_feed *feed, const kf_walk *walk, const int64_t *strides, bool drains)
{
    const kf_tiling *tiling = &walk->schedule.tiling;
    const int width = (int)kf_max(feed->operand->width, 1);
    int64_t packed[KERF_MAX_RANK];
    feed->feeding = KF_BUFFERED;
    feed->strides = NULL;
    feed->pitch = kf_pack_axes(packed, tiling, feed->frame.along, width);
    kf_pack_axes(packed, tiling, feed->frame.across, feed->pitch);
    plan_tile_route(&feed->route, walk, feed->frame.along | feed->frame.across, width,
                    drains ? strides : packed, drains ? packed : strides);
}

/* A run grows over the finest axes while it skips less than a word at a time and everything fits a buffer. */
static void plan_unpacking(kf_feed *feed, const kf_tiling *tiling)
{
    const kf_operand *operand = feed->operand;
    memset(feed->unpacked, 0, sizeof feed->unpacked);
    feed->covered = 0;
    feed->repeated =
        (feed->frame.along | feed->frame.across) & kf_varying_axes(operand, tiling->layout->rank);
    int64_t run = 1;
    while (feed->repeated) {
        const int axis = kf_finest_axis(operand->strides, feed->repeated);
        const kf_axes rest = feed->repeated & ~(1U << axis);
        const int64_t stride = kf_abs(operand->strides[axis]);
        const int64_t longer = run + (tiling->extents[axis] - 1) * stride;
        if (stride > run + KF_WORD_BITS ||
            longer * kf_frame_size(tiling, rest, tiling->extents) > KF_BUFFER_BYTES)
            break;
        run = longer;
        feed->unpacked[axis] = operand->strides[axis];
        feed->covered |= 1U << axis;
        feed->repeated = rest;
    }
    kf_pack_axes(feed->unpacked, tiling, feed->repeated, run);
}

void kf_plan_feed(kf_feed *feed, const kf_walk *walk, int operand, kf_frame frame, bool may_be_uniform)
{
    choose_feeding(feed, walk, operand, frame, may_be_uniform);
    if (feed->feeding != KF_BUFFERED)
        return;
    if (!feed->operand->width)
        plan_unpacking(feed, &walk->schedule.tiling);
    plan_buffering(feed, walk, feed->operand->width ? feed->operand->strides : feed->unpacked, false);
}

void kf_plan_gather(kf_feed *feed, const kf_walk *walk, int operand)
{
    choose_feeding(feed, walk, operand, walk->schedule.frame, false);
    plan_buffering(feed, walk, feed->operand->strides, false);
}

void kf_plan_drain(kf_feed *drain, const kf_walk *walk)
{
    choose_feeding(drain, walk, KF_OUT, walk->schedule.frame, false);
    if (drain->feeding == KF_BUFFERED)
        plan_buffering(drain, walk, drain->operand->strides, true);
}

void kf_plan_scatter(kf_feed *drain, const kf_walk *walk, int operand)
{
    choose_feeding(drain, walk, operand, walk->schedule.frame, false);
    plan_buffering(drain, walk, drain->operand->strides, true);
}

void kf_plan_move(kf_route *route, const kf_walk *walk, int width, const int64_t *to, const int64_t *from)
{
    plan_tile_route(route, walk, walk->schedule.tiling.spanned, width, to, from);
}

bool kf_holds(const kf_tile_buffer *buffer, const kf_feed *feed)
{
    const kf_feed *held = buffer->holds;
    return held && held->operand == feed->operand && held->frame.along == feed->frame.along &&
           held->frame.across == feed->frame.across;
}

void kf_gather(const kf_feed *feed, const kf_tile *tile, kf_tile_buffer *buffer)
{
    const kf_operand *operand = feed->operand;
    const kf_ends ends = {buffer->bytes, operand->base + tile->offsets[feed->number],
                          operand->base + operand->size, .from_ahead = tile->aheads[feed->number]};
    if (!kf_holds(buffer, feed))
        kf_follow_route(&feed->route, &ends, tile->extents);
    buffer->holds = feed;
}

/* Returns where the tile's first element went. */
static const char *unpack(char *to, const kf_feed *feed, const kf_walk *walk, const kf_tile *tile)
{
    const kf_operand *operand = feed->operand;
    int64_t before = 0;
    kf_bit_runs runs = {.operand = operand, .length = 1, .loop = {.count = 1}};
    for (kf_axes axes = feed->covered; axes; axes = kf_later_axes(axes)) {
        const int64_t reach =
            (tile->extents[kf_first_axis(axes)] - 1) * operand->strides[kf_first_axis(axes)];
        before += kf_max(-reach, 0);
        runs.length += kf_abs(reach);
    }
    if (feed->repeated) {
        const int axis = kf_first_axis(feed->repeated);
        runs.loop = (kf_loop){tile->extents[axis], feed->unpacked[axis], operand->strides[axis]};
    }
    const int64_t lowest = tile->offsets[feed->number] - before;
    const kf_axes outer = kf_later_axes(feed->repeated);
    int64_t index[KERF_MAX_RANK] = {0};
    do {
        runs.first = lowest + kf_dot(index, operand->strides, outer);
        walk->kernels->unpack_bits(to + kf_dot(index, feed->unpacked, outer), &runs);
    } while (kf_next_index(index, tile->extents, outer));
    return to + before;
}

void kf_read_truths(const kf_bit_rows *bits, const kf_feed *feed, const kf_walk *walk, const kf_tile *tile,
                    kf_tile_buffer *buffers)
{
    const kf_operand *operand = feed->operand;
    kf_rows rows;
    kf_set_rows(&rows, buffers[0].bytes, feed->pitch, false);
    if (operand->width) {
        kf_read_rows(&rows, feed, tile, &buffers[0]);
    } else if (feed->feeding == KF_BUFFERED) {
        const char *unpacked = unpack(buffers[1].bytes, feed, walk, tile);
        const char *end = buffers[1].bytes + sizeof buffers[1].bytes;
        kf_follow_route(&feed->route, &(kf_ends){rows.first, unpacked, .source_end = end}, tile->extents);
        buffers[0].holds = buffers[1].holds = NULL;
    }
    char *start = rows.first;
    kf_plane plane;
    kf_first_plane(&plane, bits, feed->strides, feed->frame, &walk->schedule.tiling, tile);
    do {
        if (operand->width || feed->feeding == KF_BUFFERED) {
            rows.first = kf_plane_start(&plane, start, &rows);
            walk->kernels->outside(&plane.bits, &rows, &kf_zero_byte);
        } else {
            const int64_t first =
                tile->offsets[feed->number] + kf_plane_offset(&plane, feed->pitch, feed->strides);
            const kf_bit_runs runs = {
                operand, first, bits->length, {plane.bits.count, bits->pitch, feed->pitch}};
            walk->kernels->read_bits(plane.bits.words, &runs);
        }
    } while (kf_next_plane(&plane, tile));
}

void kf_drain(const kf_feed *drain, const kf_walk *walk, const kf_tile *tile, const kf_tile_buffer *buffer)
{
    const bool streams = walk->schedule.streams;
    const kf_ends ends = {drain->operand->base + tile->offsets[drain->number], buffer->bytes,
                          buffer->bytes + sizeof buffer->bytes,
                          .to_ahead = streams ? 0 : tile->aheads[drain->number], .streams = streams};
    kf_follow_route(&drain->route, &ends, tile->extents);
}
