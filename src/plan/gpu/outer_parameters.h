/* What the GPU planner tells the kernel that compares a row with a column, into bytes. */
#ifndef KERF_PLAN_GPU_OUTER_PARAMETERS_H
#define KERF_PLAN_GPU_OUTER_PARAMETERS_H

#include "plan/gpu/parameters.h"

/* A lane holds one output vector's worth of the row, and walks down the column. Where the output's rows are
   ragged, the vectors run on from one into the next, and a step is as many rows as restore their alignment.
 */
typedef struct kf_gpu_outer {
    kf_gpu_space vectors;
    kf_gpu_operand out;
    kf_gpu_operand row, column;  /* where both indices are 0 */
    kf_gpu_operand across, down; /* the indices, which may run on past the end of the row */
    int64_t row_step, column_step, walk_out, walk_column;
    int32_t length, height; /* of the row and of the column */
    kf_near_divider by_length;
    int32_t walk, pitch; /* the steps, and the rows in each */
    uint32_t lead_mask;
    kf_element if_true, if_false;
    kf_term term;
    bool row_is_left;
} kf_gpu_outer;

#endif
