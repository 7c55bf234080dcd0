/* Moves that rearrange the bytes within a vector: reversal, small steps, short rows and interleaving. */
#ifndef KERF_CPU_KERNELS_SHUFFLE_H
#define KERF_CPU_KERNELS_SHUFFLE_H

#include "cpu/simd/vector.h"

#if WINDOW_BYTES

enum {
    /* Up to this many windows get a loop of their own, with the tables in registers. */
    HELD_WINDOWS = 4,
    /* Holding none stands for the loop that keeps each window inside the source. */
    CAREFULLY = 0,
    SMALL_SOURCE_BYTES = 128
};

static bool open_windows(kf_shuffle *restrict shuffle, const int32_t *sources, int most)
{
    int32_t left[VEC_BYTES];
    memcpy(left, sources, sizeof left);
    for (shuffle->windows = 0;; shuffle->windows++) {
        int32_t lowest = KF_NOWHERE;
        for (int i = 0; i < VEC_BYTES; i++)
            lowest = left[i] < lowest ? left[i] : lowest;
        if (lowest == KF_NOWHERE || shuffle->windows == most)
            return lowest == KF_NOWHERE;
        uint8_t *indices = shuffle->indices[shuffle->windows];
        shuffle->offsets[shuffle->windows] = lowest;
        for (int i = 0; i < VEC_BYTES; i++) {
            const bool inside = left[i] < lowest + WINDOW_BYTES;
            indices[i] = inside ? (uint8_t)(left[i] - lowest) : KF_NO_BYTE;
            left[i] = inside ? KF_NOWHERE : left[i];
        }
    }
}

typedef struct held_shuffle {
    const kf_shuffle *all;
    kf_ends ends;
    int64_t offsets[HELD_WINDOWS]; /* from the first window */
    vec indices[HELD_WINDOWS], constants;
} held_shuffle;

KF_ALWAYS_INLINE vec pick_window(vec v, const held_shuffle *s, const char *window, vec indices, int held)
{
    if (held == CAREFULLY) {
        const vec part = vec_load_part(window, kf_min(s->ends.source_end - window, WINDOW_BYTES));
        return vec_pick(v, vec_load_window((const char *)&part), indices);
    }
    if (s->ends.from_ahead)
        prefetch(window, s->ends.from_ahead);
    return vec_pick(v, vec_load_window(window), indices);
}

KF_ALWAYS_INLINE vec shuffle_step(const held_shuffle *s, const char *to, const char *window, int held)
{
    if (s->ends.to_ahead)
        prefetch(to, s->ends.to_ahead);
    vec v = s->constants;
    for (int k = 0; k < held; k++)
        v = pick_window(v, s, window + (k ? s->offsets[k] : 0), s->indices[k], held);
    for (int k = held; (held == HELD_WINDOWS || held == CAREFULLY) && k < s->all->windows; k++)
        v = pick_window(v, s, window + (s->all->offsets[k] - s->all->offsets[0]),
                        vec_load(s->all->indices[k]), held);
    return v;
}

/* Steps that fill a vector. The first and the last overlap their neighbours, so the others can be aligned. */
KF_ALWAYS_INLINE void shuffle_full_row(const held_shuffle *s, char *to, const char *from, kf_loop loop,
                                       int held)
{
    const int shift = __builtin_ctzll(loop.to);
    const int64_t turns = VEC_BYTES >> shift,
                  skipped = (bytes_to_boundary(to + loop.to, VEC_BYTES) >> shift) + 1;
    char *last = to + loop.count * loop.to - VEC_BYTES;
    vec_store(to, shuffle_step(s, to, from, held));
    int64_t offset = skipped * loop.from;
    for (char *at = to + skipped * loop.to; at < last; at += VEC_BYTES, offset += turns * loop.from)
        vec_store(at, shuffle_step(s, at, from + offset, held));
    vec_store(last, shuffle_step(s, last, from + (loop.count - turns) * loop.from, held));
}

