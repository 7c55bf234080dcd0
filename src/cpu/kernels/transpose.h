/* Transposes, one block of elements at a time. */
#ifndef KERF_CPU_KERNELS_TRANSPOSE_H
#define KERF_CPU_KERNELS_TRANSPOSE_H

#include "cpu/simd/vector.h"

/* Transposes count vectors as a square of lanes: log2(count) perfect shuffles do that. */
KF_ALWAYS_INLINE void transpose_lanes(vec *v, int64_t count, int width)
{
#pragma GCC unroll 4
    for (int64_t done = 1; done < count; done *= 2) {
        vec zipped[16];
#pragma GCC unroll 16
        for (int64_t i = 0; i < count; i++)
            zipped[i] = vec_zip(v[i / 2], v[(count + i) / 2], i % 2, width);
#pragma GCC unroll 16
        for (int64_t i = 0; i < count; i++)
            v[i] = zipped[i];
    }
}

/* The rows of one side of a block lie at first + offsets[i]. */
typedef struct block_rows {
    char *first;
    const int64_t *offsets;
    int64_t ahead;   /* where to prefetch as each row is touched, or 0 */
    uint64_t stored; /* the bytes of a destination row that exist */
} block_rows;

KF_ALWAYS_INLINE const char *source_row(block_rows from, int64_t i)
{
    const char *row = from.first + from.offsets[i];
    if (from.ahead)
        prefetch(row, from.ahead);
    return row;
}

KF_ALWAYS_INLINE void store_row(block_rows to, int64_t i, vec v, int part, int bytes)
{
    if (to.offsets[i] == KF_NO_ROW)
        return;
    char *row = to.first + to.offsets[i];
    if (to.ahead)
        prefetch(row, to.ahead);
    if (bytes == VEC_BYTES)
        vec_store_row(row, to.stored, v);
    else
        vec_store_part16(row, to.stored, v, part);
}

KF_ALWAYS_INLINE void prefetch_rows(block_rows rows, int count, int64_t ahead)
{
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        prefetch(rows.first, (int64_t)((uint64_t)rows.offsets[i] + (uint64_t)ahead));
}

/* A block whose source rows are 16 bytes. Each vector takes as many of them as a destination row has parts.
 */
KF_ALWAYS_INLINE void transpose_narrow_block(block_rows to, int to_bytes, block_rows from, int width)
{
    const int lanes = 16 / width;
    vec v[16];
#pragma GCC unroll 16
    for (int i = 0; i < lanes; i++) {
        v[i] = (vec){0};
#pragma GCC unroll 4
        for (int part = 0; part < to_bytes / 16; part++)
            v[i] = vec_load_part16(v[i], part, source_row(from, part * lanes + i));
    }
    transpose_lanes(v, lanes, width);
#pragma GCC unroll 16
    for (int i = 0; i < lanes; i++)
        store_row(to, i, v[i], 0, to_bytes);
}

/* A block whose source rows are whole vectors. Each row is touched once, so pitches that collide in the cache
   do little harm. */
KF_ALWAYS_INLINE void transpose_wide_block(block_rows to, int to_bytes, block_rows from, int width)
{
    enum { PARTS = VEC_BYTES / 16 };
    const int lanes = 16 / width, to_parts = to_bytes / 16;
    vec v[PARTS][16];
#pragma GCC unroll 4
    for (int part = 0; part < to_parts; part++) {
#pragma GCC unroll 16
        for (int i = 0; i < lanes; i++)
            v[part][i] = vec_load(source_row(from, part * lanes + i));
        transpose_lanes(v[part], lanes, width);
    }
#pragma GCC unroll 16
    for (int i = 0; i < lanes; i++) {
        vec column[PARTS];
        for (int part = 0; part < PARTS; part++)
            column[part] = v[part % to_parts][i];
        transpose_lanes(column, to_parts, 16);
#pragma GCC unroll 4
        for (int part = 0; part < PARTS; part++)
            store_row(to, part * lanes + i, column[part], part, to_bytes);
    }
}

/* A move whose source is read upwards. A copy of the move would wait for the stores that made it. */
typedef struct transposition {
    const kf_move *move;
    char *to;
    const char *from;
    int64_t to_pitch;             /* of the outer loop */
    int64_t to_count, from_count; /* the adjacent elements on each side */
} transposition;

/* The rows that a side's elements start, from the one at index on. */
KF_ALWAYS_INLINE block_rows rows_from(const kf_side *side, int64_t index, int64_t stride, const char *origin)
{
    const int64_t turns = side->period == 1 ? index : (uint32_t)index / (uint32_t)side->period;
    return (block_rows){(char *)origin + turns * stride, side->rows + (index - turns * side->period), 0, 0};
}

/* For columns [first, last) that no block fits. */
KF_ALWAYS_INLINE void copy_columns(const transposition *t, int64_t first, int64_t last, int width)
{
    const kf_transpose *sides = &t->move->pattern->transpose;
    for (int64_t column = first; column < last; column += KF_LINE_BYTES / width) {
        const int64_t count = kf_min(last - column, KF_LINE_BYTES / width);
        const block_rows from = rows_from(&sides->destination, column, t->move->inner.from, t->from);
        for (int64_t j = 0; j < t->from_count; j++) {
            const block_rows to = rows_from(&sides->source, j, t->to_pitch, t->to);
            if (*to.offsets == KF_NO_ROW)
                continue;
            char *restrict row = to.first + *to.offsets + column * width;
            for (int64_t i = 0; i < count; i++)
                memcpy(row + i * width, from.first + from.offsets[i] + j * width, width);
        }
    }
}

