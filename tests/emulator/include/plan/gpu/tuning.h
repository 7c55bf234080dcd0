/* The planner's thresholds, lowered so that the small cases that can be emulated are walked and tiled too. */
#include_next "plan/gpu/tuning.h"

#define KF_BUSY_WARPS 4
#define KF_WALKING_WARPS 1
#define KF_LARGE_ELEMENTS 512
