/* Shares a tile's elements out among threads. Each takes lines: up to 32 elements, which are the same steps
   from wherever the line starts, along any of the axes. */
#ifndef KERF_PLAN_GPU_TILE_LINES_H
#define KERF_PLAN_GPU_TILE_LINES_H

#include "plan/gpu/staging.h"

typedef struct kf_lines {
    kf_traversal starts, steps;
    /* Where the steps do not divide an axis, the last stops here, and overlaps the one before it. */
    int64_t last_steps[KERF_MAX_RANK];
    int64_t line_count, step_count;
} kf_lines;

/* A box of a tile, and the tensors that its lines read and write. */
typedef struct kf_line_work {
    int rank, count;
    int64_t extents[KERF_MAX_RANK];
    const kf_staging *stagings[KF_MAX_STAGED];
} kf_line_work;

/* Chooses the lines that should take least time, above all in conflicts over the banks of shared memory. */
void kf_choose_lines(kf_lines *lines, const kf_line_work *work);

/* The last is repeated if there are fewer than 32. */
void kf_list_steps(int32_t steps[KF_GROUP], const kf_lines *lines, const int64_t *strides);

#endif