/* Without gaps, a whole vector may spill into the part of the row that later steps write. */
KF_ALWAYS_INLINE void shuffle_ragged_row(const held_shuffle *s, char *to, const char *from, kf_loop loop,
                                         int held)
{
    const uint64_t stored = s->all->stored;
    const int64_t turns = s->all->turns, last = (loop.count - turns) * loop.to;
    const int64_t last_whole = s->all->has_gaps ? -1 : loop.count * loop.to - VEC_BYTES;
    int64_t at = 0, offset = 0;
    for (; at <= last_whole; at += turns * loop.to, offset += turns * loop.from)
        vec_store(to + at, shuffle_step(s, to + at, from + offset, held));
    for (; at < last; at += turns * loop.to, offset += turns * loop.from)
        vec_store_bytes(to + at, stored, shuffle_step(s, to + at, from + offset, held));
    vec_store_bytes(to + last, stored,
                    shuffle_step(s, to + last, from + (loop.count - turns) * loop.from, held));
}

KF_ALWAYS_INLINE void shuffle_rows(const kf_move *move, int held)
{
    const kf_move m = *move;
    const kf_shuffle *all = &m.pattern->shuffle;
    held_shuffle s;
    s.all = all;
    s.ends = m.ends;
    s.constants = vec_load(all->constants);
    for (int k = 0; k < held; k++) {
        s.offsets[k] = all->offsets[k] - all->offsets[0];
        s.indices[k] = vec_load(all->indices[k]);
    }
    const char *from = m.ends.from + all->offsets[0];
    if (!all->has_gaps && all->turns * m.inner.to == VEC_BYTES) {
        for (int64_t row = 0; row < m.outer.count; row++)
            shuffle_full_row(&s, m.ends.to + row * m.outer.to, from + row * m.outer.from, m.inner, held);
    } else {
        for (int64_t row = 0; row < m.outer.count; row++)
            shuffle_ragged_row(&s, m.ends.to + row * m.outer.to, from + row * m.outer.from, m.inner, held);
    }
}

__attribute__((noinline)) static void shuffle_freely(const kf_move *move)
{
    const int windows = move->pattern->shuffle.windows;
    if (windows == 1)
        shuffle_rows(move, 1);
    else if (windows == 2)
        shuffle_rows(move, 2);
    else if (windows == 3)
        shuffle_rows(move, 3);
    else
        shuffle_rows(move, HELD_WINDOWS);
}

/* The turns at the high end of a loop without which a move reads excess bytes less far. */
static int64_t turns_within(kf_loop loop, int64_t excess)
{
    return loop.from ? kf_min(kf_divide_up(excess, kf_abs(loop.from)), loop.count) : loop.count;
}

/* Only the few steps nearest the end of the source have windows that could pass it. They are cut off along
   whichever loop makes that the smaller part. */
__attribute__((noinline)) static void shuffle_near_end(const kf_move *move, int64_t excess)
{
    const int64_t step = move->pattern->shuffle.turns;
    const int64_t rows = turns_within(move->outer, excess);
    int64_t turns = kf_max(turns_within(move->inner, excess), step);
    if (move->inner.count - turns < step)
        turns = move->inner.count;
    const bool cuts_rows = turns * move->outer.count < rows * move->inner.count;
    kf_move near = *move, far = *move;
    kf_loop *near_loop = cuts_rows ? &near.inner : &near.outer,
            *far_loop = cuts_rows ? &far.inner : &far.outer;
    near_loop->count = cuts_rows ? turns : rows;
    far_loop->count -= near_loop->count;
    kf_ends *second = near_loop->from > 0 ? &near.ends : &far.ends;
    const int64_t before = near_loop->from > 0 ? far_loop->count : near_loop->count;
    if (far_loop->count) {
        second->to += before * near_loop->to;
        second->from += before * near_loop->from;
        shuffle_freely(&far);
    }
    shuffle_rows(&near, CAREFULLY);
}

