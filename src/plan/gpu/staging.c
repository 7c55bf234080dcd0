#include "plan/gpu/staging.h"

static int unit_shift(const kf_staging *s)
{
    return s->operand->width ? 0 : 3;
}

static int64_t chunk_of(const kf_staging *s)
{
    return KF_VECTOR_BYTES << unit_shift(s);
}

/* Rounds up. The unit is a power of two. */
static int64_t units_in(int64_t size, int64_t unit)
{
    return (size + unit - 1) >> kf_log2_up((uint64_t)unit);
}

bool kf_begin_staging(kf_staging *s, const kf_layout *layout, const kf_operand *tensor, bool is_output)
{
    s->operand = tensor;
    s->is_output = is_output;
    s->count = kf_axes_by_stride(s->axes, tensor, layout->rank);
    memcpy(s->extents, layout->extents, sizeof s->extents);
    memset(s->strides, 0, sizeof s->strides);
    return kf_layout_alignment(layout, (int)(tensor - layout->operands), 0) >= tensor->width &&
           (!is_output || (tensor->width && tensor->strides[0] == tensor->width));
}

void kf_find_runs(kf_staging *s, const kf_tile *tile)
{
    const int64_t gap = s->is_output ? 1 : KF_SECTOR_BYTES << unit_shift(s);
    s->run = kf_max(s->operand->width, 1);
    s->open_axis = KF_NO_AXIS;
    for (s->run_count = 0; s->run_count < s->count; s->run_count++) {
        const int axis = s->axes[s->run_count];
        const int64_t stride = kf_abs(s->operand->strides[axis]);
        if (stride >= s->run + gap)
            break;
        s->strides[axis] = stride;
        s->run += (kf_staged_extent(s, tile, axis) - 1) * stride;
        if (s->open_axis == KF_NO_AXIS && tile->extents[axis] < s->extents[axis])
            s->open_axis = axis;
    }
    s->runs = 1;
    for (int k = s->run_count; k < s->count; k++)
        s->runs *= kf_staged_extent(s, tile, s->axes[k]);
}

/* How far into its first chunk a run can start. */
static int64_t longest_lead(kf_staging *s, const kf_tile *tile)
{
    uint64_t wander = 0;
    s->lowest = 0;
    for (int k = 0; k < s->count; k++) {
        const int axis = s->axes[k];
        const int64_t stride = s->operand->strides[axis];
        s->lowest += kf_min(stride, 0) * (kf_staged_extent(s, tile, axis) - 1);
        if (k >= s->run_count)
            wander |= (uint64_t)stride;
        else if (tile->extents[axis] < s->extents[axis])
            wander |= (uint64_t)(stride * tile->advances[axis]);
    }
    return (int64_t)((kf_address_of(s->operand) + (uint64_t)s->lowest) | wander | -wander) &
           (chunk_of(s) - 1);
}

/* A stride keeps its value modulo the unit. It is near an odd number of those, so that neighbouring runs
   start in different banks. */
static int64_t pitch_for(int64_t size, int64_t stride, int64_t unit)
{
    const int64_t spare = stride & (unit - 1), rounds_up = 2 * spare > unit;
    return (((units_in(size, unit) + rounds_up) | 1) - rounds_up) * unit + spare;
}

/* Chunks must stay aligned. An input's also keep their places in sectors, without which a fetch took 10%
   longer on an H100. */
int64_t kf_place_staging(kf_staging *s, const kf_tile *tile, int64_t first_byte)
{
    const int64_t chunk = chunk_of(s), unit = s->is_output ? chunk : KF_SECTOR_BYTES << unit_shift(s);
    kf_find_runs(s, tile);
    s->place = (first_byte + (-first_byte & (KF_SECTOR_BYTES - 1))) << unit_shift(s);
    s->chunks_in_run = units_in(longest_lead(s, tile) + s->run, chunk);
    int64_t size = s->chunks_in_run * chunk;
    for (int k = s->run_count; k < s->count; k++) {
        const int axis = s->axes[k];
        s->strides[axis] = pitch_for(size, kf_abs(s->operand->strides[axis]), unit);
        size += ((kf_staged_extent(s, tile, axis) - 1) * s->strides[axis] + chunk - 1) & -chunk;
    }
    /* The corner may lie in the second chunk of its sector. */
    return (s->place + size + chunk) >> unit_shift(s);
}

kf_operand kf_staged_elements(const kf_staging *s, const kf_tile *tile)
{
    kf_operand elements = {.origin = s->place};
    for (const int *axis = s->axes; axis < s->axes + s->count; axis++) {
        const bool falls = s->operand->strides[*axis] < 0;
        elements.strides[*axis] = falls ? -s->strides[*axis] : s->strides[*axis];
        elements.origin += falls ? (kf_staged_extent(s, tile, *axis) - 1) * s->strides[*axis] : 0;
    }
    return elements;
}

int kf_axes_of_runs(int *axes, const kf_staging *s, const kf_tile *tile)
{
    int count = 0;
    for (int k = s->run_count; k < s->count; k++)
        if (kf_staged_extent(s, tile, s->axes[k]) > 1)
            axes[count++] = s->axes[k];
    return count;
}

static kf_gpu_extent extent_of(int64_t value)
{
    return (kf_gpu_extent){(uint32_t)value, (uint32_t)INT32_MAX / (uint32_t)value + 1};
}

bool kf_encode_chunks(kf_launch *launch, kf_gpu_staged *staged, const kf_staging *s, const kf_tile *tile,
                      const kf_traversal *tiles)
{
    kf_operand corner = *s->operand;
    corner.origin += s->lowest;
    kf_encode_operand(launch, &staged->corner, tiles, &corner);

    int axes[KERF_MAX_RANK];
    const int count = kf_axes_of_runs(axes, s, tile);
    kf_gpu_chunks *chunks = &staged->chunks;
    *chunks = (kf_gpu_chunks){
        .count = (uint32_t)(s->runs * s->chunks_in_run),
        .place = (uint32_t)s->place,
        .in_run = extent_of(s->chunks_in_run),
        .other_count = (uint32_t)kf_max(count - 1, 0),
    };
    kf_gpu_run_axis *others = kf_launch_append(launch, &chunks->others, chunks->other_count * sizeof *others);
    int64_t reach = (s->chunks_in_run + 1) * chunk_of(s);
    for (int k = 0; k < count; k++) {
        const int64_t extent = kf_staged_extent(s, tile, axes[k]), stride = kf_abs(corner.strides[axes[k]]);
        if (stride > UINT32_MAX)
            return false;
        *(k + 1 < count ? &others[k] : &chunks->slowest) =
            (kf_gpu_run_axis){extent_of(extent), (uint32_t)stride, (uint32_t)s->strides[axes[k]]};
        reach += (extent - 1) * stride;
    }
    chunks->reach = (uint64_t)reach >> unit_shift(s);
    return true;
}
