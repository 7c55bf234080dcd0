/* Fills in what the kernels that work by tiles have in common. */
#ifndef KERF_PLAN_GPU_TILE_ENCODER_H
#define KERF_PLAN_GPU_TILE_ENCODER_H

#include "plan/gpu/tile_lines.h"
#include "plan/gpu/tile_shape.h"

typedef struct kf_tile_encoder {
    kf_launch *launch;
    const kf_tiling *tiling;
    kf_traversal tiles;
    kf_lines lines; /* the latest */
} kf_tile_encoder;

/* Sets the launch's grid too. The encoder has its launch and its tiling. */
void kf_encode_tiles(kf_tile_encoder *e, kf_gpu_space *tiles, kf_gpu_bounds *bounds);

void kf_encode_lines(kf_tile_encoder *e, kf_gpu_lines *lines, const kf_line_work *work);

/* These two are for the latest lines. The second returns false as kf_encode_chunks does. */
void kf_encode_map(const kf_tile_encoder *e, kf_gpu_line_map *map, const kf_operand *elements);
bool kf_encode_staged(const kf_tile_encoder *e, kf_gpu_staged *staged, const kf_staging *s);

#endif
