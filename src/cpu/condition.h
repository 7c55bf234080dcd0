/* Evaluates a plan's terms over a tile, to one bit for each element. */
#ifndef KERF_CPU_CONDITION_H
#define KERF_CPU_CONDITION_H

#include "cpu/feed.h"

/* A thread's memory for one tile. */
typedef struct kf_workspace {
    kf_tile tile;
    kf_tile_buffer buffers[2]; /* in the end, for if_true and if_false */
    uint64_t result[KF_TILE_WORDS], chosen[KF_TILE_WORDS], term[KF_TILE_WORDS], spare[KF_TILE_WORDS];
} kf_workspace;

/* A term, ready to evaluate. */
typedef struct kf_test {
    const kf_term *term;
    /* The tile's frame, less whichever side of it the term is constant over. */
    kf_frame frame;
    kf_feed a, b;
    int a_buffer;   /* the one in which a branch may find a again */
    unsigned table; /* for a term that compares truths: bit 2a + b is its answer for a and b */
} kf_test;

typedef struct kf_tests {
    int count;
    kf_axes varying; /* the result is the same along the other axes */
    kf_test tests[KF_MAX_PLAN_TERMS];
} kf_tests;

void kf_plan_tests(kf_tests *tests, const kf_select_plan *plan, const kf_walk *walk);

/* The words of a result that is known to be the same throughout its tile. */
extern const uint64_t kf_no_bits[KF_TILE_WORDS];

/* The words are those, or lie in the workspace. */
void kf_evaluate(kf_bit_rows *result, const kf_tests *tests, const kf_walk *walk, kf_workspace *space);

#endif
