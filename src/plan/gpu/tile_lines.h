/* Shares a tile's elements out among threads. Each takes lines: up to 32 elements, which are the same steps
   from wherever the line starts, along any of the axes. */
#ifndef KERF_PLAN_GPU_TILE_LINES_H
#define KERF_PLAN_GPU_TILE_LINES_H

#include "plan/gpu/staging.h"

typedef struct kf_lines {
    kf_traversal starts, steps;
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

/* The offsets of a traversal's first points, up to 32. The last is repeated if there are fewer. */
void kf_list_offsets(int32_t offsets[KF_WARP], const kf_traversal *traversal, const int64_t *strides);

static inline bool kf_is_steady(const kf_operand *operand, const kf_traversal *steps)
{
    bool steady = true;
    for (int k = 0; k < steps->depth; k++)
        steady &= operand->strides[steps->levels[k].axis] == 0;
    return steady;
}

#endif
