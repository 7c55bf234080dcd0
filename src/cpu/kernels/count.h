/* Counts truths. Each level has its own copy for the sake of its bit instructions. */
#ifndef KERF_CPU_KERNELS_COUNT_H
#define KERF_CPU_KERNELS_COUNT_H

#include "cpu/kernels/bits.h"

enum {
    LOADED_BITS = KF_WORD_BITS - 7,    /* as many as one load always holds, wherever they start */
    COMBED_BITS = 4 * LOADED_BITS,     /* a longer row is counted faster in whole words */
    STRIP_COLUMNS = 8 * KF_LINE_BYTES, /* a cache line of each row */
    /* From this many bits for each outer index, narrow rows are added up several to a word. */
    FOLDED_BITS = 512,
    TRUTH_LEAD_BYTES = 2 << 10
};

/* The set bits in [first, last), which is not empty. */
static inline int64_t count_bits(const uint64_t *words, int64_t first, int64_t last)
{
    const uint64_t head = (uint64_t)first / KF_WORD_BITS, tail = (uint64_t)(last - 1) / KF_WORD_BITS;
    int64_t count = __builtin_popcountll(words[tail] << ((uint64_t)-last % KF_WORD_BITS));
    for (uint64_t i = head; i < tail; i++)
        count += __builtin_popcountll(words[i]);
    return count - __builtin_popcountll(words[head] & ~(UINT64_MAX << ((uint64_t)first % KF_WORD_BITS)));
}

/* A bit for each of up to 64 bytes, set unless it is zero. */
KF_ALWAYS_INLINE uint64_t word_of_bytes(const char *from, int64_t count)
{
    const vec lowest = vec_splat(0x80, 1);
    uint64_t word = 0;
    prefetch(from, TRUTH_LEAD_BYTES);
    for (int64_t at = 0; at < count; at += VEC_BYTES) {
        const vec v = count - at >= VEC_BYTES ? vec_load(from + at) : vec_load_part(from + at, count - at);
        word |= vec_greater(v ^ lowest, lowest, 1) << at;
    }
    return word & kf_low_bits(count);
}

static void pack_truths(uint64_t *restrict words, const kf_truths *truths, int64_t first, int64_t last)
{
    const kf_truths t = *truths;
    const uint64_t flip = t.negated ? UINT64_MAX : 0;
    for (int64_t i = first; i < last; i++) {
        const int64_t at = i * KF_WORD_BITS;
        if (t.width == 0)
            words[i] = load_word(t.data, t.size, at) ^ flip;
        else if (at + KF_WORD_BITS <= t.size)
            words[i] = word_of_bytes(t.data + at, KF_WORD_BITS) ^ flip;
        else
            words[i] = word_of_bytes(t.data + at, t.size - at) ^ flip;
    }
}

/* The set bits, or non-zero bytes, among [first, last), which is not empty. */
KF_ALWAYS_INLINE int64_t count_run(const kf_truths *t, int64_t first, int64_t last)
{
    int64_t count = 0;
    if (t->width) {
        for (; last - first >= KF_WORD_BITS; first += KF_WORD_BITS)
            count += __builtin_popcountll(word_of_bytes(t->data + first, KF_WORD_BITS));
        return count + __builtin_popcountll(word_of_bytes(t->data + first, last - first));
    }
    const int64_t whole = kf_clamp((t->size >> 3) * KF_WORD_BITS, first, last);
    if (whole < last)
        count = __builtin_popcountll(load_word(t->data, t->size, whole) & kf_low_bits(last - whole));
    return first < whole ? count + count_bits((const uint64_t *)t->data, first, whole) : count;
}

/* Stores consecutive results, given how many bits are set in the part's rows. */
KF_ALWAYS_INLINE void store_results(const kf_tally_part *part, int64_t first, const int64_t *sums,
                                    int64_t count)
{
    const kf_tally_plan plan = part->plan;
    const int64_t rows = part->rows;
    for (int64_t i = 0; i < count; i++)
        kf_store_tally(&plan, first + i, plan.truths.negated ? rows - sums[i] : sums[i]);
}

