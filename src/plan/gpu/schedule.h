/* Turns plans into launches. */
#ifndef KERF_PLAN_GPU_SCHEDULE_H
#define KERF_PLAN_GPU_SCHEDULE_H

#include "plan/count.h"
#include "plan/gpu/launch.h"
#include "plan/window.h"

void kf_gpu_schedule_select(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);

void kf_gpu_schedule_exchange(kf_launch *launch, const kf_layout *layout);

/* Plans and schedules a copy of the output's own mirror image. Returns false if exchanges are better. */
bool kf_gpu_schedule_mirror(kf_launch *launch, kf_select_plan *plan, const kf_select_request *request,
                            const kf_gpu *gpu);

/* Takes a whole list, and gives its layout, if it is a large concatenation of short rows. Otherwise returns
   false, with the launch spoilt. */
bool kf_gpu_schedule_concat(kf_launch *launch, kf_layout *layout, const kf_window_request *requests,
                            int count, const kf_gpu *gpu);

/* Adds a window to the launch's list, which kf_launch_begin empties. Returns false, and adds nothing, if
   there is no room beside the others. */
bool kf_gpu_schedule_window(kf_launch *launch, const kf_window_plan *plan, const kf_gpu *gpu);

/* Ends a list that is not empty, by sharing out the grid among its windows. */
void kf_gpu_deal_windows(kf_launch *launch);

/* Each returns true if the launch adds to its results, which must then start as those of no elements. */
bool kf_gpu_schedule_tally(kf_launch *launch, const kf_tally_plan *plan);
bool kf_gpu_schedule_direct_tally(kf_launch *launch, const kf_direct_tally_plan *plan);

/* The scratch memory must start as zeros. */
size_t kf_gpu_compact_scratch(const kf_compact_plan *plan);
void kf_gpu_schedule_compact(kf_launch *launch, const kf_compact_plan *plan);

#endif
