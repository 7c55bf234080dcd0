/* The seeded draws that cases are made from. */
#ifndef KERF_CONFORM_RANDOM_H
#define KERF_CONFORM_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

#include "splitmix.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PICK(source, array) ((array)[below(source, COUNT_OF(array))])

typedef struct random_source {
    uint64_t state;
} random_source;

static inline uint64_t random_bits(random_source *source)
{
    return splitmix_next(&source->state);
}

/* One of many independent sequences under a seed. */
static inline random_source random_stream(uint64_t seed, uint64_t stream)
{
    random_source source = {seed};
    source.state = random_bits(&source) ^ stream;
    source.state = random_bits(&source);
    return source;
}

/* In [low, high]. */
static inline int64_t between(random_source *source, int64_t low, int64_t high)
{
    return low + (int64_t)(random_bits(source) % (uint64_t)(high - low + 1));
}

/* In [0, count). */
static inline int below(random_source *source, int count)
{
    return (int)between(source, 0, count - 1);
}

static inline bool chance(random_source *source, int percent)
{
    return below(source, 100) < percent;
}

/* The numbers [0, count) in a random order. */
static inline void shuffled(random_source *source, int *order, int count)
{
    for (int i = 0; i < count; i++) {
        const int other = below(source, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
