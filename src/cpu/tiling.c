#include "cpu/tiling.h"

#include "cpu/kernels.h"

/* The elements of an operand that lie close together in a tile. */
typedef struct run {
    int64_t elements, bytes;
    int axis; /* along which a larger tile would lengthen it, or -1 */
} run;

static run run_of(const kf_operand *operand, const kf_layout *layout, const int64_t *extents)
{
    run r = {1, operand->width, -1};
    for (kf_axes axes = kf_varying_axes(operand, layout->rank); axes && r.axis < 0;) {
        const int axis = kf_finest_axis(operand->strides, axes);
        const int64_t stride = kf_abs(operand->strides[axis]);
        if (stride / 2 > r.bytes + KF_LINE_BYTES)
            break;
        r = (run){r.elements * extents[axis], stride * extents[axis],
                  extents[axis] < layout->extents[axis] ? axis : -1};
        axes &= ~(1U << axis);
    }
    return r;
}

static bool is_crossed(const kf_operand *operand, const kf_layout *layout, int64_t run_bytes)
{
    int64_t largest = 0, bytes = 0; /* of the run that it starts with */
    for (int axis = 0; operand->base && axis < layout->rank; axis++) {
        const int64_t stride = kf_abs(operand->strides[axis]);
        if (stride && stride < largest && (bytes < run_bytes || stride < bytes))
            return true;
        if (stride && (!bytes || stride == bytes))
            bytes = stride * layout->extents[axis];
        largest = kf_max(largest, stride);
    }
    return false;
}

uint32_t kf_crossed_operands(const kf_layout *layout, int64_t run_bytes)
{
    uint32_t crossed = 0;
    for (int i = 0; layout->rank > 1 && i < layout->operand_count; i++)
        crossed |= (uint32_t)is_crossed(&layout->operands[i], layout, run_bytes) << i;
    return crossed;
}

/* Each run costs about one more cache line than it fills, whatever its elements are. So the tile keeps
   doubling the run that has fewest. Returns the tile's elements. */
static int64_t cover_runs(int64_t *extents, const kf_layout *layout, kf_room room)
{
    for (int64_t elements = 1;;) {
        run shortest = {INT64_MAX, 0, -1};
        for (uint32_t left = room.crossed | 1U << room.leader; left; left &= left - 1) {
            const run r = run_of(&layout->operands[__builtin_ctz(left)], layout, extents);
            if (r.axis >= 0 && r.bytes < room.run_bytes && r.elements < shortest.elements)
                shortest = r;
        }
        if (shortest.axis < 0)
            return elements;
        int64_t *extent = &extents[shortest.axis];
        const int64_t whole = layout->extents[shortest.axis], others = elements / *extent;
        const int64_t grown = *extent * (shortest.elements == 1 && elements <= 64 ? 8 : 2);
        const int64_t longer =
            whole <= grown * 3 / 2 && others * whole <= room.elements ? whole : kf_min(grown, whole);
        if (others * longer > room.elements)
            return elements;
        *extent = longer;
        elements = others * longer;
    }
}

/* The indices along an axis that make a cache line, in the operand that takes most. */
static int64_t grain_of(const kf_layout *layout, int axis, uint32_t operands)
{
    int64_t grain = 1;
    for (; operands; operands &= operands - 1) {
        const int64_t stride = kf_abs(layout->operands[__builtin_ctz(operands)].strides[axis]);
        while (stride && stride < KF_LINE_BYTES && grain * stride < KF_LINE_BYTES)
            grain *= 2;
    }
    return grain;
}

/* An extent of at most most that cuts an axis into like parts, of the largest grain that leaves no sliver. */
static int64_t even_extent(int64_t space, int64_t most, int64_t grain)
{
    if (most >= space || most == 1)
        return kf_min(space, most);
    for (; grain > 1; grain /= 2) {
        if (grain > most)
            continue;
        const int shift = __builtin_ctzll(grain);
        const int64_t grains = (space + grain - 1) >> shift;
        const int64_t extent = kf_divide_up(grains, kf_divide_up(grains, most >> shift)) * grain;
        if (4 * ((space - 1) % extent + 1) >= grain)
            return extent;
    }
    return kf_divide_up(space, kf_divide_up(space, most));
}

static void shape_tiles(kf_tiling *tiling, const kf_layout *layout, kf_room room)
{
    const bool cuts = kf_layout_count(layout) > room.elements;
    for (int axis = 0; axis < layout->rank; axis++)
        tiling->extents[axis] = 1;
    int64_t elements = cuts && room.crossed ? cover_runs(tiling->extents, layout, room) : 1;
    tiling->spanned = tiling->whole = 0;
    tiling->count = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t extent = layout->extents[axis];
        if (cuts && tiling->extents[axis] < extent) {
            const int64_t others = tiling->extents[axis] == 1 ? elements : elements / tiling->extents[axis];
            const int64_t grain =
                room.crossed ? grain_of(layout, axis, room.crossed | 1U << room.leader) : KF_WORD_BITS;
            if (others * extent > room.elements) {
                extent = even_extent(extent, room.elements / others, grain);
                tiling->count *= kf_divide_up(layout->extents[axis], extent);
            }
            elements = others * extent;
        }
        tiling->extents[axis] = extent;
        tiling->spanned |= (kf_axes)(extent > 1) << axis;
        tiling->whole |= (kf_axes)(extent == layout->extents[axis]) << axis;
    }
}

static void add_cut_axes(kf_tiling *tiling, kf_axes axes)
{
    for (; axes; axes = kf_later_axes(axes))
        tiling->cut_axes[tiling->cut_count++] = (uint8_t)kf_first_axis(axes);
}

void kf_choose_tiles(kf_tiling *tiling, const kf_layout *layout, kf_room room, kf_axes late)
{
    tiling->layout = layout;
    tiling->transposes = room.crossed;
    tiling->looks_ahead = false;
    tiling->lead = tiling->cut_count = 0;
    shape_tiles(tiling, layout, room);
    const kf_axes cut = kf_all_axes(layout->rank) & ~tiling->whole;
    add_cut_axes(tiling, cut & ~late);
    add_cut_axes(tiling, cut & late);
}

/* Rows that go on into the next tile are best prefetched from nearby. So are those of a tile that is too
   large for the next to fit in the cache beside it. */
void kf_look_ahead(kf_tiling *tiling, int64_t widest, int64_t lead_bytes)
{
    tiling->looks_ahead = tiling->count > 1;
    if (!tiling->looks_ahead || tiling->transposes || !tiling->spanned)
        return;
    const int axis = 31 - __builtin_clz(tiling->spanned);
    const int64_t bytes = kf_frame_size(tiling, tiling->spanned, tiling->extents) * widest;
    tiling->lead_axis = axis;
    tiling->always_leads = bytes > KF_BUFFER_BYTES;
    if (tiling->cut_axes[0] == axis || tiling->always_leads)
        tiling->lead = kf_divide_up(tiling->extents[axis] * kf_min(lead_bytes, bytes), bytes);
}
