/* The planner's thresholds, lowered so that the small cases that can be emulated are walked and tiled too. */
#include_next "plan/gpu/tuning.h"

#define KF_CUT_ROW_BYTES 128
#define KF_CUT_WALKS 2
#define KF_BUSY_WARPS 4
#define KF_WALKING_WARPS 1
#define KF_ROUND_BLOCKS 1
#define KF_FEWEST_RUNS 1
#define KF_LARGE_ELEMENTS 512
#define KF_BIT_TILE_ROW 32
#define KF_BIT_TILE_LEAST_AREA 64
#define KF_TALLY_PIECES 4
#define KF_TALLY_LANE_BITS 64
#define KF_TALLY_LANE_BYTES 32
#define KF_TALLY_THREADS 256
#define KF_FEWEST_LANE_ROWS 2
#define KF_COMPACT_BLOCKS 1
