/* Cuts a copy into tiles, and lays one out in shared memory: the source's chunks, then their image. */
#ifndef KERF_PLAN_GPU_TILING_H
#define KERF_PLAN_GPU_TILING_H

#include "plan/gpu/tile_shape.h"

/* The source: from its lowest address in the first tile, and in shared memory as it lies and as an
   image. */
typedef struct kf_staging {
    kf_operand corner, raw, image;
    kf_axes run_axes; /* along which it is fetched in one piece, small gaps and all */
    int64_t chunks_in_run;
} kf_staging;

typedef struct kf_tiled_copy {
    const kf_layout *layout;
    kf_tile_shape tile;
    kf_traversal tiles;
    int64_t shared_bytes;
    kf_staging staging;
    /* Both have a fence for each axis that the tiles do not divide, after the layout's own operands: the
       index less the extent. inner is the first tile, with the image for the source and the row's axes
       joined. */
    kf_layout fenced, inner;
} kf_tiled_copy;

/* For a tiling whose layout is set and whose tile is begun. Returns false if the tile does not fit. */
bool kf_fit_tiles(kf_tiled_copy *tiling, int64_t volume);

/* The tiles must have been encoded. */
void kf_encode_stage(kf_launch *launch, kf_gpu_stage *stage, const kf_tiled_copy *tiling);

/* Encodes a sweep between a box's first two operands, in which neighbouring lanes take neighbouring points of
   axis 0 where they can. A point of axis 0 stands for scale elements. Gives the traversal of its lines, whose
   row is the axis that it goes along. */
void kf_encode_sweep(kf_launch *launch, kf_gpu_sweep *sweep, kf_traversal *lines, const kf_layout *box,
                     int64_t scale);

#endif