KF_ALWAYS_INLINE int64_t first_truth(const kf_tally_part *part, int64_t outer)
{
    return (outer * part->plan.length + part->first_row) * part->plan.columns;
}

static void tally_rows(const kf_tally_part *part)
{
    const kf_tally_part p = *part;
    for (int64_t i = p.first; i < p.last; i++) {
        const int64_t sum = count_run(&p.plan.truths, first_truth(&p, i), first_truth(&p, i) + p.rows);
        store_results(&p, i, &sum, 1);
    }
}

/* Only the lowest LOADED_BITS are sure to be right. */
KF_ALWAYS_INLINE uint64_t bits_at(const kf_truths *t, int64_t bit)
{
    if (__builtin_expect((bit >> 3) + 8 > t->size, false))
        return load_word(t->data, t->size, bit);
    return kf_load_unsigned(t->data + (bit >> 3), 8) >> (bit & 7);
}

#if WINDOW_BYTES == 64
/* For at most LOADED_BITS at each outer index. Eight of those are a whole number of bytes, so the same
   shuffles keep bringing each of their results to a lane of its own. Returns the first outer index that it
   leaves. */
KF_ALWAYS_INLINE int64_t tally_short_rows(const kf_tally_part *part, int64_t columns)
{
    enum { LANES = 8, MOST_RESULTS = 32 * LANES };
    const kf_tally_part p = *part;
    const int64_t pitch = p.plan.length * columns, bit = first_truth(&p, p.first);
    const int64_t group = MOST_RESULTS / LANES / columns * LANES;
    const uint64_t teeth = kf_comb(columns) & kf_low_bits(p.rows * columns);
    vec_u64 starts[KF_COMBED_COLUMNS];
    vec indices[KF_COMBED_COLUMNS];
    for (int64_t k = 0; k < columns; k++) {
        for (int64_t lane = 0; lane < LANES; lane++)
            starts[k][lane] = (bit & 7) + (k * LANES + lane) / columns * pitch + (k * LANES + lane) % columns;
        indices[k] = (vec)((starts[k] >> 3) * 0x0101010101010101 + 0x0706050403020100);
    }
    const char *from = p.plan.truths.data + (bit >> 3), *end = p.plan.truths.data + p.plan.truths.size;
    int64_t first = p.first;
    for (; p.last - first >= group && end - from >= group / LANES * pitch + WINDOW_BYTES; first += group) {
        int64_t sums[MOST_RESULTS];
        for (int64_t i = 0; i < group * columns; from += pitch) {
            for (int64_t k = 0; k < columns; k++, i += LANES) {
                const vec_u64 words = (vec_u64)vec_pick((vec){0}, vec_load_window(from), indices[k]);
                vec_store(sums + i, (vec)(words >> (starts[k] & 7) & teeth));
            }
        }
        for (int64_t i = 0; i < group * columns; i++)
            sums[i] = __builtin_popcountll(sums[i]);
        store_results(&p, first * columns, sums, group * columns);
    }
    return first;
}
#endif

/* Counts each column by itself, in as many rows at a time as one load holds. */
static void comb_columns(const kf_tally_part *part)
{
    kf_tally_part p = *part;
#if WINDOW_BYTES == 64
    if (p.plan.length * p.plan.columns <= LOADED_BITS)
        p.first = p.plan.columns == 1 ? tally_short_rows(part, 1) : tally_short_rows(part, p.plan.columns);
#endif
    const int64_t columns = p.plan.columns, pitch = p.plan.length * columns;
    const int64_t step = LOADED_BITS / columns * columns, bits = p.rows * columns;
    const uint64_t comb = kf_comb(columns);
    for (int64_t outer = p.first; outer < p.last; outer += STRIP_COLUMNS / columns) {
        const int64_t count = kf_min(STRIP_COLUMNS / columns, p.last - outer) * columns;
        int64_t sums[STRIP_COLUMNS];
        memset(sums, 0, (size_t)count * sizeof *sums);
        for (int64_t at = 0; at < bits; at += step) {
            const uint64_t teeth = comb & kf_low_bits(kf_min(bits - at, step));
            for (int64_t column = 0; column < columns; column++) {
                int64_t bit = first_truth(&p, outer) + at + column;
                for (int64_t i = column; i < count; i += columns, bit += pitch)
                    sums[i] += __builtin_popcountll(bits_at(&p.plan.truths, bit) & teeth);
            }
        }
        store_results(&p, outer * columns, sums, count);
    }
}

