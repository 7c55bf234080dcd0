/* The benchmark's data. A tensor repeats one block of random numbers, so that gigabytes are filled at the
   speed of a copy, and the host knows every element without downloading it. */
#ifndef KERF_BENCH_SOURCE_H
#define KERF_BENCH_SOURCE_H

#include "dice.h"
#include "machine.h"

typedef struct source {
    kerf_tensor tensor; /* row-major */
    char name[16];      /* empty unless a variable holds it */
    dice dice;
    int32_t *levels; /* the block: element i is levels[i % period] * unit */
    int64_t period;
    double unit;
} source;

/* Each of these draws the block. docs/benchmarks.md describes the patterns. */
bool source_random(source *s, double probability, double run);
bool source_integers(source *s, int64_t low, int64_t high);
bool source_padding(source *s);
bool source_causal(source *s);
bool source_banned(source *s, int64_t count);

/* Fills the tensor. With no pattern it gets normal floats, integers below 100, or even odds of true. */
bool source_upload(source *s, const machine *m);

int64_t source_bytes(const source *s);

void source_release(source *s);

/* An integer where number is one, so that any dtype takes it. */
kerf_value scalar_of(double number);

/* Stores number as one element, which for bits is a byte. */
bool encode_element(const machine *m, void *element, kerf_dtype dtype, double number);

#endif
