/* Seeded random numbers. Any 64-bit number is a seed. */
#ifndef KERF_BENCH_DICE_H
#define KERF_BENCH_DICE_H

#include <stdbool.h>
#include <stdint.h>

#include "splitmix.h"

typedef uint64_t dice;

/* In [0, 1). */
static inline double dice_fraction(dice *d)
{
    return (double)(int64_t)(splitmix_next(d) >> 11) * 0x1p-53;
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
