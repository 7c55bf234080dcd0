/* Transposes, one square of elements at a time. */
#ifndef KERF_CPU_KERNELS_TRANSPOSE_H
#define KERF_CPU_KERNELS_TRANSPOSE_H

#include "cpu/kernels/copy.h"

/* Transposes count vectors as a square of lanes: log2(count) perfect shuffles do that. */
ALWAYS_INLINE void transpose_lanes(vec *v, int64_t count, int width)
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

/* A square whose side is one vector, or 16 bytes. Each side of it is touched once, in whole rows, so pitches
   that collide in the cache do little harm. */
ALWAYS_INLINE void transpose_square(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                                    int side_bytes, int width)
{
    const int64_t parts = side_bytes / 16, lanes = 16 / width;
    vec v[VEC_BYTES / 16][16];
#pragma GCC unroll 4
    for (int64_t part = 0; part < parts; part++) {
#pragma GCC unroll 16
        for (int64_t i = 0; i < lanes; i++) {
            const char *row = from + (part * lanes + i) * from_pitch;
            v[part][i] = side_bytes == VEC_BYTES
                             ? vec_load(row)
                             : (vec)(vec_u64){kf_load_unsigned(row, 8), kf_load_unsigned(row + 8, 8)};
        }
        transpose_lanes(v[part], lanes, width);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < lanes; i++) {
        vec column[VEC_BYTES / 16];
        for (int64_t part = 0; part < parts; part++)
            column[part] = v[part][i];
        transpose_lanes(column, parts, 16);
        for (int64_t part = 0; part < parts; part++)
            memcpy(to + (part * lanes + i) * to_pitch, &column[part], side_bytes);
    }
}

/* The last square along each side overlaps the one before it. */
ALWAYS_INLINE void transpose_squares(const kf_move *move, int side_bytes, int width)
{
    const kf_move m = *move;
    const int count = side_bytes / width;
    for (int64_t i = 0; i < m.inner.count; i += count) {
        const int64_t column = kf_min(i, m.inner.count - count);
        for (int64_t j = 0; j < m.outer.count; j += count) {
            const int64_t row = kf_min(j, m.outer.count - count);
            transpose_square(m.to + row * m.outer.to + column * width, m.outer.to,
                             m.from + column * m.inner.from + row * width, m.inner.from, side_bytes, width);
        }
    }
}

ALWAYS_INLINE void transpose(const kf_move *move, int width)
{
    const int64_t side_bytes = kf_min(move->inner.count, move->outer.count) * width;
    if (side_bytes >= VEC_BYTES)
        transpose_squares(move, VEC_BYTES, width);
    else if (side_bytes >= 16)
        transpose_squares(move, 16, width);
    else
        move_cells(move);
}

static void move_transpose(const kf_move *move)
{
    kf_move m = *move;
    if (m.outer.from < 0) {
        m.to += (m.outer.count - 1) * m.outer.to;
        m.from += (m.outer.count - 1) * m.outer.from;
        m.outer = (kf_loop){m.outer.count, -m.outer.to, -m.outer.from};
    }
    if (m.cell == 1)
        transpose(&m, 1);
    else if (m.cell == 2)
        transpose(&m, 2);
    else if (m.cell == 4)
        transpose(&m, 4);
    else if (m.cell == 8)
        transpose(&m, 8);
    else
        transpose(&m, 16);
}

#endif
