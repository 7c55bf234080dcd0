/* A layout is worked through in tiles: boxes of its index space that suit the cache. */
#ifndef KERF_CPU_TILE_H
#define KERF_CPU_TILE_H

#include "cpu/kernels.h"
#include "plan/layout.h"

typedef struct kf_tiling {
    const kf_layout *layout;
    int64_t extents[KERF_MAX_RANK]; /* of a full tile */
    int64_t count;
    kf_axes spanned; /* a full tile has more than one index along these */
    kf_axes whole;   /* every tile has all the indices along these */
    int cut_count;
    uint8_t cut_axes[KERF_MAX_RANK]; /* the rest, in the order in which tiles count along them */
    bool transposes;                 /* shaped for an input whose order is not the output's */
    /* Whether to prefetch: lead indices ahead along an axis if that is not 0, and otherwise in the next tile.
       So does the last tile along that axis, unless it always leads. */
    bool looks_ahead, always_leads;
    int lead_axis;
    int64_t lead;
} kf_tiling;

/* A stop on a walk through consecutive tiles. */
typedef struct kf_tile {
    int64_t start[KERF_MAX_RANK], extents[KERF_MAX_RANK];
    int64_t left;  /* tiles from this one to the end of the walk */
    kf_axes moved; /* where it differs from the tile before; everywhere, if its shape does */
    /* By operand: the offset of the tile's first element, and how far ahead of what they touch kernels
     * prefetch. */
    int64_t offsets[KF_MAX_OPERANDS], aheads[KF_MAX_OPERANDS];
} kf_tile;

/* Starts a walk through tiles [first, last). It is over when none are left. */
void kf_first_tile(kf_tile *tile, const kf_tiling *tiling, int64_t first, int64_t last);
void kf_next_tile(kf_tile *tile, const kf_tiling *tiling);

/* Kernels see a tile as rows: some of its axes run along a row, and the later ones across the rows. Elements
   are numbered as in a full tile, so a tile at the edge may have unused ones among them. */
typedef struct kf_frame {
    kf_axes along, across;
    kf_axes planes; /* those axes across along which an operand's rows need not be evenly apart */
} kf_frame;

/* Of some axes, the first with the smallest stride. */
static inline int kf_finest_axis(const int64_t *strides, kf_axes axes)
{
    int finest = kf_first_axis(axes);
    while ((axes = kf_later_axes(axes)))
        if (kf_abs(strides[kf_first_axis(axes)]) < kf_abs(strides[finest]))
            finest = kf_first_axis(axes);
    return finest;
}

static inline int64_t kf_dot(const int64_t *index, const int64_t *strides, kf_axes axes)
{
    int64_t sum = 0;
    for (; axes; axes = kf_later_axes(axes))
        sum += index[kf_first_axis(axes)] * strides[kf_first_axis(axes)];
    return sum;
}

/* Counts an index up along some axes. Returns false, with the index zero again, after the last. */
static inline bool kf_next_index(int64_t *index, const int64_t *extents, kf_axes axes)
{
    for (; axes; axes = kf_later_axes(axes)) {
        const int axis = kf_first_axis(axes);
        if (++index[axis] < extents[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}

/* How many numbers a box with these extents takes up along some axes of a frame. */
static inline int64_t kf_frame_size(const kf_tiling *tiling, kf_axes axes, const int64_t *extents)
{
    int64_t size = 1;
    for (int64_t scale = 1; axes; axes = kf_later_axes(axes)) {
        size += (extents[kf_first_axis(axes)] - 1) * scale;
        scale *= tiling->extents[kf_first_axis(axes)];
    }
    return size;
}

/* Sets the strides that pack some axes of a full tile, and returns the stride that would come next. */
static inline int64_t kf_pack_axes(int64_t *strides, const kf_tiling *tiling, kf_axes axes, int64_t stride)
{
    for (; axes; axes = kf_later_axes(axes)) {
        strides[kf_first_axis(axes)] = stride;
        stride *= tiling->extents[kf_first_axis(axes)];
    }
    return stride;
}

/* Whether one stride takes an operand through some axes of every tile. With no axes it is left as it was. */
static inline bool kf_single_stride(int64_t *stride, const kf_tiling *tiling, kf_axes axes,
                                    const kf_operand *operand)
{
    if (axes)
        *stride = operand->strides[kf_first_axis(axes)];
    for (; kf_later_axes(axes); axes = kf_later_axes(axes)) {
        const int axis = kf_first_axis(axes), next = kf_first_axis(kf_later_axes(axes));
        if (!kf_has_axis(tiling->whole, axis) ||
            operand->strides[next] != operand->strides[axis] * tiling->extents[axis])
            return false;
    }
    return true;
}

/* How an operand can be shown as the rows of a frame. */
typedef enum kf_feeding {
    KF_DIRECT,
    KF_UNIFORM, /* direct, with one element to a row */
    KF_BUFFERED
} kf_feeding;

static inline kf_feeding kf_feeding_of(const kf_operand *operand, const kf_tiling *tiling, kf_frame frame)
{
    const int64_t adjacent = kf_max(operand->width, 1);
    int64_t step = adjacent, pitch = 0;
    if (!kf_single_stride(&step, tiling, frame.along, operand) ||
        !kf_single_stride(&pitch, tiling, frame.across & ~frame.planes, operand))
        return KF_BUFFERED;
    return step == adjacent ? KF_DIRECT : step == 0 ? KF_UNIFORM : KF_BUFFERED;
}

#endif
