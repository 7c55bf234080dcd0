/* Moves that rearrange the bytes within a vector: reversal, small steps, short rows and interleaving. */
#ifndef KERF_CPU_KERNELS_SHUFFLE_H
#define KERF_CPU_KERNELS_SHUFFLE_H

#include "cpu/simd/vector.h"

#if WINDOW_BYTES

/* Up to this many windows get a loop of their own, with the tables in registers. */
enum { HELD_WINDOWS = 4 };

typedef struct held_shuffle {
    const kf_shuffle *all;
    const char *source_end;
    int64_t offsets[HELD_WINDOWS];
    vec indices[HELD_WINDOWS];
} held_shuffle;

ALWAYS_INLINE vec load_window_before(const char *from, const char *end)
{
    if (__builtin_expect(end - from >= WINDOW_BYTES, true))
        return vec_load_window(from);
    const vec part = vec_load_part(from, end - from);
    return vec_load_window((const char *)&part);
}

ALWAYS_INLINE vec shuffle_step(const held_shuffle *s, const char *from, int held)
{
    vec v = {0};
    for (int k = 0; k < held; k++)
        v = vec_pick(v, load_window_before(from + s->offsets[k], s->source_end), s->indices[k]);
    for (int k = held; held == HELD_WINDOWS && k < s->all->windows; k++)
        v = vec_pick(v, load_window_before(from + s->all->offsets[k], s->source_end),
                     vec_load(s->all->indices[k]));
    return v;
}

ALWAYS_INLINE void shuffle_rows(const kf_move *move, int held)
{
    const kf_move m = *move;
    held_shuffle s = {.all = m.shuffle, .source_end = m.source_end};
    for (int k = 0; k < held; k++) {
        s.offsets[k] = m.shuffle->offsets[k];
        s.indices[k] = vec_load(m.shuffle->indices[k]);
    }
    const uint64_t stored = m.shuffle->stored;
    const int64_t turns = m.shuffle->turns, last = m.inner.count - turns;
    /* A whole vector may spill into the part of the row that later steps write. */
    const int64_t last_whole = m.shuffle->has_gaps ? -1 : m.inner.count * m.inner.to - VEC_BYTES;
    for (int64_t row = 0; row < m.outer.count; row++) {
        char *to = m.to + row * m.outer.to;
        const char *from = m.from + row * m.outer.from;
        int64_t i = 0;
        for (; i * m.inner.to <= last_whole; i += turns)
            vec_store(to + i * m.inner.to, shuffle_step(&s, from + i * m.inner.from, held));
        for (; i < m.inner.count; i += turns) {
            const int64_t at = kf_min(i, last);
            vec_store_bytes(to + at * m.inner.to, stored, shuffle_step(&s, from + at * m.inner.from, held));
        }
    }
}

/* For rows of less than one step, whose windows could start outside the source. */
static void shuffle_bytewise(const kf_move *m)
{
    const kf_shuffle *s = m->shuffle;
    const int64_t bytes = kf_min(m->inner.count * m->inner.to, VEC_BYTES);
    for (int k = 0; k < s->windows; k++)
        for (int64_t i = 0; i < bytes; i++)
            for (int64_t row = 0; s->indices[k][i] != KF_NO_BYTE && row < m->outer.count; row++)
                m->to[row * m->outer.to + i] =
                    m->from[row * m->outer.from + s->offsets[k] + s->indices[k][i]];
}

static void move_shuffle(const kf_move *move)
{
    if (move->inner.count < move->shuffle->turns)
        shuffle_bytewise(move);
    else if (move->shuffle->windows == 1)
        shuffle_rows(move, 1);
    else if (move->shuffle->windows == 2)
        shuffle_rows(move, 2);
    else if (move->shuffle->windows == 3)
        shuffle_rows(move, 3);
    else
        shuffle_rows(move, HELD_WINDOWS);
}

#endif
#endif
