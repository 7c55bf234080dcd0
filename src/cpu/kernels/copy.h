/* Moves that keep bytes in order: copies of cells, and fills. */
#ifndef KERF_CPU_KERNELS_COPY_H
#define KERF_CPU_KERNELS_COPY_H

#include "cpu/simd/vector.h"

enum {
    TWO_LINES_BYTES = 2 * KF_LINE_BYTES,
    /* A shorter run has too few whole cache lines to stream, */
    STREAMED_RUN_BYTES = 2 * KF_LINE_BYTES,
    /* or to repay the further store that aligns the rest. */
    ALIGNED_RUN_BYTES = 3 * KF_LINE_BYTES
};

/* A run's bytes come from memory, or from a pattern if splat is set. */
typedef struct run_source {
    vec pattern;
    const char *from;
    int64_t ahead;
    bool splat;
} run_source;

KF_ALWAYS_INLINE vec run_vector(run_source source, int64_t at)
{
    return source.splat ? source.pattern : vec_load(source.from + at);
}

/* Writes bytes [at, end) of a run. */
KF_ALWAYS_INLINE void write_plainly(char *to, run_source source, int64_t at, int64_t end)
{
    for (; at + VEC_BYTES <= end; at += VEC_BYTES)
        vec_store(to + at, run_vector(source, at));
    if (at < end)
        vec_store_part(to + at, source.splat ? source.pattern : vec_load_part(source.from + at, end - at),
                       end - at);
}

KF_ALWAYS_INLINE void prefetch_source(run_source source, int64_t at)
{
    if (!source.splat && source.ahead)
        prefetch(source.from, at + source.ahead);
}

/* Streams the whole cache lines of a run. */
KF_ALWAYS_INLINE void stream_run(char *to, run_source source, int64_t bytes)
{
    int64_t at = bytes_to_boundary(to, KF_LINE_BYTES);
    write_plainly(to, source, 0, at);
    for (; at + KF_LINE_BYTES <= bytes; at += KF_LINE_BYTES) {
        prefetch_source(source, at);
        for (int i = 0; i < KF_LINE_BYTES; i += VEC_BYTES)
            vec_stream(to + at + i, run_vector(source, at + i));
    }
    write_plainly(to, source, at, bytes);
}

KF_ALWAYS_INLINE void write_line(char *to, int64_t ahead, run_source source, int64_t at)
{
    prefetch_source(source, at);
    if (ahead)
        prefetch(to, at + ahead);
    for (int i = 0; i < KF_LINE_BYTES; i += VEC_BYTES)
        vec_store(to + at + i, run_vector(source, at + i));
}

/* Writes a run of at least a cache line with aligned stores. A pattern has a period of width bytes, so one
   that would then fall out of step stays unaligned. */
KF_ALWAYS_INLINE void write_run(char *to, const kf_ends *ends, run_source source, int64_t bytes, int width)
{
    const bool can_align = (uintptr_t)to % width == 0, aligns = can_align && bytes > ALIGNED_RUN_BYTES;
    if (STREAMS && ends->streams && can_align && bytes >= STREAMED_RUN_BYTES) {
        stream_run(to, source, bytes);
        return;
    }
    const int64_t last = bytes - KF_LINE_BYTES;
    write_line(to, ends->to_ahead, source, 0);
    for (int64_t at = aligns ? bytes_to_boundary(to + 1, KF_LINE_BYTES) + 1 : KF_LINE_BYTES; at < last;
         at += KF_LINE_BYTES)
        write_line(to, ends->to_ahead, source, at);
    if (last)
        write_line(to, ends->to_ahead, source, last);
}

typedef enum cell_fit { EXACTLY, UP_TO_TWICE, AT_LEAST } cell_fit;

