/* Short cuts for a select by rows that stores a constant in place. */
#ifndef KERF_PLAN_GPU_FILL_H
#define KERF_PLAN_GPU_FILL_H

#include "plan/gpu/parts.h"

/* As kf_gpu_select has it. */
uint32_t kf_sector_starts(const kf_gpu_rows *rows, const kf_select_plan *plan);

/* Adds blocks for the sectors that the condition cuts, if that pays. Returns whether it did. */
bool kf_add_cuts(kf_launch *launch, kf_gpu_select *select, const kf_select_plan *plan,
                 const kf_traversal *groups);

#endif
