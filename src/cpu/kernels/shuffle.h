/* Moves that rearrange the bytes within a vector: reversal, small steps, short rows and interleaving. */
#ifndef KERF_CPU_KERNELS_SHUFFLE_H
#define KERF_CPU_KERNELS_SHUFFLE_H

#include "cpu/simd/vector.h"

#if WINDOW_BYTES

/* Up to this many windows get a loop of their own, with the tables in registers. */
enum { HELD_WINDOWS = 4 };

typedef struct held_shuffle {
    const kf_shuffle *all;
    kf_ends ends;
    int64_t room; /* a step that starts further than this into the source has a window that passes its end */
    int64_t offsets[HELD_WINDOWS];
    vec indices[HELD_WINDOWS];
} held_shuffle;

__attribute__((noinline)) static vec shuffle_last_step(const kf_shuffle *s, const char *from, const char *end)
{
    vec v = {0};
    for (int k = 0; k < s->windows; k++) {
        const char *window = from + s->offsets[k];
        const vec part = vec_load_part(window, kf_min(end - window, WINDOW_BYTES));
        v = vec_pick(v, vec_load_window((const char *)&part), vec_load(s->indices[k]));
    }
    return v;
}

ALWAYS_INLINE vec pick_window(vec v, const held_shuffle *s, const char *window, vec indices)
{
    prefetch(window, s->ends.from_ahead);
    return vec_pick(v, vec_load_window(window), indices);
}

ALWAYS_INLINE vec shuffle_step(const held_shuffle *s, int64_t to, int64_t from, int held)
{
    const char *first = s->ends.from + from;
    if (__builtin_expect(from > s->room, false))
        return shuffle_last_step(s->all, first, s->ends.source_end);
    prefetch(s->ends.to, to + s->ends.to_ahead);
    vec v = {0};
    for (int k = 0; k < held; k++)
        v = pick_window(v, s, first + s->offsets[k], s->indices[k]);
    for (int k = held; held == HELD_WINDOWS && k < s->all->windows; k++)
        v = pick_window(v, s, first + s->all->offsets[k], vec_load(s->all->indices[k]));
    return v;
}

ALWAYS_INLINE void shuffle_rows(const kf_move *move, int held)
{
    const kf_move m = *move;
    const kf_shuffle *all = &m.pattern->shuffle;
    held_shuffle s = {
        all, m.ends, .room = m.ends.source_end - m.ends.from - all->offsets[all->windows - 1] - WINDOW_BYTES};
    for (int k = 0; k < held; k++) {
        s.offsets[k] = all->offsets[k];
        s.indices[k] = vec_load(all->indices[k]);
    }
    const uint64_t stored = all->stored;
    const int64_t turns = all->turns, last = m.inner.count - turns;
    /* A whole vector may spill into the part of the row that later steps write. */
    const int64_t last_whole = all->has_gaps ? -1 : m.inner.count * m.inner.to - VEC_BYTES;
    for (int64_t row = 0; row < m.outer.count; row++) {
        const int64_t row_to = row * m.outer.to, row_from = row * m.outer.from;
        int64_t i = 0;
        for (; i * m.inner.to <= last_whole; i += turns) {
            const int64_t to = row_to + i * m.inner.to;
            vec_store(m.ends.to + to, shuffle_step(&s, to, row_from + i * m.inner.from, held));
        }
        for (; i < m.inner.count; i += turns) {
            const int64_t at = kf_min(i, last), to = row_to + at * m.inner.to;
            vec_store_bytes(m.ends.to + to, stored, shuffle_step(&s, to, row_from + at * m.inner.from, held));
        }
    }
}

/* For rows of less than one step, whose windows could start outside the source. */
static void shuffle_bytewise(const kf_move *m)
{
    const kf_shuffle *s = &m->pattern->shuffle;
    const int64_t bytes = kf_min(m->inner.count * m->inner.to, VEC_BYTES);
    for (int k = 0; k < s->windows; k++)
        for (int64_t i = 0; i < bytes; i++)
            for (int64_t row = 0; s->indices[k][i] != KF_NO_BYTE && row < m->outer.count; row++)
                m->ends.to[row * m->outer.to + i] =
                    m->ends.from[row * m->outer.from + s->offsets[k] + s->indices[k][i]];
}

static void move_shuffle(const kf_move *move)
{
    const kf_shuffle *shuffle = &move->pattern->shuffle;
    if (move->inner.count < shuffle->turns)
        shuffle_bytewise(move);
    else if (shuffle->windows == 1)
        shuffle_rows(move, 1);
    else if (shuffle->windows == 2)
        shuffle_rows(move, 2);
    else if (shuffle->windows == 3)
        shuffle_rows(move, 3);
    else
        shuffle_rows(move, HELD_WINDOWS);
}

#endif
#endif
