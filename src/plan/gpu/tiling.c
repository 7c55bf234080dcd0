#include "plan/gpu/tiling.h"

#include "core/geometry.h"
#include "plan/gpu/tuning.h"

enum {
    MOST_SHARED_BYTES = 47 << 10, /* a block gets 48 KiB without asking */
    FEWEST_LANES = 4              /* with a pitch of an odd number of vectors, these meet no bank twice */
};

/* An odd number of vectors, so that neighbouring rows start in different banks. */
static int64_t pitch_for(int64_t bytes)
{
    return (kf_divide_up(bytes, KF_VECTOR_BYTES) | 1) * KF_VECTOR_BYTES;
}

/* Every stride keeps its value modulo 16, so that aligned chunks stay aligned and offsets stay affine. */
static void place_chunks(kf_tiled_copy *t, kf_staging *s, const kf_operand *operand)
{
    const int64_t *extents = t->tile.extents;
    int axes[KERF_MAX_RANK];
    const int count = kf_axes_by_stride(axes, operand, t->layout->rank);
    s->corner = *operand;
    s->raw = (kf_operand){0};
    s->run_axes = 0;
    int64_t bytes = operand->width;
    uint64_t wander = 0;
    int k = 0;
    for (; k < count && kf_abs(operand->strides[axes[k]]) < bytes + KF_SECTOR_BYTES; k++) {
        s->raw.strides[axes[k]] = kf_abs(operand->strides[axes[k]]);
        s->run_axes |= 1U << axes[k];
        bytes += (extents[axes[k]] - 1) * s->raw.strides[axes[k]];
    }
    for (int axis = 0; axis < t->layout->rank; axis++) {
        const int64_t stride = operand->strides[axis];
        s->corner.origin += kf_min(stride, 0) * (extents[axis] - 1);
        if (!kf_has_axis(s->run_axes, axis))
            wander |= (uint64_t)stride;
        else if (extents[axis] < t->layout->extents[axis])
            wander |= (uint64_t)(stride * extents[axis]);
    }
    const int64_t lead = (int64_t)((kf_address_of(&s->corner) | wander | -wander) % KF_VECTOR_BYTES);
    s->chunks_in_run = kf_divide_up(lead + bytes, KF_VECTOR_BYTES);
    bytes = s->chunks_in_run * KF_VECTOR_BYTES;
    for (; k < count; k++) {
        if (extents[axes[k]] == 1)
            continue;
        s->raw.strides[axes[k]] = pitch_for(bytes) + kf_abs(operand->strides[axes[k]]) % KF_VECTOR_BYTES;
        bytes = extents[axes[k]] * s->raw.strides[axes[k]] + KF_VECTOR_BYTES;
    }
    t->shared_bytes = pitch_for(bytes);
}

static void place_image(kf_tiled_copy *t, kf_staging *s, const kf_operand *operand)
{
    s->image = (kf_operand){.origin = t->shared_bytes, .width = operand->width};
    int64_t bytes = operand->width;
    for (int axis = 0; axis < t->layout->rank; axis++) {
        if (axis == t->tile.row_axes)
            bytes = pitch_for(bytes);
        if (axis >= t->tile.row_axes && operand->strides[axis] == 0)
            continue;
        s->image.strides[axis] = bytes;
        bytes *= t->tile.extents[axis];
    }
    t->shared_bytes += pitch_for(bytes);
}

/* Adds an index less its extent for each axis that the tiles do not divide. Returns false if there is no
   room. */
static bool add_fences(kf_layout *fenced, const kf_tile_shape *tile)
{
    const int most = fenced->operand_count + KF_MAX_FENCES;
    for (int axis = 0; axis < fenced->rank; axis++) {
        if (fenced->extents[axis] % tile->extents[axis] == 0)
            continue;
        if (fenced->operand_count == most)
            return false;
        /* Within a row the index counts elements, so that the row's axes still merge. */
        kf_operand *fence = &fenced->operands[fenced->operand_count++];
        *fence = (kf_operand){.origin = -1};
        for (int k = axis < tile->row_axes ? 0 : axis; k <= axis; k++) {
            fence->strides[k] = -fence->origin;
            fence->origin *= fenced->extents[k];
        }
    }
    return true;
}

/* The first tile, with the image in place of the source, and the row's axes joined. */
static void cut_tile(kf_layout *inner, const kf_tiled_copy *t)
{
    for (int axis = 0; axis < inner->rank; axis++)
        inner->extents[axis] = t->tile.extents[axis];
    inner->operands[KF_SWEEP_FROM] = t->staging.image;
    inner->extents[0] = kf_product(t->tile.row_axes, inner->extents);
    for (int axis = 1; axis < t->tile.row_axes; axis++)
        kf_layout_remove_axis(inner, 1);
}

bool kf_fit_tiles(kf_tiled_copy *tiling, int64_t volume)
{
    const kf_layout *layout = tiling->layout;
    kf_grow_tile(&tiling->tile, layout, volume);
    place_chunks(tiling, &tiling->staging, &layout->operands[KF_SWEEP_FROM]);
    place_image(tiling, &tiling->staging, &layout->operands[KF_SWEEP_FROM]);
    tiling->fenced = *layout;
    if (tiling->shared_bytes > MOST_SHARED_BYTES || !add_fences(&tiling->fenced, &tiling->tile))
        return false;
    tiling->inner = tiling->fenced;
    cut_tile(&tiling->inner, tiling);
    kf_traversal_begin(&tiling->tiles, KF_NO_AXIS);
    for (int axis = 0; axis < layout->rank; axis++) {
        const int64_t extent = tiling->tile.extents[axis];
        kf_traversal_add(&tiling->tiles, axis, kf_divide_up(layout->extents[axis], extent), extent);
    }
    return true;
}