__attribute__((noinline)) static void transpose_elements(const transposition *t, int64_t first, int64_t last)
{
    KF_WITH_WIDTH(t->move->cell, copy_columns, t, first, last);
}

KF_ALWAYS_INLINE void transpose_block(block_rows to, int to_bytes, block_rows from, int from_bytes, int width)
{
    /* Keeps the compiler from working out the address of every entry of the tables, and spilling them. */
    __asm__("" : "+r"(from.offsets), "+r"(to.offsets), "+r"(from.first), "+r"(to.first));
    if (from_bytes == 16)
        transpose_narrow_block(to, to_bytes, from, width);
    else
        transpose_wide_block(to, to_bytes, from, width);
}

/* The last block along each side overlaps the one before it. A block that is longer than its side reads past
   the source's rows, and leaves the bytes past the destination's out. */
KF_ALWAYS_INLINE void transpose_blocks(const transposition *t, int to_bytes, int from_bytes, int width)
{
    const kf_ends *ends = &t->move->ends;
    const kf_transpose *sides = &t->move->pattern->transpose;
    const int64_t to_count = t->to_count, from_count = t->from_count;
    const int64_t last_column = kf_max(to_count - to_bytes / width, 0),
                  last_row = kf_max(from_count - from_bytes / width, 0);
    const uint64_t stored = kf_low_bits(to_count * width);
    for (int64_t i = 0; i < to_count; i += to_bytes / width) {
        const int64_t column = kf_min(i, last_column);
        const block_rows sources = rows_from(&sides->destination, column, t->move->inner.from, t->from);
        if (from_count * width < from_bytes &&
            ends->source_end - sources.first < sides->destination.highest + from_bytes) {
            transpose_elements(t, i, kf_min(i + to_bytes / width, to_count));
            continue;
        }
        for (int64_t j = 0; j < from_count; j += from_bytes / width) {
            const int64_t row = kf_min(j, last_row);
            block_rows from = sources, to = rows_from(&sides->source, row, t->to_pitch, t->to);
            from.first += row * width;
            to.first += column * width;
            to.stored = stored;
            from.ahead = from_bytes == KF_LINE_BYTES ? ends->from_ahead : 0;
            to.ahead = to_bytes == KF_LINE_BYTES ? ends->to_ahead : 0;
            transpose_block(to, to_bytes, from, from_bytes, width);
            /* Shorter rows share a line among several blocks, of which the first prefetches it. */
            if (from_bytes < KF_LINE_BYTES && ends->from_ahead && j * width % KF_LINE_BYTES == 0)
                prefetch_rows(from, to_bytes / width, ends->from_ahead);
            if (to_bytes < KF_LINE_BYTES && ends->to_ahead && i * width % KF_LINE_BYTES == 0)
                prefetch_rows(to, from_bytes / width, ends->to_ahead);
        }
    }
}

/* The length of a block's side: a vector or 16 bytes, or 0 if neither fits. */
KF_ALWAYS_INLINE int block_bytes(int64_t bytes, bool may_exceed)
{
    if (bytes >= VEC_BYTES || (may_exceed && bytes > VEC_BYTES / 2 && bytes > 16))
        return VEC_BYTES;
    return bytes >= 16 || may_exceed ? 16 : 0;
}

KF_ALWAYS_INLINE void transpose(const transposition *t, int width)
{
    const kf_transpose *sides = &t->move->pattern->transpose;
    const int to_bytes = block_bytes(t->to_count * width, STORES_GAPS && sides->destination.is_padded);
    const int from_bytes = block_bytes(t->from_count * width, sides->source.is_padded);
    if (!to_bytes || !from_bytes)
        transpose_elements(t, 0, t->to_count);
#if VEC_BYTES > 16
    else if (to_bytes == VEC_BYTES && from_bytes == VEC_BYTES)
        transpose_blocks(t, VEC_BYTES, VEC_BYTES, width);
    else if (to_bytes == VEC_BYTES)
        transpose_blocks(t, VEC_BYTES, 16, width);
    else if (from_bytes == VEC_BYTES)
        transpose_blocks(t, 16, VEC_BYTES, width);
#endif
    else
        transpose_blocks(t, 16, 16, width);
}

static int64_t side_length(const kf_side *side, kf_loop loop)
{
    return (loop.count - 1) * side->period + side->reach;
}

static void move_transpose(const kf_move *move)
{
    const kf_transpose *sides = &move->pattern->transpose;
    const kf_loop outer = move->outer;
    const int64_t skipped = outer.from < 0 ? outer.count - 1 : 0;
    const transposition t = {move,
                             move->ends.to + skipped * outer.to,
                             move->ends.from + skipped * outer.from,
                             outer.from < 0 ? -outer.to : outer.to,
                             side_length(&sides->destination, move->inner),
                             side_length(&sides->source, outer)};
    KF_WITH_WIDTH(move->cell, transpose, &t);
}

#endif
