#include "plan/gpu/tile_encoder.h"

/* Tiles that cut one of a tensor's sectors between them should run at about the same time. So the axes along
   which runs are cut come first, the shortest first. */
static void traverse_tiles(kf_traversal *tiles, const kf_tiling *t)
{
    const kf_axes cut = kf_open_axes(t);
    kf_traversal_begin(tiles, KF_NO_AXIS);
    for (kf_axes left = kf_all_axes(t->layout->rank); left;) {
        int next = kf_first_axis(left & cut ? left & cut : left);
        for (int axis = next; axis < t->layout->rank; axis++)
            if (kf_has_axis(left & cut, axis) && kf_tiles_along(t, axis) < kf_tiles_along(t, next))
                next = axis;
        kf_traversal_add(tiles, next, kf_tiles_along(t, next), t->tile.advances[next]);
        left ^= 1U << next;
    }
}

/* How many indices are left along an axis, times a unit. */
static void encode_room(const kf_tile_encoder *e, kf_gpu_operand *encoded, int axis, int64_t unit)
{
    kf_operand room = {.origin = unit};
    if (axis != KF_NO_AXIS) {
        room.origin *= e->tiling->layout->extents[axis];
        room.strides[axis] = -unit;
    }
    kf_encode_operand(e->launch, encoded, &e->tiles, &room);
}

static void encode_bounds(const kf_tile_encoder *e, kf_gpu_bounds *bounds)
{
    const kf_tiling *t = e->tiling;
    const kf_staging *out = &t->stagings[0];
    const int cut = kf_cut_axis(t);
    const int64_t stride = out->operand->strides[cut];
    encode_room(e, &bounds->left, cut, stride);
    bounds->row_bytes = stride * t->layout->extents[cut];
    bounds->run_bytes = (int32_t)out->run;
    bounds->advance_bytes = (int32_t)(stride * t->tile.advances[cut]);
    bounds->cut_mask = (uint32_t)t->cut_bytes - 1;

    int axes[KERF_MAX_RANK];
    const int count = kf_axes_of_runs(axes, out, &t->tile);
    kf_gpu_operand *others =
        kf_launch_append(e->launch, &bounds->other_rooms, (size_t)kf_max(count - 1, 0) * sizeof *others);
    for (int k = 0; k + 1 < count; k++)
        encode_room(e, &others[k], axes[k], 1);
    encode_room(e, &bounds->slowest_room, count ? axes[count - 1] : KF_NO_AXIS, 1);
}

void kf_encode_tiles(kf_tile_encoder *e, kf_gpu_space *tiles, kf_gpu_bounds *bounds)
{
    traverse_tiles(&e->tiles, e->tiling);
    kf_encode_space(e->launch, tiles, &e->tiles);
    encode_bounds(e, bounds);
    e->launch->blocks = (int64_t)tiles->count;
    e->launch->shared_bytes = (uint32_t)e->tiling->shared_bytes;
    e->launch->vector_bytes = KF_VECTOR_BYTES;
}

void kf_encode_lines(kf_tile_encoder *e, kf_gpu_lines *lines, const kf_line_work *work)
{
    kf_choose_lines(&e->lines, work);
    kf_encode_space(e->launch, &lines->starts, &e->lines.starts);
    lines->step_count = (uint32_t)e->lines.step_count;
}

void kf_encode_map(const kf_tile_encoder *e, kf_gpu_line_map *map, const kf_operand *elements)
{
    kf_encode_operand(e->launch, &map->start, &e->lines.starts, elements);
    kf_list_steps(map->steps, &e->lines, elements->strides);
}

bool kf_encode_staged(const kf_tile_encoder *e, kf_gpu_staged *staged, const kf_staging *s)
{
    const kf_operand elements = kf_staged_elements(s, &e->tiling->tile);
    kf_encode_map(e, &staged->map, &elements);
    return kf_encode_chunks(e->launch, staged, s, &e->tiling->tile, &e->tiles);
}
