#include "job/region.h"

#include <math.h>
#include <stdlib.h>

region region_of(const kerf_tensor *view, const call *placed)
{
    region r = {.view = view, .count = 1, .lowest = offset_at(view, &(point){.rank = view->rank}), .span = 1};
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t reach = (view->shape[axis] - 1) * view->strides[axis];
        r.extents[axis] = view->shape[axis];
        r.lowest += reach < 0 ? reach : 0;
        r.span += llabs(reach);
        int place = axis;
        for (; place > 0 && llabs(view->strides[r.order[place - 1]]) < llabs(view->strides[axis]); place--)
            r.order[place] = r.order[place - 1];
        r.order[place] = axis;
    }
    if (placed) {
        r.windows = placed->windows;
        r.window_count = placed->window_count;
    }
    for (const kerf_window *w = r.windows; w < r.windows + r.window_count; w++)
        if (w->size < r.extents[w->axis])
            r.extents[w->axis] = w->size;
    for (int axis = 0; axis < view->rank; axis++)
        r.count *= r.extents[axis];
    return r;
}

static bool in_window(const region *r, const kerf_window *w, const point *p)
{
    const int64_t extent = r->view->shape[w->axis], position = p->at[w->axis];
    const int64_t step = position - (int64_t)value_at(w->start, p);
    if (w->boundary == KERF_WRAP)
        return modulo(step, extent) < w->size;
    return position < extent && step >= 0 && step < w->size;
}

bool region_sample(const region *r, int64_t n, point *p)
{
    /* Multiples of the square roots of primes, modulo 1, fill a box far more evenly than random points. */
    static const double primes[KERF_MAX_RANK] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    p->rank = r->view->rank;
    for (int axis = 0; axis < p->rank; axis++) {
        const double turns = (double)n * sqrt(primes[p->rank - 1 - axis]);
        p->at[axis] = (int64_t)((turns - floor(turns)) * (double)r->extents[axis]);
    }
    for (const kerf_window *w = r->windows; w < r->windows + r->window_count; w++) {
        const int64_t start = (int64_t)value_at(w->start, p);
        if (w->boundary == KERF_WRAP)
            p->at[w->axis] = modulo(start + p->at[w->axis], r->view->shape[w->axis]);
        else if (start > 0)
            p->at[w->axis] += start;
        if (!in_window(r, w, p))
            return false;
    }
    return true;
}

/* In a slice of a row-major tensor each stride exceeds the span of the smaller ones, so division finds p. */
bool region_locate(const region *r, int64_t offset, point *p)
{
    int64_t rest = offset - r->lowest;
    if (rest < 0)
        return false;
    p->rank = r->view->rank;
    for (int i = 0; i < p->rank; i++) {
        const int axis = r->order[i];
        const int64_t extent = r->view->shape[axis], stride = r->view->strides[axis];
        const int64_t steps = extent > 1 ? rest / llabs(stride) : 0;
        if (steps >= extent)
            return false;
        rest -= steps * llabs(stride);
        p->at[axis] = stride < 0 ? extent - 1 - steps : steps;
    }
    for (const kerf_window *w = r->windows; w < r->windows + r->window_count; w++)
        if (!in_window(r, w, p))
            return false;
    return rest == 0;
}
