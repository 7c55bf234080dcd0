/* The elements of a source that a view covers, within any windows that a call places in it. */
#ifndef KERF_BENCH_REGION_H
#define KERF_BENCH_REGION_H

#include "job/model.h"

typedef struct region {
    const kerf_tensor *view;
    const kerf_window *windows;
    int window_count;
    int64_t extents[KERF_MAX_RANK]; /* the view's, or a window's if that is less */
    int64_t count;                  /* their product */
    int64_t lowest, span;           /* of the view, as offsets in its source */
    int order[KERF_MAX_RANK];       /* axes, by falling |stride| */
} region;

/* placed is the call whose windows lie in the view, or NULL. */
region region_of(const kerf_tensor *view, const call *placed);

/* The nth of a sequence that spreads evenly over the extents. False where a window leaves the tensor. */
bool region_sample(const region *r, int64_t n, point *p);

/* Whether the element at an offset in the source is in the region, and where. */
bool region_locate(const region *r, int64_t offset, point *p);

#endif
