#include "cpu/tiling.h"

#include "cpu/kernels.h"

static bool is_out_of_order(const kf_operand *operand, int rank)
{
    int64_t largest = 0;
    for (int axis = 0; operand->base && axis < rank; axis++) {
        const int64_t stride = kf_abs(operand->strides[axis]);
        if (stride && stride < largest)
            return true;
        largest = kf_max(largest, stride);
    }
    return false;
}

bool kf_has_other_order(const kf_layout *layout)
{
    for (int i = 1; layout->rank > 1 && i < layout->operand_count; i++)
        if (is_out_of_order(&layout->operands[i], layout->rank))
            return true;
    return false;
}

/* Makes the tile cover runs of about this many bytes of the output and of each input in another order.
   Returns its elements, or just something above the limit. */
static int64_t cover_runs(int64_t *extents, const kf_layout *layout, int64_t run_bytes, int64_t widest,
                          int64_t limit)
{
    for (int axis = 0; axis < layout->rank; axis++)
        extents[axis] = 1;
    for (int i = 0; i < layout->operand_count; i++) {
        const kf_operand *operand = &layout->operands[i];
        if (i != KF_OUT && !is_out_of_order(operand, layout->rank))
            continue;
        const int64_t run =
            kf_max(run_bytes * kf_max(operand->width, 1) / widest, kf_min(run_bytes, KF_LINE_BYTES));
        for (int axis = 0; axis < layout->rank; axis++)
            if (operand->strides[axis])
                extents[axis] = kf_clamp(kf_divide_up(run, kf_abs(operand->strides[axis])), extents[axis],
                                         layout->extents[axis]);
    }
    int64_t elements = 1;
    for (int axis = 0; axis < layout->rank && elements <= limit; axis++)
        elements *= extents[axis];
    return elements;
}

/* An extent of at most most that cuts an axis into parts of whole grains, and leaves no sliver if it can. */
static int64_t even_extent(int64_t space, int64_t most, int64_t grain)
{
    if (most >= space || most < grain)
        return kf_min(most, space);
    const int64_t grains = kf_divide_up(space, grain);
    return kf_divide_up(grains, kf_divide_up(grains, most / grain)) * grain;
}

static void shape_tiles(kf_tiling *tiling, const kf_layout *layout, kf_room room)
{
    const bool cuts = kf_layout_count(layout) > room.elements;
    int64_t elements = 1, run = room.transposes ? room.run_bytes : 0;
    while (cuts && run &&
           (elements = cover_runs(tiling->extents, layout, run, room.widest, room.elements)) > room.elements)
        run /= 2;
    const int64_t grain = room.transposes ? KF_LINE_BYTES / room.widest : KF_WORD_BITS;
    tiling->spanned = tiling->whole = 0;
    tiling->count = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t extent = layout->extents[axis];
        if (cuts || axis >= room.axes) {
            const int64_t least = run ? tiling->extents[axis] : 1;
            extent = axis < room.axes ? even_extent(extent, room.elements / (elements / least), grain) : 1;
            elements = elements / least * extent;
            tiling->count *= kf_divide_up(layout->extents[axis], extent);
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
    tiling->transposes = room.transposes;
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
    if (tiling->cut_axes[0] == axis || bytes > KF_BUFFER_BYTES)
        tiling->lead = kf_divide_up(tiling->extents[axis] * kf_min(lead_bytes, bytes), bytes);
}
