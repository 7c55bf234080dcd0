/* What the GPU planner tells the kernels that work by tiles. A tile of a tensor lies in shared memory as it
   does in the tensor, in runs of aligned chunks of 16 bytes. Distances count bits if its width is 0. */
#ifndef KERF_PLAN_GPU_TILE_PARAMETERS_H
#define KERF_PLAN_GPU_TILE_PARAMETERS_H

#include "plan/gpu/parameters.h"

enum {
    KF_STEP_BATCH = 8, /* a line has a multiple of this many steps */
    KF_MAX_STAGED = 8
};

/* Within a tile, n / value is the high half of 2 n multiplier. */
typedef struct kf_gpu_extent {
    uint32_t value, multiplier;
} kf_gpu_extent;

/* An axis along which runs follow each other. */
typedef struct kf_gpu_run_axis {
    kf_gpu_extent extent;
    uint32_t global, shared; /* strides */
} kf_gpu_run_axis;

/* Numbers the chunks of a tile, run by run. */
typedef struct kf_gpu_chunks {
    uint32_t count;
    uint32_t place; /* of the first, in shared memory */
    kf_gpu_extent in_run;
    kf_gpu_run_axis slowest;
    kf_link others; /* the fastest first */
    uint32_t other_count;
    uint64_t reach; /* the bytes from the corner to the end of the last chunk, at most */
} kf_gpu_chunks;

/* A thread takes a line of the tile, which is the same few steps from wherever it starts. */
typedef struct kf_gpu_lines {
    kf_gpu_space starts;
    uint32_t step_count;
} kf_gpu_lines;

/* Where one operand's elements of the lines are in shared memory, less the place of the tile's corner in its
   sector. */
typedef struct kf_gpu_line_map {
    kf_gpu_operand start;
    int32_t steps[KF_GROUP];
} kf_gpu_line_map;

/* A tensor or a constant. */
typedef struct kf_gpu_staged {
    kf_gpu_operand corner; /* over the tiles: the tile's lowest address */
    kf_gpu_chunks chunks;
    kf_gpu_line_map map;
} kf_gpu_staged;

/* The output's runs are parts of rows. Tiles may overlap along those, so that each can start and stop writing
   at an aligned address. */
typedef struct kf_gpu_bounds {
    kf_gpu_operand left; /* over the tiles: the bytes from the start of a run to the end of its row */
    int64_t row_bytes;
    int32_t run_bytes, advance_bytes;
    uint32_t cut_mask; /* the alignment, less 1 */
    /* Over the tiles, for each of the runs' axes: how many indices are left along it. */
    kf_link other_rooms;
    kf_gpu_operand slowest_room;
} kf_gpu_bounds;

/* The operands of a select, as many as its kernel reads. LEFT is a mask too. */
enum { KF_TILE_OUT, KF_TILE_TRUE, KF_TILE_FALSE, KF_TILE_LEFT, KF_TILE_RIGHT, KF_TILE_OPERANDS };

/* The staged operands follow. Two that are the same tensor share its chunks, which only the first fetches. */
typedef struct kf_gpu_tiles {
    kf_gpu_space tiles;
    kf_gpu_bounds bounds;
    kf_gpu_lines lines;
    kf_element
        constants[KF_TILE_OPERANDS]; /* for those that are no tensors; shared memory starts with them */
    kf_term term;                    /* a mask, or a comparison with no relation but EQ, LT and LE */
    bool marks;                      /* both branches are constants, of one byte */
} kf_gpu_tiles;

typedef struct kf_gpu_part {
    kf_gpu_lines lines;
    kf_gpu_staged source;
    kf_gpu_line_map out;
} kf_gpu_part;

/* Each tile has all of the axis along which the parts are joined. */
typedef struct kf_gpu_concat {
    kf_gpu_space tiles;
    kf_gpu_bounds bounds;
    kf_gpu_staged out; /* with no map */
    uint32_t part_count;
    kf_gpu_part parts[KF_MAX_STAGED - 1];
} kf_gpu_concat;

#endif
