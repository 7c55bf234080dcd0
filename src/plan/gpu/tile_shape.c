#include "plan/gpu/tile_shape.h"

#include "core/geometry.h"
#include "plan/gpu/tuning.h"

enum {
    MOST_SHARED_BYTES = 48 << 10, /* that a block gets without asking */
    ELEMENT_BYTES = 96,           /* that an element takes there if it is a run of its own */
    RESERVED_BYTES = 1 << 10      /* which the system takes for each block besides */
};

static void place_all(kf_tiling *t)
{
    t->shared_bytes = sizeof((kf_gpu_tiles *)0)->constants;
    for (int i = 0; i < t->count; i++)
        t->shared_bytes = kf_place_staging(&t->stagings[i], &t->tile, t->shared_bytes);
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

static int64_t doubled_extent(const kf_tiling *t, int axis)
{
    return kf_min(2 * t->tile.extents[axis], t->layout->extents[axis]);
}

/* In bytes moved for each element. Starting a run costs some too, and so does what tiles overlap by. */
static float cost_of_tile(kf_tiling *t)
{
    int64_t bytes = 0;
    for (kf_staging *s = t->stagings; s < t->stagings + t->count; s++) {
        kf_find_runs(s, &t->tile);
        bytes += s->runs * ((s->operand->width ? s->run : s->run / 8) + KF_RUN_BYTES);
    }
    const kf_staging *out = &t->stagings[0];
    const bool overlaps = out->open_axis != KF_NO_AXIS && wander_of_runs(t) % KF_VECTOR_BYTES != 0;
    const float waste = overlaps ? KF_VECTOR_BYTES / (float)kf_max(out->run, KF_SECTOR_BYTES) : 0;
    return (float)bytes * (1 + waste) / (float)kf_product(t->layout->rank, t->tile.extents);
}

/* Of the axes that lengthen some tensor's runs, and the first that is not whole, the one that gains most for
   its growth. KF_NO_AXIS if the tile is the whole layout. */
static int axis_to_grow(kf_tiling *t)
{
    const float cost = cost_of_tile(t);
    kf_axes open = 0;
    for (int axis = 0; !open && axis < t->layout->rank; axis++)
        open = (kf_axes)(t->tile.extents[axis] < t->layout->extents[axis]) << axis;
    open |= kf_open_axes(t);
    if (!kf_later_axes(open))
        return open ? kf_first_axis(open) : KF_NO_AXIS;
    int best = KF_NO_AXIS;
    float most = 0;
    for (; open; open = kf_later_axes(open)) {
        const int axis = kf_first_axis(open);
        const int64_t before = t->tile.extents[axis], after = doubled_extent(t, axis);
        t->tile.extents[axis] = after;
        const float gain = (cost - cost_of_tile(t)) * (float)after / (float)(after - before);
        t->tile.extents[axis] = before;
        if (best == KF_NO_AXIS || gain > most) {
            best = axis;
            most = gain;
        }
    }
    return best;
}

/* The largest power of two up to a group that is at most a quarter of an extent. Multiples of it keep tiles
   aligned, and divide into lines, at little cost. */
static int64_t granule_of(int64_t extent)
{
    return kf_clamp((int64_t)1 << kf_log2_up((uint64_t)extent + 1) >> 3, 1, KF_GROUP);
}

/* Sets an extent. Returns whether the tile then has at most so many bytes and elements. */
static bool fits_with(kf_tiling *t, int axis, int64_t extent, int64_t bytes, int64_t elements)
{
    t->tile.extents[axis] = t->tile.advances[axis] = extent;
    const int64_t volume = kf_product(t->layout->rank, t->tile.extents);
    if (volume * t->count * ELEMENT_BYTES <= bytes || volume > elements)
        return volume <= elements;
    place_all(t);
    return t->shared_bytes <= bytes;
}

static void grow(kf_tiling *t, const kf_gpu *gpu)
{
    const kf_layout *layout = t->layout;
    const int64_t room = kf_min(gpu->shared_bytes / KF_RESIDENT_TILES - RESERVED_BYTES, MOST_SHARED_BYTES);
    const int64_t most = kf_min(kf_layout_count(layout) / 2 / gpu->multiprocessors, KF_TILE_ELEMENTS);
    for (int axis = 0; axis < layout->rank; axis++)
        t->tile.extents[axis] = t->tile.advances[axis] = axis < t->whole_axes ? layout->extents[axis] : 1;
    for (int axis; (axis = axis_to_grow(t)) != KF_NO_AXIS;) {
        const int64_t before = t->tile.extents[axis], doubled = doubled_extent(t, axis);
        const int64_t quarter = kf_max(before / 4, 1);
        int64_t extent = doubled;
        while (!fits_with(t, axis, extent, room, most) && extent > before)
            extent = (extent - 1) / quarter * quarter;
        if (extent < doubled)
            return;
    }
}

/* Returns by how many indices tiles must overlap to meet at aligned addresses, and so store whole vectors. */
static int64_t choose_overlap(kf_tiling *t)
{
    const int axis = kf_cut_axis(t);
    const kf_operand *out = t->stagings[0].operand;
    const int64_t wander = wander_of_runs(t), alignment = wander & -wander;
    for (t->cut_bytes = KF_VECTOR_BYTES; t->cut_bytes > alignment; t->cut_bytes /= 2) {
        const int64_t overlap = kf_divide_up(t->cut_bytes - out->width, out->strides[axis]);
        if (t->may_overlap && t->tile.extents[axis] < t->layout->extents[axis] &&
            overlap <= t->tile.extents[axis] / 3)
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
    place_all(t);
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