static int longest_axis(const kf_layout *box, int first)
{
    int longest = first;
    for (int axis = first; axis < box->rank; axis++)
        longest = box->extents[axis] > box->extents[longest] ? axis : longest;
    return longest;
}

/* A block's lanes cover every other axis, and as much of the one that they go along as is left for them. */
static void encode_along(kf_launch *launch, kf_gpu_sweep *sweep, kf_traversal *lines, const kf_layout *box,
                         int along, int64_t fewest, int64_t scale)
{
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): along is one of the box's axes
    int64_t lanes = kf_max(KF_BLOCK_THREADS / (kf_layout_count(box) / box->extents[along]), fewest);
    if (along == 0 && lanes > KF_WARP)
        lanes -= lanes % (KF_WARP / 2);
    lanes = kf_min(lanes, box->extents[along]);
    kf_traversal_begin(lines, along);
    for (int axis = 0; axis < box->rank; axis++)
        kf_traversal_add(lines, axis, axis == along ? lanes : box->extents[axis], 1);

    kf_operand index = {0};
    index.strides[along] = along == 0 ? scale : 1;
    index.origin = -box->extents[along] * index.strides[along];
    kf_encode_space(launch, &sweep->lines, lines);
    kf_encode_operand(launch, &sweep->from, lines, &box->operands[KF_SWEEP_FROM]);
    kf_encode_operand(launch, &sweep->to, lines, &box->operands[KF_SWEEP_TO]);
    kf_encode_operand(launch, &sweep->along, lines, &index);
    sweep->from.step *= lanes;
    sweep->to.step *= lanes;
    sweep->along.step *= lanes;
}

void kf_encode_sweep(kf_launch *launch, kf_gpu_sweep *sweep, kf_traversal *lines, const kf_layout *box,
                     int64_t scale)
{
    const bool few_rows = kf_layout_count(box) / box->extents[0] <= KF_BLOCK_WARPS;
    encode_along(launch, sweep, lines, box, few_rows ? 0 : longest_axis(box, 1), 1, scale);
}

/* Axis 0 of the box is the run. */
static void encode_fetch(kf_launch *launch, kf_gpu_stage *stage, const kf_tiled_copy *t, const kf_staging *s)
{
    kf_layout box;
    kf_operand *from = &box.operands[KF_SWEEP_FROM];
    kf_operand *to = &box.operands[KF_SWEEP_TO];
    *from = (kf_operand){.strides[0] = KF_VECTOR_BYTES};
    *to = (kf_operand){.strides[0] = KF_VECTOR_BYTES};
    box.rank = 1;
    box.extents[0] = s->chunks_in_run;
    stage->reach = (uint64_t)(s->chunks_in_run + 1) * KF_VECTOR_BYTES;
    for (int axis = 0; axis < t->layout->rank; axis++) {
        if (kf_has_axis(s->run_axes, axis) || s->corner.strides[axis] == 0 || t->tile.extents[axis] == 1)
            continue;
        /* With no run at all, axis 0 is spare. */
        const int own = box.extents[box.rank - 1] == 1 ? box.rank - 1 : box.rank++;
        box.extents[own] = t->tile.extents[axis];
        from->strides[own] = kf_abs(s->corner.strides[axis]);
        to->strides[own] = s->raw.strides[axis];
        stage->reach += (uint64_t)((box.extents[own] - 1) * from->strides[own]);
    }
    kf_traversal lines;
    kf_encode_sweep(launch, &stage->fetch, &lines, &box, 1);
}

/* Going along axis 0 puts few lanes on it, and so keeps a transpose free of bank conflicts. */
static void encode_arrangement(kf_launch *launch, kf_gpu_stage *stage, const kf_tiled_copy *t,
                               const kf_staging *s)
{
    kf_layout box;
    kf_operand *from = &box.operands[KF_SWEEP_FROM];
    *from = s->raw;
    box.operands[KF_SWEEP_TO] = s->image;
    box.rank = t->layout->rank;
    box.extents[0] = 1;
    for (int axis = 0; axis < box.rank; axis++) {
        box.extents[axis] = s->image.strides[axis] ? t->tile.extents[axis] : 1;
        if (s->corner.strides[axis] < 0) {
            from->origin += (box.extents[axis] - 1) * from->strides[axis];
            from->strides[axis] *= -1;
        }
    }
    kf_traversal lines;
    encode_along(launch, &stage->arrange, &lines, &box, box.extents[0] >= KF_WARP ? 0 : longest_axis(&box, 0),
                 FEWEST_LANES, 1);
}

void kf_encode_stage(kf_launch *launch, kf_gpu_stage *stage, const kf_tiled_copy *tiling)
{
    const kf_staging *staging = &tiling->staging;
    kf_encode_operand(launch, &stage->corner, &tiling->tiles, &staging->corner);
    encode_fetch(launch, stage, tiling, staging);
    encode_arrangement(launch, stage, tiling, staging);
}
