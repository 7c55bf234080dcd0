/* Kernels take rows that lie evenly apart. A tile that has others is handed to them one plane at a time. */
#ifndef KERF_CPU_PLANE_H
#define KERF_CPU_PLANE_H

#include "cpu/kernels.h"
#include "cpu/tile.h"

typedef struct kf_plane {
    kf_bit_rows bits;
    int64_t row;  /* the number of its first, in the tile */
    kf_axes axes; /* along which planes are counted; none if the whole tile is one */
    int64_t index[KERF_MAX_RANK], rows_apart[KERF_MAX_RANK];
} kf_plane;

static inline void kf_first_plane(kf_plane *plane, const kf_bit_rows *bits, bool is_uneven, kf_frame frame,
                                  const kf_tiling *tiling, const kf_tile *tile)
{
    plane->bits = *bits;
    plane->row = 0;
    plane->axes = is_uneven ? frame.planes : 0;
    if (!plane->axes)
        return;
    plane->bits.count = kf_frame_size(tiling, frame.across & ~frame.planes, tile->extents);
    memset(plane->index, 0, sizeof plane->index);
    kf_pack_axes(plane->rows_apart, tiling, frame.across, 1);
}

/* Returns false after the last. */
static inline bool kf_next_plane(kf_plane *plane, const kf_tile *tile)
{
    if (!kf_next_index(plane->index, tile->extents, plane->axes))
        return false;
    const int64_t row = kf_dot(plane->index, plane->rows_apart, plane->axes);
    plane->bits.words += (row - plane->row) * plane->bits.pitch;
    plane->row = row;
    return true;
}

static inline int64_t kf_plane_offset(const kf_plane *plane, int64_t pitch, const int64_t *strides)
{
    return strides ? kf_dot(plane->index, strides, plane->axes) : plane->row * pitch;
}

/* Where a plane's rows start, if the tile's start at first. */
static inline char *kf_plane_start(const kf_plane *plane, char *first, const kf_rows *rows)
{
    return first + kf_plane_offset(plane, rows->pitch, rows->strides);
}

#endif