/* Adds up each bit of some words, at most UINT8_MAX, which lie step bits apart. */
KF_ALWAYS_INLINE void add_words(int64_t *sums, bool are_first, const kf_truths *t, int64_t bit, int64_t step,
                                int64_t words)
{
    enum { VECTORS = KF_WORD_BITS / VEC_BYTES };
    vec counters[VECTORS] = {0};
    for (int64_t i = 0; i < words; i++, bit += step) {
        const uint64_t word = load_word(t->data, t->size, bit);
        for (int k = 0; k < VECTORS; k++)
            counters[k] = vec_blend(word >> k * VEC_BYTES, counters[k] + 1, counters[k], 1);
    }
    uint8_t counts[KF_WORD_BITS];
    memcpy(counts, counters, sizeof counts);
    for (int i = 0; i < KF_WORD_BITS; i++)
        sums[i] = (are_first ? 0 : sums[i]) + counts[i];
}

/* Adds up count columns in some rows, of which there is at least one. sums has room for whole words. */
KF_ALWAYS_INLINE void add_rows(int64_t *sums, int64_t count, const kf_truths *t, int64_t bit, int64_t step,
                               int64_t rows)
{
    for (int64_t row = 0; row < rows; row += UINT8_MAX)
        for (int64_t at = 0; at < count; at += KF_WORD_BITS)
            add_words(sums + at, row == 0, t, bit + row * step + at, step, kf_min(rows - row, UINT8_MAX));
}

/* Takes as many rows as a word holds for one longer row. */
static void fold_columns(const kf_tally_part *part)
{
    const kf_tally_part p = *part;
    const int64_t columns = p.plan.columns, step = KF_WORD_BITS / columns * columns;
    const int64_t words = p.rows * columns / step, rest = p.rows * columns % step;
    for (int64_t outer = p.first; outer < p.last; outer++) {
        const int64_t first = first_truth(&p, outer);
        int64_t sums[KF_WORD_BITS] = {0};
        add_rows(sums, step, &p.plan.truths, first, step, words);
        const uint64_t last = load_word(p.plan.truths.data, p.plan.truths.size, first + words * step);
        for (int64_t i = 0; i < rest; i++)
            sums[i] += (int64_t)(last >> i & 1);
        for (int64_t i = step - 1; i >= columns; i--)
            sums[i - columns] += sums[i];
        store_results(&p, outer * columns, sums, columns);
    }
}

static void tally_columns(const kf_tally_part *part)
{
    const kf_tally_part p = *part;
    const int64_t columns = p.plan.columns, words = kf_words_for(columns);
    int64_t outer = p.first / words, column = p.first % words * KF_WORD_BITS;
    int64_t sums[STRIP_COLUMNS] = {0};
    for (int64_t left = p.last - p.first; left > 0;) {
        const int64_t count = kf_min(kf_min(columns - column, left * KF_WORD_BITS), STRIP_COLUMNS);
        add_rows(sums, count, &p.plan.truths, first_truth(&p, outer) + column, columns, p.rows);
        store_results(&p, outer * columns + column, sums, count);
        left -= kf_words_for(count);
        column += count;
        if (column == columns) {
            column = 0;
            outer++;
        }
    }
}

static void tally(const kf_tally_part *part)
{
    const int64_t columns = part->plan.columns, bits = part->rows * columns;
    if (columns == 1 && (part->plan.truths.width || bits > COMBED_BITS))
        tally_rows(part);
    else if (columns <= KF_WORD_BITS / 2 && bits >= FOLDED_BITS)
        fold_columns(part);
    else if (columns <= KF_COMBED_COLUMNS)
        comb_columns(part);
    else
        tally_columns(part);
}

#endif
