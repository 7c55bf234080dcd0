#include "plan/gpu/tile_shape.h"

#include "core/geometry.h"
#include "plan/gpu/tuning.h"

enum {
    MOST_SHARED_BYTES = 48 << 10, /* that a block gets without asking */
    RESERVED_BYTES = 1 << 10      /* which the system takes for each block besides */
};

static void place_all(kf_tiling *t)
{
    t->shared_bytes = sizeof((kf_gpu_tiles *)0)->constants;
    for (int i = 0; i < t->count; i++)
        t->shared_bytes = kf_place_staging(&t->stagings[i], &t->tile, t->shared_bytes);
}

static void set_extent(kf_tiling *t, int axis, int64_t extent)
{
    t->tile.extents[axis] = t->tile.advances[axis] = extent;
    place_all(t);
}

/* The OR of all that decides where the output's runs start, if tiles do not overlap. */
static int64_t wander_of_runs(const kf_tiling *t)
{
    const kf_staging *out = &t->stagings[0];
    int64_t wander = (int64_t)kf_address_of(out->operand) | out->run;
    for (int k = out->run_count; k < out->count; k++)
        wander |= out->operand->strides[out->axes[k]];
    return wander;
}

/* The axis that lengthens the runs of whichever tensor has most, or failing that the first that is not whole.
   The output's count for more if tiles will have to overlap. */
static int axis_to_grow(const kf_tiling *t)
{
    int axis = KF_NO_AXIS;
    int64_t most = 0;
    for (const kf_staging *s = t->stagings; s < t->stagings + t->count; s++) {
        const bool overlaps = s->is_output && wander_of_runs(t) % KF_CUT_BYTES != 0;
        const int64_t runs = s->runs * (overlaps ? KF_CUT_WEIGHT : 2);
        if (s->open_axis != KF_NO_AXIS && runs > most) {
            most = runs;
            axis = s->open_axis;
        }
    }
    for (int next = 0; axis == KF_NO_AXIS && next < t->layout->rank; next++)
        if (t->tile.extents[next] < t->layout->extents[next])
            axis = next;
    return axis;
}

/* The largest power of two up to a group that is at most a quarter of an extent. Multiples of it keep tiles
   aligned, and divide into lines, at little cost. */
static int64_t granule_of(int64_t extent)
{
    return kf_clamp((int64_t)1 << kf_log2_up((uint64_t)extent + 1) >> 3, 1, KF_GROUP);
}

static void grow(kf_tiling *t, const kf_gpu *gpu)
{
    const kf_layout *layout = t->layout;
    const int64_t room = kf_min(gpu->shared_bytes / KF_RESIDENT_TILES - RESERVED_BYTES, MOST_SHARED_BYTES);
    const int64_t most = kf_min(kf_layout_count(layout) / 2 / gpu->multiprocessors, KF_TILE_ELEMENTS);
    for (int axis = 0; axis < layout->rank; axis++)
        t->tile.extents[axis] = t->tile.advances[axis] = axis < t->whole_axes ? layout->extents[axis] : 1;
    place_all(t);
    for (int axis; (axis = axis_to_grow(t)) != KF_NO_AXIS;) {
        const int64_t before = t->tile.extents[axis], doubled = kf_min(2 * before, layout->extents[axis]);
        const int64_t quarter = kf_max(before / 4, 1);
        set_extent(t, axis, doubled);
        while (t->tile.extents[axis] > before &&
               (t->shared_bytes > room || kf_product(layout->rank, t->tile.extents) > most))
            set_extent(t, axis, (t->tile.extents[axis] - 1) / quarter * quarter);
        if (t->tile.extents[axis] < doubled)
            return;
    }
}

/* Returns by how many indices tiles must overlap to meet at aligned addresses. A sector that two tiles share
   costs each as much as several. */
static int64_t choose_overlap(kf_tiling *t)
{
    const int axis = kf_cut_axis(t);
    const kf_operand *out = t->stagings[0].operand;
    const int64_t wander = wander_of_runs(t), alignment = wander & -wander;
    for (t->cut_bytes = KF_CUT_BYTES; t->cut_bytes > alignment; t->cut_bytes /= 2) {
        const int64_t overlap = kf_divide_up(t->cut_bytes - out->width, out->strides[axis]);
        if (t->tile.extents[axis] < t->layout->extents[axis] && overlap <= t->tile.extents[axis] / 3)
            return overlap;
    }
    return 0;
}

/* Tiles of even size waste less at the far edge. */
static void even_out(kf_tiling *t, int axis, int64_t overlap, int64_t granule)
{
    int64_t *extent = &t->tile.extents[axis];
    t->tile.advances[axis] = *extent - overlap;
    const int64_t even = kf_divide_up(t->layout->extents[axis] - overlap, kf_tiles_along(t, axis)) + overlap;
    *extent = kf_min(*extent, kf_divide_up(even, granule) * granule);
    t->tile.advances[axis] = *extent - overlap;
}

bool kf_shape_tile(kf_tiling *t, const kf_gpu *gpu)
{
    grow(t, gpu);
    const int cut = kf_cut_axis(t);
    const int64_t overlap = choose_overlap(t);
    /* Without an overlap, the advance has to keep the alignment. */
    const int64_t stride = t->stagings[0].operand->strides[cut];
    const int64_t period = overlap ? 1 : t->cut_bytes / (stride & -stride);
    for (int axis = 0; axis < t->layout->rank; axis++) {
        const int64_t granule = granule_of(t->tile.extents[axis]);
        even_out(t, axis, axis == cut ? overlap : 0, axis == cut ? kf_max(granule, period) : granule);
    }
    place_all(t);
    return t->shared_bytes <= MOST_SHARED_BYTES;
}
