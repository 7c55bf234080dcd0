/* Free views. Each describes x's memory anew, moves no data, and borrows. view may be x itself, which then
   keeps its reference. Axes may be negative; a repeated or out-of-range axis is an error. */
#ifndef KERF_VIEW_H
#define KERF_VIEW_H

#include <kerf/tensor.h>

/* NumPy's start:stop:step. Negative bounds count from the end, bounds clamp, and step 0 is an error. */
typedef struct kerf_range {
    int64_t start, stop, step;
} kerf_range;
KERF_ASSERT_SIZE(kerf_range, 24);

/* A whole axis, in the direction of step: NumPy's ::step. */
KERF_API kerf_range kerf_every(int64_t step);

/* Burn's slice: takes [start, end), and a negative step walks it from end - 1. (2, 8, -2) is 7, 5, 3. */
KERF_API kerf_range kerf_interval(int64_t start, int64_t end, int64_t step);

/* One range for each of the first count axes. Later axes are taken whole. */
KERF_API KERF_MUST_USE kerf_status kerf_view_slice(kerf_tensor *view, const kerf_tensor *x,
                                                   const kerf_range *ranges, int count);

KERF_API KERF_MUST_USE kerf_status kerf_view_flip(kerf_tensor *view, const kerf_tensor *x, const int *axes,
                                                  int count);

/* Axis i of the view is axis axes[i] of x. count must be x's rank. */
KERF_API KERF_MUST_USE kerf_status kerf_view_permute(kerf_tensor *view, const kerf_tensor *x, const int *axes,
                                                     int count);

/* Broadcasts x to shape. */
KERF_API KERF_MUST_USE kerf_status kerf_view_expand(kerf_tensor *view, const kerf_tensor *x, int rank,
                                                    const int64_t *shape);

/* length elements from start, which may count from the end. Unlike a range, it must lie inside the axis. */
KERF_API KERF_MUST_USE kerf_status kerf_view_narrow(kerf_tensor *view, const kerf_tensor *x, int axis,
                                                    int64_t start, int64_t length);

/* The same elements in row-major order, in another shape. One extent may be -1, to be inferred. An error if
   x's strides would need a copy. */
KERF_API KERF_MUST_USE kerf_status kerf_view_reshape(kerf_tensor *view, const kerf_tensor *x, int rank,
                                                     const int64_t *shape);

#endif
