/* The arithmetic of terms that the CPU and CUDA kernels share. */
#ifndef KERF_PLAN_TERM_MATH_H
#define KERF_PLAN_TERM_MATH_H

#include <math.h>

#include <kerf/condition.h>

#include "core/portable.h"

/* Needs round-to-nearest, denormals, and a compiler that does not fuse the multiply and the add. */
KF_INLINE bool kf_is_close(double a, double b, kerf_tolerance tolerance)
{
    const bool near = fabs(a - b) <= tolerance.absolute + tolerance.relative * fabs(b);
    return (near & (fabs(b) < INFINITY)) | (a == b) | (tolerance.equal_nan & (a != a) & (b != b));
}

/* A run of positions [first, last). */
typedef struct kf_run {
    int64_t first, last;
} kf_run;

/* The k in [0, count) at which index + k * step >= limit, for a step of -1, 0 or 1. The run starts at 0 or
   ends at count, so the rest is one run too. */
KF_INLINE kf_run kf_run_at_least(int64_t index, int64_t step, int64_t limit, int64_t count)
{
    const int64_t gap = kf_clamp(limit, -2 * KERF_MAX_SIZE, 2 * KERF_MAX_SIZE) - index;
    kf_run run = {0, count};
    if (step > 0)
        run.first = kf_clamp(gap, 0, count);
    else if (step < 0)
        run.last = kf_clamp(1 - gap, 0, count);
    else if (gap > 0)
        run.last = 0;
    return run;
}

#endif
