/* Chooses the box of a layout that one block takes, where rows are short or an operand is transposed. */
#ifndef KERF_PLAN_GPU_TILE_SHAPE_H
#define KERF_PLAN_GPU_TILE_SHAPE_H

#include "plan/gpu/launch.h"

typedef struct kf_tile_shape {
    int row_axes; /* the first axes join into the tile's rows; all but the last of them are whole */
    int stage_count;
    int staged[KF_MAX_STAGES]; /* the operands that must be rearranged for that */
    int64_t extents[KERF_MAX_RANK];
} kf_tile_shape;

/* Sets all but the extents. Returns false if tiles would not help. */
bool kf_choose_stages(kf_tile_shape *tile, const kf_layout *layout);

/* Sets the extents, for a tile of about volume elements in which every operand has long runs. */
void kf_grow_tile(kf_tile_shape *tile, const kf_layout *layout, int64_t volume);

/* Lists the axes along which an operand moves, by rising distance. Returns how many. */
int kf_axes_by_stride(int *axes, const kf_operand *operand, int rank);

#endif
