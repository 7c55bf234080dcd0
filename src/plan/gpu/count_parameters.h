/* What the GPU planner tells the count engine's kernels. */
#ifndef KERF_PLAN_GPU_COUNT_PARAMETERS_H
#define KERF_PLAN_GPU_COUNT_PARAMETERS_H

#include "plan/gpu/parameters.h"

enum {
    KF_SHORT_RUNS = 8, /* results that a thread tallies if each lies within a word */
    KF_MOST_ROUNDS = 8 /* words that a thread compacts */
};

/* A kf_truths, as words of 32. */
typedef struct kf_gpu_truths {
    uint64_t first; /* an address */
    int64_t whole_words;
    uint32_t flip;
    uint8_t spare_bytes; /* after the whole words */
    uint8_t width;
} kf_gpu_truths;

/* Teams of lanes each count one piece of a unit's rows. Several pieces add to results that are already set.
 */
typedef struct kf_gpu_teams {
    int64_t units, length;
    int64_t pieces, piece_length;
    kf_far_divider by_units;
    uint8_t shift;
} kf_gpu_teams;

/* A unit is one result, or 32 columns where those are too many to comb. */
typedef struct kf_gpu_tally {
    kf_gpu_truths truths;
    kf_gpu_teams teams;
    void *out;
    int64_t columns;
    kf_far_divider by_row; /* the units at one outer index */
    uint32_t comb;
    uint32_t busy_threads; /* in a block of the kernel for short runs */
    uint8_t reduction;     /* kf_reduction */
} kf_gpu_tally;

enum { KF_SHORT_ROW_STRETCH = 4096 }; /* bytes of short rows that one warp tallies */

/* Tallies a comparison of rows with a steady value. Along rows, a crew of lanes reads a stretch, gaps and
   all; a unit is one result, and what its teams share out are the places in its crews. Down columns, a unit
   is a stretch of one sector, and the step of row is to the next row. So it is for short rows, of which a
   warp takes one piece. */
typedef struct kf_gpu_direct_tally {
    kf_gpu_teams teams;
    kf_gpu_space stretches;
    kf_gpu_operand row, other, column, result;
    kf_term term;
    int64_t length;
    int32_t stretch;
    uint32_t step;  /* a comb picks one element in so many */
    uint32_t drift; /* of its teeth, from one of a lane's vectors to the next; or in short rows, its reach */
    uint32_t comb, flip;
    kf_far_divider by_step;
    uint8_t crew_shift;
    uint8_t reduction; /* kf_reduction */
    bool row_is_left;
} kf_gpu_direct_tally;

/* The index along an axis is an element's number divided by the volume of the axes inside, modulo the extent.
 */
typedef struct kf_gpu_index {
    kf_far_divider by_volume, by_extent;
    uint64_t extent;
} kf_gpu_index;

typedef struct kf_gpu_compact {
    kf_gpu_truths truths;
    kf_gpu_space elements; /* for indices, only count and wide are set */
    kf_gpu_operand source; /* its width is 0 for indices */
    uint64_t *posts;       /* one for each block but the last, which start as 0 */
    int64_t *total;
    void *out;
    int64_t capacity;
    kf_link indices; /* a kf_gpu_index for each column */
    int32_t stride;  /* of a source that is one row */
    bool is_one_row;
    uint8_t rank;        /* the columns of indices */
    uint8_t stored_rows; /* of indices, by a warp at once */
    uint8_t rounds;      /* words for each thread */
} kf_gpu_compact;

#endif
