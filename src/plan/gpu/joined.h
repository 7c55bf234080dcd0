/* Joins the rows of a select where only its condition keeps them apart. */
#ifndef KERF_PLAN_GPU_JOINED_H
#define KERF_PLAN_GPU_JOINED_H

#include "plan/gpu/parts.h"

/* How many axes should become one row. */
int kf_joinable_axes(const kf_select_plan *plan);

void kf_join_rows(kf_select_plan *joined, const kf_select_plan *plan, int axes);

/* For a select that was encoded from the joined plan, and whose condition has slots of its own. Encodes those
   again, over the plan's own rows. */
void kf_encode_joined(kf_launch *launch, kf_gpu_select *select, const kf_select_plan *plan,
                      const kf_select_plan *joined, const kf_slots *slots, const kf_traversal *groups);

#endif
