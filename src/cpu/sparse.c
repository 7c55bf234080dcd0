#include "cpu/sparse.h"

enum {
    /* Moving one element takes about as long as putting this many bytes through a buffer, */
    BUFFERED_BYTES = 2 * KF_LINE_BYTES,
    /* or as blending this many where they lie. */
    DIRECT_BYTES = 3 * KF_LINE_BYTES,
    /* or as copying this many cells one after another. */
    CELLS = 4,
    /* It takes this many times as long if its row has several axes, which it must be divided among. */
    DIVIDING = 3
};

/* How many of a feed's elements are moved together in the time that one takes alone. */
static int64_t elements_per_move(const kf_feed *feed)
{
    const int64_t width = feed->operand->width;
    if (feed->feeding != KF_BUFFERED)
        return DIRECT_BYTES / width;
    const int64_t cell = feed->route.legs[KF_CELL].loop.count;
    return (feed->route.mover == KF_MOVE_CELLS ? kf_min(CELLS * cell, BUFFERED_BYTES) : BUFFERED_BYTES) /
           width;
}

bool kf_list_if_sparse(kf_sparse *sparse, const kf_bit_rows *bits, const kf_feed *feed, const kf_walk *walk)
{
    const int64_t rows = bits->pitch ? bits->count : 1;
    const int64_t each = elements_per_move(feed) * (kf_later_axes(walk->schedule.frame.along) ? DIVIDING : 1);
    const int64_t most = kf_min(rows * bits->length / each, KF_MOST_SPARSE_ELEMENTS);
    sparse->bits = bits;
    sparse->count = walk->kernels->list_bits(sparse->places, most, bits);
    return sparse->count <= most;
}

/* A tile of a tensor, whose elements are numbered as in a frame. */
typedef struct numbering {
    const int64_t *strides, *full_extents, *extents;
} numbering;

/* Adds the offset of an element that is numbered along some axes of a frame. Returns false if the tile, at
   the edge, does not have it. */
KF_ALWAYS_INLINE bool locate(int64_t *offset, uint32_t number, kf_axes axes, numbering n)
{
    for (; kf_later_axes(axes); axes = kf_later_axes(axes)) {
        const int axis = kf_first_axis(axes);
        const uint32_t extent = (uint32_t)n.full_extents[axis], index = number % extent;
        if (index >= n.extents[axis])
            return false;
        *offset += index * n.strides[axis];
        number /= extent;
    }
    *offset += axes ? number * n.strides[kf_first_axis(axes)] : 0;
    return true;
}

/* One row, in the tensor and as kernels see it. */
typedef struct row_pair {
    char *tensor, *row; /* NULL if the tile, at the edge, does not have it */
    int64_t step;       /* in the row */
    bool stores;
} row_pair;

/* Moves the listed elements of the row whose bits start at first, and returns the next place. */
KF_ALWAYS_INLINE const uint16_t *move_row(row_pair pair, const uint16_t *place, const uint16_t *end,
                                          int64_t first, int64_t length, kf_axes along, numbering n,
                                          int width)
{
    const int64_t step = along ? n.strides[kf_first_axis(along)] : 0;
    for (; place < end && *place - first < length; place++) {
        const int64_t i = *place - first;
        int64_t offset = kf_later_axes(along) ? 0 : i * step;
        if (!pair.tensor || (kf_later_axes(along) && !locate(&offset, (uint32_t)i, along, n)))
            continue;
        if (pair.stores)
            memcpy(pair.tensor + offset, pair.row + i * pair.step, width);
        else
            memcpy(pair.row + i * pair.step, pair.tensor + offset, width);
    }
    return place;
}

KF_ALWAYS_INLINE void move_elements(const kf_sparse *sparse, int number, kf_rows rows, const kf_walk *walk,
                                    const kf_tile *tile, int width)
{
    const kf_operand *operand = &walk->layout->operands[number];
    const numbering n = {operand->strides, walk->schedule.tiling.extents, tile->extents};
    const kf_frame frame = walk->schedule.frame;
    const kf_bit_rows bits = *sparse->bits;
    const uint32_t pitch = (uint32_t)bits.pitch * KF_WORD_BITS;
    const uint16_t *place = sparse->places, *end = place + sparse->count;
    for (uint32_t row = 0; place < end && row < bits.count; row++) {
        if (pitch)
            row = *place / pitch;
        int64_t first = tile->offsets[number], offset = rows.strides ? 0 : row * rows.pitch;
        const bool exists = locate(&first, row, frame.across, n);
        if (rows.strides)
            locate(&offset, row, frame.across, (numbering){rows.strides, n.full_extents, n.extents});
        const row_pair pair = {exists ? operand->base + first : NULL, exists ? rows.first + offset : NULL,
                               rows.uniform ? 0 : width, number == KF_OUT};
        const uint16_t *next =
            move_row(pair, place, end, (int64_t)row * pitch, bits.length, frame.along, n, width);
        if (pitch)
            place = next;
    }
}

void kf_move_sparse(const kf_sparse *sparse, int operand, const kf_rows *rows, const kf_walk *walk,
                    const kf_tile *tile)
{
    KF_WITH_WIDTH(walk->layout->operands[operand].width, move_elements, sparse, operand, *rows, walk, tile);
}
