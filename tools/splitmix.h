/* SplitMix64, the seeded generator behind the random cases and the benchmark's data. */
#ifndef KERF_TOOLS_SPLITMIX_H
#define KERF_TOOLS_SPLITMIX_H

#include <stdint.h>

/* Any 64-bit number is a state. */
static inline uint64_t splitmix_next(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

#endif
