/* A feed shows one operand of a tile as rows: where it lies if it can, and otherwise in a buffer. */
#ifndef KERF_CPU_FEED_H
#define KERF_CPU_FEED_H

#include "cpu/route.h"
#include "cpu/schedule.h"

/* What all parts of a select share. */
typedef struct kf_walk {
    const kf_kernels *kernels;
    const kf_layout *layout;
    kf_schedule schedule;
} kf_walk;

typedef struct kf_feed {
    const kf_operand *operand;
    int number; /* of the operand */
    kf_frame frame;
    kf_feeding feeding;
    int64_t pitch;
    const int64_t *strides; /* as in kf_rows */
    kf_route route;         /* if buffered */
    /* Buffered bits are first unpacked to bytes in their own order, in runs that cover some axes. */
    kf_axes covered, repeated;
    int64_t unpacked[KERF_MAX_RANK];
} kf_feed;

typedef struct kf_tile_buffer {
    /* Unpacking writes whole words of elements. */
    _Alignas(KF_LINE_BYTES) char bytes[KF_BUFFER_BYTES + KF_WORD_BITS];
    const kf_feed *holds; /* of the current tile, or NULL */
} kf_tile_buffer;

void kf_plan_feed(kf_feed *feed, const kf_walk *walk, int operand, kf_frame frame, bool may_be_uniform);

/* The output's feed, whose route leads from the buffer to the tensor. */
void kf_plan_drain(kf_feed *drain, const kf_walk *walk);

/* A feed in the tile's frame and a drain, both buffered in any case. */
void kf_plan_gather(kf_feed *feed, const kf_walk *walk, int operand);
void kf_plan_scatter(kf_feed *drain, const kf_walk *walk, int operand);

/* Plans a route for whole tiles between memory with these strides. */
void kf_plan_move(kf_route *route, const kf_walk *walk, int width, const int64_t *to, const int64_t *from);

/* The ends of a move between two operands of a tile. */
static inline kf_ends kf_ends_of(const kf_walk *walk, const kf_tile *tile, int to, int from)
{
    const kf_operand *source = &walk->layout->operands[from];
    return (kf_ends){walk->layout->operands[to].base + tile->offsets[to],
                     source->base + tile->offsets[from],
                     source->base + source->size,
                     walk->schedule.streams ? 0 : tile->aheads[to],
                     tile->aheads[from],
                     walk->schedule.streams};
}

/* For each new tile. A broadcast operand stays in its buffer for as long as tiles share it. */
static inline void kf_forget_if_moved(kf_tile_buffer *buffer, const kf_walk *walk, const kf_tile *tile)
{
    if (tile->moved == UINT32_MAX ||
        (buffer->holds && (tile->moved & kf_varying_axes(buffer->holds->operand, walk->layout->rank))))
        buffer->holds = NULL;
}

bool kf_holds(const kf_tile_buffer *buffer, const kf_feed *feed);

/* For a feed that is not buffered. */
static inline void kf_direct_rows(kf_rows *rows, const kf_feed *feed, const kf_tile *tile)
{
    rows->first = feed->operand->base + tile->offsets[feed->number];
    rows->pitch = feed->pitch;
    rows->uniform = feed->feeding == KF_UNIFORM;
    rows->ahead = tile->aheads[feed->number];
    rows->strides = feed->strides;
}

/* Does nothing if the buffer holds the feed already. */
void kf_gather(const kf_feed *feed, const kf_tile *tile, kf_tile_buffer *buffer);

/* The rows of any operand but one of bits. */
static inline void kf_read_rows(kf_rows *rows, const kf_feed *feed, const kf_tile *tile,
                                kf_tile_buffer *buffer)
{
    if (feed->feeding != KF_BUFFERED) {
        kf_direct_rows(rows, feed, tile);
        return;
    }
    kf_set_rows(rows, buffer->bytes, feed->pitch, false);
    kf_gather(feed, tile, buffer);
}

/* Writes the words of bits with the truth of an operand of bytes or bits. Needs two buffers. */
void kf_read_truths(const kf_bit_rows *bits, const kf_feed *feed, const kf_walk *walk, const kf_tile *tile,
                    kf_tile_buffer *buffers);

/* Empties a buffer into the drain's operand. */
void kf_drain(const kf_feed *drain, const kf_walk *walk, const kf_tile *tile, const kf_tile_buffer *buffer);

#endif
