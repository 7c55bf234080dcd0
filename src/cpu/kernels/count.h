/* Counts set bits. Each level has its own copy for the sake of its bit instructions. */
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

/* As many bits as one load always holds, wherever they start. */
enum { LOADED_BITS = KF_WORD_BITS - 7 };

static void tally(const kf_tally_plan *plan, int64_t first, int64_t last)
{
    const kf_tally_plan p = *plan;
    int64_t i = first;
    /* A word's worth of results before the end, a load cannot pass it. */
    for (; p.length <= LOADED_BITS && i < last - KF_WORD_BITS; i++) {
        const uint64_t bit = (uint64_t)(i * p.length);
        const uint64_t word = kf_load_unsigned((const char *)p.bits + bit / 8, 8) >> (bit % 8);
        kf_store_tally(&p, i, __builtin_popcountll(word & kf_low_bits(p.length)));
    }
    for (; i < last; i++)
        kf_store_tally(&p, i, count_bits(p.bits, i * p.length, (i + 1) * p.length));
}

#endif