KF_ALWAYS_INLINE void copy_cells(const kf_move *move, cell_fit fit, int size)
{
    const kf_move m = *move;
    for (int64_t row = 0; row < m.outer.count; row++) {
        char *to = m.ends.to + row * m.outer.to;
        const char *from = m.ends.from + row * m.outer.from;
        if (fit == AT_LEAST) {
            for (int64_t i = 0; i < m.inner.count; i++)
                write_run(to + i * m.inner.to, &m.ends,
                          (run_source){.from = from + i * m.inner.from, .ahead = m.ends.from_ahead}, m.cell,
                          1);
            continue;
        }
#pragma GCC unroll 2
        for (int64_t i = 0; i < m.inner.count; i++) {
            char *cell = to + i * m.inner.to;
            const char *source = from + i * m.inner.from;
            if (m.ends.from_ahead | m.ends.to_ahead) {
                prefetch(source, m.ends.from_ahead);
                if (size >= 8)
                    prefetch(cell, m.ends.to_ahead);
                if (size == KF_LINE_BYTES && fit == UP_TO_TWICE) {
                    prefetch(source + m.cell - size, m.ends.from_ahead);
                    prefetch(cell + m.cell - size, m.ends.to_ahead);
                }
            }
            memcpy(cell, source, size);
            if (fit == UP_TO_TWICE)
                memcpy(cell + m.cell - size, source + m.cell - size, size);
        }
    }
}

KF_ALWAYS_INLINE void copy_small_cells(const kf_move *move, int size)
{
    if (move->cell == size)
        copy_cells(move, EXACTLY, size);
    else
        copy_cells(move, UP_TO_TWICE, size);
}

/* For a level that has no shuffles. The compiler vectorises this, except at one byte. */
KF_ALWAYS_INLINE void reverse_rows(const kf_move *move, int width)
{
    const kf_move m = *move;
    for (int64_t row = 0; row < m.outer.count; row++) {
        char *restrict to = m.ends.to + row * m.outer.to;
        const char *from = m.ends.from + row * m.outer.from;
        int64_t i = 0;
        for (; width == 1 && i + 8 <= m.inner.count; i += 8) {
            const uint64_t bytes = __builtin_bswap64(kf_load_unsigned(from - i - 7, 8));
            memcpy(to + i, &bytes, sizeof bytes);
        }
        for (; i < m.inner.count; i++)
            memcpy(to + i * width, from - i * width, width);
    }
}

static void move_cells(const kf_move *move)
{
    const int64_t cell = move->cell;
    const bool reverses =
        cell <= 8 && (cell & (cell - 1)) == 0 && move->inner.to == cell && move->inner.from == -cell;
    if (reverses && !WINDOW_BYTES)
        KF_WITH_LANE_WIDTH(cell, reverse_rows, move);
    else if (cell > TWO_LINES_BYTES || (cell >= STREAMED_RUN_BYTES && move->ends.streams))
        copy_cells(move, AT_LEAST, 64);
    else if (cell >= 64)
        copy_small_cells(move, 64);
    else if (cell >= 32)
        copy_cells(move, UP_TO_TWICE, 32);
    else if (cell >= 16)
        copy_small_cells(move, 16);
    else if (cell >= 8)
        copy_small_cells(move, 8);
    else if (cell >= 4)
        copy_small_cells(move, 4);
    else if (cell >= 2)
        copy_small_cells(move, 2);
    else
        copy_cells(move, EXACTLY, 1);
}

KF_ALWAYS_INLINE void splat_rows(const kf_move *move, int width)
{
    const kf_move m = *move;
    const int64_t bytes = m.inner.count * width;
    for (int64_t row = 0; row < m.outer.count; row++) {
        char *to = m.ends.to + row * m.outer.to;
        const run_source source = {.splat = true,
                                   .pattern = vec_load_splat(m.ends.from + row * m.outer.from, width)};
        if (bytes < KF_LINE_BYTES)
            write_plainly(to, source, 0, bytes);
        else if (bytes < TWO_LINES_BYTES) {
            write_line(to, m.ends.to_ahead, source, 0);
            write_line(to, m.ends.to_ahead, source, bytes - KF_LINE_BYTES);
        } else
            write_run(to, &m.ends, source, bytes, width);
    }
}

static void move_splat(const kf_move *move)
{
    KF_WITH_WIDTH(move->cell, splat_rows, move);
}

#endif
