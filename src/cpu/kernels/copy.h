/* Moves that keep bytes in order: copies of cells, and fills. */
#ifndef KERF_CPU_KERNELS_COPY_H
#define KERF_CPU_KERNELS_COPY_H

#include "cpu/simd/vector.h"

/* A shorter run has too few whole cache lines to stream. */
enum { STREAMED_RUN_BYTES = 2 * KF_LINE_BYTES };

/* A run's bytes come from memory, or from a pattern if splat is set. */
typedef struct run_source {
    bool splat;
    const char *from;
    vec pattern;
} run_source;

ALWAYS_INLINE vec run_vector(run_source source, int64_t at)
{
    return source.splat ? source.pattern : vec_load(source.from + at);
}

ALWAYS_INLINE int64_t bytes_to_boundary(const char *address, int alignment)
{
    return (int64_t)(-(uintptr_t)address % alignment);
}

/* Writes bytes [at, end) of a run. */
ALWAYS_INLINE void write_plainly(char *to, run_source source, int64_t at, int64_t end)
{
    for (; at + VEC_BYTES <= end; at += VEC_BYTES)
        vec_store(to + at, run_vector(source, at));
    if (at < end)
        vec_store_part(to + at, source.splat ? source.pattern : vec_load_part(source.from + at, end - at),
                       end - at);
}

/* Writes a run of at least one vector with aligned stores. A pattern has a period of width bytes, so one that
   would then fall out of step stays unaligned. */
ALWAYS_INLINE void write_run(char *to, run_source source, int64_t bytes, int width, bool streams)
{
    const bool aligns = (uintptr_t)to % width == 0;
    if (STREAMS && streams && aligns && bytes >= STREAMED_RUN_BYTES) {
        int64_t at = bytes_to_boundary(to, KF_LINE_BYTES);
        const int64_t lines_end = at + (bytes - at) / KF_LINE_BYTES * KF_LINE_BYTES;
        write_plainly(to, source, 0, at);
        for (; at < lines_end; at += VEC_BYTES)
            vec_stream(to + at, run_vector(source, at));
        write_plainly(to, source, at, bytes);
        return;
    }
    const int64_t last = bytes - VEC_BYTES;
    vec_store(to, run_vector(source, 0));
#pragma GCC unroll 2
    for (int64_t at = aligns ? bytes_to_boundary(to + 1, VEC_BYTES) + 1 : VEC_BYTES; at < last;
         at += VEC_BYTES)
        vec_store(to + at, run_vector(source, at));
    vec_store(to + last, run_vector(source, last));
}

typedef enum cell_fit { EXACTLY, UP_TO_TWICE, AT_LEAST } cell_fit;

ALWAYS_INLINE void copy_cells(const kf_move *move, cell_fit fit, int size)
{
    const kf_move m = *move;
    for (int64_t row = 0; row < m.outer.count; row++) {
        char *to = m.to + row * m.outer.to;
        const char *from = m.from + row * m.outer.from;
        if (fit == AT_LEAST) {
            for (int64_t i = 0; i < m.inner.count; i++)
                write_run(to + i * m.inner.to, (run_source){.from = from + i * m.inner.from}, m.cell, 1,
                          m.streams);
            continue;
        }
#pragma GCC unroll 4
        for (int64_t i = 0; i < m.inner.count; i++)
            copy_ends(to + i * m.inner.to, from + i * m.inner.from, fit == EXACTLY ? size : m.cell, size);
    }
}

ALWAYS_INLINE void copy_small_cells(const kf_move *move, int size)
{
    if (move->cell == size)
        copy_cells(move, EXACTLY, size);
    else
        copy_cells(move, UP_TO_TWICE, size);
}

static void move_cells(const kf_move *move)
{
    if (move->cell >= 64)
        copy_cells(move, AT_LEAST, 64);
    else if (move->cell >= 32)
        copy_cells(move, UP_TO_TWICE, 32);
    else if (move->cell >= 16)
        copy_small_cells(move, 16);
    else if (move->cell >= 8)
        copy_small_cells(move, 8);
    else if (move->cell >= 4)
        copy_small_cells(move, 4);
    else if (move->cell >= 2)
        copy_small_cells(move, 2);
    else
        copy_cells(move, EXACTLY, 1);
}

ALWAYS_INLINE void splat_rows(const kf_move *move, int width)
{
    const kf_move m = *move;
    const int64_t bytes = m.inner.count * width;
    for (int64_t row = 0; row < m.outer.count; row++) {
        char *to = m.to + row * m.outer.to;
        const run_source source = {true, NULL, vec_load_splat(m.from + row * m.outer.from, width)};
        if (bytes < VEC_BYTES)
            vec_store_part(to, source.pattern, bytes);
        else
            write_run(to, source, bytes, width, m.streams);
    }
}

static void move_splat(const kf_move *move)
{
    if (move->cell == 1)
        splat_rows(move, 1);
    else if (move->cell == 2)
        splat_rows(move, 2);
    else if (move->cell == 4)
        splat_rows(move, 4);
    else if (move->cell == 8)
        splat_rows(move, 8);
    else
        splat_rows(move, 16);
}

#endif