/* All of a small source is near its end, however often it is repeated. A copy can be padded. */
__attribute__((noinline)) static void shuffle_small_source(const kf_move *move, int64_t first_window)
{
    /* With room before it too, for where the move starts from. */
    char padded[3 * SMALL_SOURCE_BYTES] = {0};
    const char *first = move->ends.from + first_window;
    memcpy(padded + SMALL_SOURCE_BYTES, first, move->ends.source_end - first);
    kf_move copied = *move;
    copied.ends.from = padded + SMALL_SOURCE_BYTES - first_window;
    shuffle_freely(&copied);
}

static void shuffle_whole_steps(const kf_move *move)
{
    const kf_shuffle *s = &move->pattern->shuffle;
    const int64_t outer = (move->outer.count - 1) * move->outer.from,
                  inner = (move->inner.count - s->turns) * move->inner.from;
    const int64_t first_window = kf_min(outer, 0) + kf_min(inner, 0) + s->offsets[0];
    const int64_t last_window = kf_max(outer, 0) + kf_max(inner, 0) + s->offsets[s->windows - 1];
    const int64_t room = move->ends.source_end - move->ends.from;
    if (last_window + WINDOW_BYTES <= room)
        shuffle_freely(move);
    else if (room - first_window <= SMALL_SOURCE_BYTES)
        shuffle_small_source(move, first_window);
    else
        shuffle_near_end(move, last_window + WINDOW_BYTES - room);
}

/* Rows of less than one step get a shorter step, whose windows start at the first byte that it needs. */
__attribute__((noinline)) static void shuffle_short_rows(const kf_move *move)
{
    const kf_shuffle *whole = &move->pattern->shuffle;
    const uint8_t bytes = (uint8_t)(move->inner.count * move->inner.to);
    kf_pattern pattern;
    kf_shuffle *part = &pattern.shuffle;
    part->turns = move->inner.count;
    part->stored = whole->stored & kf_low_bits(bytes);
    part->has_gaps = whole->has_gaps;
    part->windows = 0;
    memcpy(part->constants, whole->constants, sizeof part->constants);
    for (int k = 0; k < whole->windows; k++) {
        uint8_t *indices = part->indices[part->windows], lowest = KF_NO_BYTE;
        for (uint8_t i = 0; i < VEC_BYTES; i++) {
            indices[i] = whole->indices[k][i] | (i < bytes ? 0 : KF_NO_BYTE);
            lowest = indices[i] < lowest ? indices[i] : lowest;
        }
        for (int i = 0; i < VEC_BYTES; i++)
            indices[i] = indices[i] < KF_NO_BYTE ? indices[i] - lowest : KF_NO_BYTE;
        part->offsets[part->windows] = whole->offsets[k] + lowest;
        part->windows += lowest != KF_NO_BYTE;
    }
    kf_move shorter = *move;
    shorter.pattern = &pattern;
    shuffle_whole_steps(&shorter);
}

#if WINDOW_BYTES == 64
KF_ALWAYS_INLINE void map_each_row(kf_mapped_rows r, int64_t first, const kf_row_map *maps,
                                   const uint8_t *slots, bool is_narrow)
{
    for (int64_t i = 0; i < r.loop.count; i++) {
        const kf_row_map *map = &maps[slots[i]];
        char *to = r.to + (first + i) * r.loop.to;
        const char *from = r.from + (first + i) * r.loop.from;
        if (is_narrow)
            vec_map16(to, from, r.from_bytes, map);
        else
            vec_store_row(to, map->stored,
                          vec_pick(vec_load(map->constants), vec_load_part(from, r.from_bytes),
                                   vec_load(map->indices)));
    }
}

static void map_rows(const kf_mapped_rows *rows, int64_t first, const kf_row_map *maps, const uint8_t *slots)
{
    if (rows->to_bytes <= 16 && rows->from_bytes <= 16)
        map_each_row(*rows, first, maps, slots, true);
    else
        map_each_row(*rows, first, maps, slots, false);
}
#endif

static void move_shuffle(const kf_move *move)
{
    if (move->inner.count < move->pattern->shuffle.turns)
        shuffle_short_rows(move);
    else
        shuffle_whole_steps(move);
}

#endif
#endif
