/* Counts and follows set bits. Each level has its own copy for the sake of its bit instructions. */
#ifndef KERF_CPU_KERNELS_COUNT_H
#define KERF_CPU_KERNELS_COUNT_H

#include "cpu/simd/vector.h"

/* The set bits in [first, last), which is not empty. */
static inline int64_t count_bits(const uint64_t *words, int64_t first, int64_t last)
{
    const uint64_t head = (uint64_t)first / KF_WORD_BITS, tail = (uint64_t)(last - 1) / KF_WORD_BITS;
    int64_t count = __builtin_popcountll(words[tail] << ((uint64_t)-last % KF_WORD_BITS));
    for (uint64_t i = head; i < tail; i++)
        count += __builtin_popcountll(words[i]);
    return count - __builtin_popcountll(words[head] & ~(UINT64_MAX << ((uint64_t)first % KF_WORD_BITS)));
}

static void tally(const kf_tally_plan *plan, int64_t first, int64_t last)
{
    const kf_tally_plan p = *plan;
    const int64_t enough = p.reduction == KF_REDUCE_ALL ? p.length : 1;
    for (int64_t i = first; i < last; i++) {
        const int64_t count = count_bits(p.bits, i * p.length, (i + 1) * p.length);
        if (p.reduction == KF_REDUCE_COUNT)
            ((int64_t *)p.out)[i] = count;
        else
            ((uint8_t *)p.out)[i] = count >= enough;
    }
}

/* The row of the layout that a compaction has reached. */
typedef struct row_cursor {
    int64_t first; /* the number of its first element */
    int64_t index[KERF_MAX_RANK];
    const char *source;
} row_cursor;

static void advance_to(row_cursor *row, const kf_layout *layout, int64_t element)
{
    const int64_t length = layout->extents[0], ahead = element - row->first;
    int64_t carry = ahead < 2 * length ? ahead >= length : ahead / length;
    row->first += carry * length;
    for (int axis = 1; carry; axis++) {
        const int64_t old = row->index[axis], sum = old + carry, extent = layout->extents[axis];
        carry = sum < extent ? 0 : sum / extent;
        row->index[axis] = sum - carry * extent;
        if (row->source)
            row->source += (row->index[axis] - old) * layout->operands[0].strides[axis];
    }
}

/* Writes elements of the given width, or indices if that is 0. */
ALWAYS_INLINE void compact_of_width(const kf_compaction *piece, int width)
{
    const kf_compact_plan *plan = piece->plan;
    const kf_layout *layout = &plan->layout;
    const kf_operand *source = &layout->operands[0];
    const int64_t rank = layout->rank, length = layout->extents[0], last = piece->last;
    const int64_t stride = width ? source->strides[0] : 0, size = width ? width : rank * 8;
    char *out = (char *)plan->out + piece->place * size, *const end =
                                                             (char *)plan->out + plan->capacity * size;
    row_cursor row = {.source = width ? source->base + source->origin : NULL};
    for (int64_t at = piece->first; at < last; at += KF_WORD_BITS) {
        uint64_t word = ((const uint64_t *)plan->bits)[at / KF_WORD_BITS] & kf_low_bits(last - at);
        for (; word; word &= word - 1, out += size) {
            if (out == end)
                return;
            const int64_t element = at + __builtin_ctzll(word);
            if (element - row.first >= length)
                advance_to(&row, layout, element);
            const int64_t column = element - row.first;
            if (width) {
                memcpy(out, row.source + column * stride, width);
                continue;
            }
            for (int64_t axis = 0; axis < rank; axis++)
                memcpy(out + (rank - 1 - axis) * 8, axis ? &row.index[axis] : &column, 8);
        }
    }
}

static void compact(const kf_compaction *piece)
{
    const kf_layout *layout = &piece->plan->layout;
    const int width = layout->operand_count ? layout->operands[0].width : 0;
    if (width == 0)
        compact_of_width(piece, 0);
    else if (width == 1)
        compact_of_width(piece, 1);
    else if (width == 2)
        compact_of_width(piece, 2);
    else if (width == 4)
        compact_of_width(piece, 4);
    else if (width == 8)
        compact_of_width(piece, 8);
    else
        compact_of_width(piece, 16);
}

#endif
