/* Schedules a list of copies that makes short rows out of several parts. One at a time, the parts would each
   write a little of many sectors. So a block joins them in a tile. */
#include "core/geometry.h"
#include "plan/gpu/rows.h"
#include "plan/gpu/schedule.h"
#include "plan/gpu/tile_encoder.h"
#include "plan/gpu/tuning.h"

/* Whether one destination carries on from another, along an axis that could be part of a short row. */
static bool follows(const kerf_tensor *next, const kerf_tensor *whole, int axis)
{
    const int64_t stride = whole->strides[axis];
    bool alike = next->dtype == whole->dtype && next->rank == whole->rank && next->shape[axis] > 0 &&
                 stride > 0 && stride <= KF_CONCAT_ROW_BYTES &&
                 (uintptr_t)next->data - (uintptr_t)whole->data ==
                     (uint64_t)(whole->shape[axis] * stride) * kf_width(whole->dtype);
    for (int k = 0; alike && k < whole->rank; k++)
        alike = next->strides[k] == whole->strides[k] && (k == axis || next->shape[k] == whole->shape[k]);
    return alike;
}

/* Returns the axis along which the destinations make up one tensor, or KF_NO_AXIS. */
static int join_destinations(kerf_tensor *whole, const kf_window_request *requests, int count)
{
    *whole = *requests[0].out;
    int axis = kf_is_empty(whole->rank, whole->shape) ? KF_NO_AXIS : whole->rank - 1;
    while (axis >= 0 && !follows(requests[1].out, whole, axis))
        axis--;
    for (int i = 0; axis >= 0 && i < count; i++) {
        if (requests[i].count > 0 || (i > 0 && !follows(requests[i].out, whole, axis)))
            return KF_NO_AXIS;
        whole->shape[axis] += i > 0 ? requests[i].out->shape[axis] : 0;
    }
    return axis;
}

/* The operands are the whole and then the parts' sources, each from its own first element. Returns the axis
   that is joined. */
static int lay_out(kf_layout *layout, const kerf_tensor *whole, int axis, const kf_window_request *requests,
                   int count)
{
    kf_layout_init(layout, whole->rank, whole->shape);
    layout->pins[whole->rank - 1 - axis] = 1;
    kf_layout_append(layout, whole);
    for (int i = 0; i < count; i++)
        kf_layout_append(layout, requests[i].source);
    kf_layout_simplify(layout);
    int joined = 0;
    while (!layout->pins[joined])
        joined++;
    return joined;
}

static bool cuts_short_rows(const kf_tiling *t, int joined)
{
    const kf_operand *out = &t->layout->operands[KF_OUT];
    const int64_t stride = out->strides[joined];
    int64_t cuts = (int64_t)kf_address_of(out);
    for (int i = 1; i < t->count; i++)
        cuts |= t->stagings[i].extents[joined] * stride;
    return cuts % KF_SECTOR_BYTES != 0 && stride == kf_product(joined, t->layout->extents) * out->width &&
           stride * t->layout->extents[joined] <= KF_CONCAT_ROW_BYTES;
}

static bool encode(kf_launch *launch, const kf_tiling *t, int joined)
{
    kf_launch_begin(launch);
    kf_gpu_concat *concat = kf_launch_append(launch, NULL, sizeof *concat);
    kf_tile_encoder e = {.launch = launch, .tiling = t};
    kf_encode_tiles(&e, &concat->tiles, &concat->bounds);
    concat->part_count = (uint32_t)t->count - 1;
    bool fits = kf_encode_chunks(launch, &concat->out, &t->stagings[0], &t->tile, &e.tiles);

    kf_operand out = kf_staged_elements(&t->stagings[0], &t->tile);
    kf_line_work work = {.rank = t->layout->rank, .count = 2, .stagings = {&t->stagings[0]}};
    memcpy(work.extents, t->tile.extents, sizeof work.extents);
    for (int i = 1; fits && i < t->count; i++) {
        kf_gpu_part *part = &concat->parts[i - 1];
        work.stagings[1] = &t->stagings[i];
        work.extents[joined] = t->stagings[i].extents[joined];
        kf_encode_lines(&e, &part->lines, &work);
        kf_encode_map(&e, &part->out, &out);
        fits = kf_encode_staged(&e, &part->source, &t->stagings[i]);
        out.origin += work.extents[joined] * out.strides[joined];
    }
    launch->kernel = KF_KERNEL_CONCAT_TILES;
    launch->name = "concat tiles";
    return fits && launch->used <= KF_LARGE_BLOCK;
}

bool kf_gpu_schedule_concat(kf_launch *launch, kf_layout *layout, const kf_window_request *requests,
                            int count, const kf_gpu *gpu)
{
    kerf_tensor whole;
    const int axis =
        count > 1 && count < KF_MAX_STAGED ? join_destinations(&whole, requests, count) : KF_NO_AXIS;
    if (axis == KF_NO_AXIS)
        return false;
    const int joined = lay_out(layout, &whole, axis, requests, count);
    if (!kf_is_large(layout, gpu))
        return false;
    kf_tiling t = {.layout = layout, .whole_axes = joined + 1, .may_overlap = true, .count = count + 1};
    for (int i = 0; i <= count; i++) {
        if (!kf_begin_staging(&t.stagings[i], layout, &layout->operands[i], i == KF_OUT))
            return false;
        t.stagings[i].extents[joined] = i == KF_OUT ? whole.shape[axis] : requests[i - 1].out->shape[axis];
    }
    return cuts_short_rows(&t, joined) && kf_shape_tile(&t, gpu) && encode(launch, &t, joined);
}
