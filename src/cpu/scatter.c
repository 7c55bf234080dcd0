#include "cpu/scatter.h"

/* Storing one element takes about as long as moving this many bytes of a tile out and back. */
enum { BYTES_PER_STORE = 24 };

static bool is_sparse(const kf_bit_rows *bits, const kf_walk *walk)
{
    const int64_t rows = bits->pitch ? bits->count : 1;
    int64_t set = 0;
    for (int64_t row = 0; row < rows; row++)
        set += walk->kernels->count_bits(bits->words + row * bits->pitch, 0, bits->length);
    const int64_t all = rows * bits->length, changed = bits->flip ? all - set : set;
    return changed * BYTES_PER_STORE <=
           all * kf_min(walk->layout->operands[KF_OUT].strides[0], BYTES_PER_STORE);
}

/* Adds the offset of an element that is numbered along some axes of a frame. Returns false if the tile, at
   the edge, does not have it. */
static inline bool locate(char **to, uint32_t number, kf_axes axes, const kf_walk *walk, const kf_tile *tile)
{
    const int64_t *strides = walk->layout->operands[KF_OUT].strides;
    for (; kf_later_axes(axes); axes = kf_later_axes(axes)) {
        const int axis = kf_first_axis(axes);
        const uint32_t extent = (uint32_t)walk->schedule.tiling.extents[axis], index = number % extent;
        if (index >= tile->extents[axis])
            return false;
        *to += index * strides[axis];
        number /= extent;
    }
    *to += axes ? number * strides[kf_first_axis(axes)] : 0;
    return true;
}

ALWAYS_INLINE void scatter_rows(kf_bit_rows bits, kf_rows values, const kf_walk *walk, const kf_tile *tile,
                                int width)
{
    const kf_frame frame = walk->schedule.frame;
    const int64_t step = values.uniform ? 0 : width;
    for (int64_t row = 0; row < bits.count; row++) {
        char *first = walk->layout->operands[KF_OUT].base + tile->offsets[KF_OUT];
        if (!locate(&first, (uint32_t)row, frame.across, walk, tile))
            continue;
        const uint64_t *words = bits.words + row * bits.pitch;
        for (int64_t at = 0; at < bits.length; at += KF_WORD_BITS) {
            for (uint64_t word = (*words++ ^ bits.flip) & kf_low_bits(bits.length - at); word;
                 word &= word - 1) {
                const int64_t i = at + __builtin_ctzll(word);
                char *to = first;
                if (locate(&to, (uint32_t)i, frame.along, walk, tile))
                    memcpy(to, values.first + row * values.pitch + i * step, width);
            }
        }
    }
}

bool kf_scatter_if_sparse(const kf_bit_rows *bits, const kf_rows *values, const kf_walk *walk,
                          const kf_tile *tile)
{
    if (!is_sparse(bits, walk))
        return false;
    KF_WITH_WIDTH(walk->layout->operands[KF_OUT].width, scatter_rows, *bits, *values, walk, tile);
    return true;
}
