/* Lays one operand's part of a tile out in shared memory, as it lies in its tensor. */
#ifndef KERF_PLAN_GPU_STAGING_H
#define KERF_PLAN_GPU_STAGING_H

#include "plan/gpu/rows.h"
#include "plan/gpu/tile_parameters.h"

/* A box of a layout. The next one along an axis lies an advance further on. */
typedef struct kf_tile {
    int64_t extents[KERF_MAX_RANK], advances[KERF_MAX_RANK];
} kf_tile;

/* Distances count bytes, or bits in a tensor of bits. */
typedef struct kf_staging {
    const kf_operand *operand;
    bool is_output;
    int64_t extents[KERF_MAX_RANK]; /* the layout's, unless the tensor is one part of a concatenation */
    int count, axes[KERF_MAX_RANK]; /* as from kf_axes_by_stride */

    /* Along the first run_count of those axes the tile moves in one piece: an input's with small gaps and
     * all.
     */
    int run_count;
    int64_t run, runs, chunks_in_run;
    int open_axis;                  /* that would lengthen the run, or KF_NO_AXIS */
    int64_t lowest;                 /* the offset in the first tile of its lowest element */
    int64_t place;                  /* in shared memory */
    int64_t strides[KERF_MAX_RANK]; /* there, and all positive */
} kf_staging;

static inline int64_t kf_staged_extent(const kf_staging *s, const kf_tile *tile, int axis)
{
    return kf_min(tile->extents[axis], s->extents[axis]);
}

/* Returns false if the tensor's elements are not aligned, or the output's are not adjacent. */
bool kf_begin_staging(kf_staging *s, const kf_layout *layout, const kf_operand *tensor, bool is_output);

/* Sets only what describes the runs. */
void kf_find_runs(kf_staging *s, const kf_tile *tile);

/* Places the tile from a byte of shared memory on. Returns the byte after it. */
int64_t kf_place_staging(kf_staging *s, const kf_tile *tile, int64_t first_byte);

/* Where each of the tile's elements is in shared memory. */
kf_operand kf_staged_elements(const kf_staging *s, const kf_tile *tile);

/* Lists the axes along which the tile's runs follow each other, the fastest first. Returns how many. */
int kf_axes_of_runs(int *axes, const kf_staging *s, const kf_tile *tile);

/* Encodes the corner and the chunks. Returns false if runs lie too far apart. */
bool kf_encode_chunks(kf_launch *launch, kf_gpu_staged *staged, const kf_staging *s, const kf_tile *tile,
                      const kf_traversal *tiles);

#endif
