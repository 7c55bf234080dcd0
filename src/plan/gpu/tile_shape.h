/* Chooses the box of a select that one block takes. */
#ifndef KERF_PLAN_GPU_TILE_SHAPE_H
#define KERF_PLAN_GPU_TILE_SHAPE_H

#include "plan/gpu/staging.h"

typedef struct kf_tiling {
    const kf_layout *layout;
    int whole_axes; /* the first, which every tile must cover */
    bool may_overlap;
    kf_tile tile;
    int count;
    kf_staging stagings[KF_MAX_STAGED]; /* of the tensors, the output first */
    int64_t shared_bytes;
    int64_t cut_bytes; /* the alignment at which tiles meet in the output */
} kf_tiling;

/* For a tiling whose stagings are begun. Finds a tile in which the tensors have long runs, and places them.
   Returns false if it does not fit. */
bool kf_shape_tile(kf_tiling *t, const kf_gpu *gpu);

/* Those along which tiles cut some tensor's runs. */
static inline kf_axes kf_open_axes(const kf_tiling *t)
{
    kf_axes open = 0;
    for (const kf_staging *s = t->stagings; s < t->stagings + t->count; s++)
        open |= s->open_axis == KF_NO_AXIS ? 0 : 1U << s->open_axis;
    return open;
}

/* The last axis of the output's runs. */
static inline int kf_cut_axis(const kf_tiling *t)
{
    return t->stagings[0].axes[t->stagings[0].run_count - 1];
}

static inline int64_t kf_tiles_along(const kf_tiling *t, int axis)
{
    return kf_divide_up(t->layout->extents[axis] - t->tile.extents[axis], t->tile.advances[axis]) + 1;
}

#endif
