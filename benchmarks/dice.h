/* Seeded random numbers: SplitMix64, whose state is any 64-bit number. */
#ifndef KERF_BENCH_DICE_H
#define KERF_BENCH_DICE_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t dice;

static inline uint64_t dice_bits(dice *d)
{
    uint64_t z = *d += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* In [0, 1). */
static inline double dice_fraction(dice *d)
{
    return (double)(int64_t)(dice_bits(d) >> 11) * 0x1p-53;
}

/* In [low, high]. */
static inline int64_t dice_between(dice *d, int64_t low, int64_t high)
{
    return low + (int64_t)(dice_fraction(d) * (double)(high - low + 1));
}

static inline bool dice_chance(dice *d, double probability)
{
    return dice_fraction(d) < probability;
}

#endif
