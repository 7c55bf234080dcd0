/* Cuts the tiles of a window into boxes that are a plain copy, a fill, or skipped, and moves those. */
#ifndef KERF_CPU_CUT_H
#define KERF_CPU_CUT_H

#include "cpu/feed.h"
#include "plan/window.h"

typedef struct kf_window_job {
    kf_window_plan plan;
    kf_layout inside; /* the copy as it would be if every window lay inside its tensor */
    kf_walk walk;     /* of that layout */
    /* Values that lie across the samples are transposed into a buffer first. */
    bool gathers;
    kf_feed gather;
    int64_t free_strides[KERF_MAX_RANK]; /* of the side that is not placed, or of that buffer */
} kf_window_job;

/* Copies tiles [first, last). */
void kf_cut_tiles(const kf_window_job *job, int64_t first, int64_t last);

#endif
