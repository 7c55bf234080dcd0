#include "plan/gpu/tile_shape.h"

#include "core/geometry.h"
#include "plan/gpu/rows.h"
#include "plan/gpu/tuning.h"

int kf_axes_by_stride(int *axes, const kf_operand *operand, int rank)
{
    int count = 0;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t stride = kf_abs(operand->strides[axis]);
        if (stride == 0)
            continue;
        int at = count++;
        for (; at > 0 && kf_abs(operand->strides[axes[at - 1]]) > stride; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    return count;
}

static bool is_aligned(const kf_layout *layout, int operand)
{
    return kf_layout_alignment(layout, operand, 0) >= layout->operands[operand].width;
}

static bool can_stage(const kf_layout *layout, int operand)
{
    return operand != KF_OUT && layout->operands[operand].width > 0 && is_aligned(layout, operand);
}

/* Whether an axis carries on where the one before it ends. */
static bool continues(const kf_layout *layout, const kf_operand *operand, int axis)
{
    return operand->strides[axis] == operand->strides[axis - 1] * layout->extents[axis - 1];
}

static int count_row_axes(const kf_layout *layout)
{
    int axes = 1;
    for (; axes < layout->rank && kf_product(axes, layout->extents) < KF_TILE_ROW_ELEMENTS; axes++)
        for (int i = 0; i < layout->operand_count; i++)
            if (!can_stage(layout, i) && !continues(layout, &layout->operands[i], axes))
                return axes;
    return axes;
}

static bool has_short_rows(const kf_layout *layout)
{
    int64_t bytes = 0;
    for (int i = 0; i < layout->operand_count; i++)
        bytes += layout->operands[i].strides[0] ? layout->operands[i].width : 0;
    return layout->extents[0] < KF_SHORT_ROW_TRAFFIC / kf_max(bytes, 1);
}

bool kf_choose_stages(kf_tile_shape *tile, const kf_layout *layout)
{
    const kf_operand *out = &layout->operands[KF_OUT];
    if (out->strides[0] != kf_max(out->width, 1) || !is_aligned(layout, KF_OUT))
        return false;
    tile->row_axes = count_row_axes(layout);
    if (kf_product(tile->row_axes, layout->extents) < KF_LONG_AXIS)
        return false;

    bool helps = tile->row_axes > 1 && has_short_rows(layout);
    tile->stage_count = 0;
    for (int i = 0; i < layout->operand_count; i++) {
        if (!can_stage(layout, i))
            continue;
        const kf_operand *operand = &layout->operands[i];
        const bool transposed = kf_cross_axis(layout, operand, operand->strides[0]) != KF_NO_AXIS;
        bool fits = !transposed;
        for (int axis = 1; axis < tile->row_axes; axis++)
            fits &= continues(layout, operand, axis);
        if (fits)
            continue;
        if (tile->stage_count == KF_MAX_STAGES)
            return false;
        tile->staged[tile->stage_count++] = i;
        helps |= transposed;
    }
    return helps;
}

/* An operand's run of nearby bytes within the tile. */
typedef struct run {
    int64_t bytes;
    int axis; /* that would lengthen it, or KF_NO_AXIS */
} run;

static run run_of(const kf_tile_shape *tile, const kf_layout *layout, const kf_operand *operand)
{
    int axes[KERF_MAX_RANK];
    const int count = kf_axes_by_stride(axes, operand, layout->rank);
    int64_t bytes = operand->width;
    for (int k = 0; k < count && kf_abs(operand->strides[axes[k]]) < bytes + KF_SECTOR_BYTES; k++) {
        bytes += (tile->extents[axes[k]] - 1) * kf_abs(operand->strides[axes[k]]);
        if (tile->extents[axes[k]] < layout->extents[axes[k]])
            return (run){bytes, axes[k]};
    }
    return (run){bytes, KF_NO_AXIS};
}

/* The axis that lengthens the shortest run, or failing that the first that is not whole. */
static int axis_to_grow(const kf_tile_shape *tile, const kf_layout *layout)
{
    /* Rows come first, as groups would otherwise be part empty. */
    const int last = tile->row_axes - 1;
    if (kf_product(tile->row_axes, tile->extents) < KF_GROUP && tile->extents[last] < layout->extents[last])
        return last;
    run shortest = run_of(tile, layout, &layout->operands[KF_OUT]);
    for (int i = 0; i < tile->stage_count; i++) {
        const run other = run_of(tile, layout, &layout->operands[tile->staged[i]]);
        if (other.axis != KF_NO_AXIS && (shortest.axis == KF_NO_AXIS || other.bytes < shortest.bytes))
            shortest = other;
    }
    for (int axis = 0; shortest.axis == KF_NO_AXIS && axis < layout->rank; axis++)
        if (tile->extents[axis] < layout->extents[axis])
            return axis;
    return shortest.axis;
}

/* The largest power of two up to a group that is at most a quarter of an extent. Multiples of it keep tiles
   aligned at little cost. */
static int64_t granule_of(int64_t extent)
{
    return kf_clamp((int64_t)1 << kf_log2_up((uint64_t)extent + 1) >> 3, 1, KF_GROUP);
}

void kf_grow_tile(kf_tile_shape *tile, const kf_layout *layout, int64_t volume)
{
    for (int axis = 0; axis < layout->rank; axis++)
        tile->extents[axis] = axis < tile->row_axes - 1 ? layout->extents[axis] : 1;
    for (int axis; (axis = axis_to_grow(tile, layout)) != KF_NO_AXIS;) {
        int64_t *extent = &tile->extents[axis];
        const int64_t room = volume / (kf_product(layout->rank, tile->extents) / *extent);
        const int64_t doubled = kf_min(2 * *extent, layout->extents[axis]);
        if (doubled > room) {
            *extent = kf_max(*extent, room - room % granule_of(room));
            break;
        }
        *extent = doubled;
    }
    /* Tiles of even size waste less at the far edge. */
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t *extent = &tile->extents[axis];
        const int64_t even =
            kf_divide_up(layout->extents[axis], kf_divide_up(layout->extents[axis], *extent));
        *extent = kf_min(*extent, kf_divide_up(even, granule_of(*extent)) * granule_of(*extent));
    }
}
