/* The ways in which a select can go. */
#ifndef KERF_PLAN_GPU_SELECT_H
#define KERF_PLAN_GPU_SELECT_H

#include "plan/gpu/parts.h"

/* Each returns false, with the launch spoilt, if the plan is not of its kind. */
bool kf_gpu_schedule_outer(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);
bool kf_gpu_schedule_box(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);
bool kf_gpu_schedule_bit_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);
bool kf_gpu_schedule_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);
bool kf_gpu_schedule_mirrored_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);
bool kf_gpu_schedule_joined(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);
bool kf_gpu_schedule_columns(kf_launch *launch, const kf_select_plan *plan);

/* Takes any plan. */
void kf_gpu_schedule_rows(kf_launch *launch, const kf_select_plan *plan, bool large, const kf_gpu *gpu);

#endif
