/* Where a window's indices fall in a tensor, along one axis. The CPU and CUDA kernels share this. */
#ifndef KERF_PLAN_PLACEMENT_H
#define KERF_PLAN_PLACEMENT_H

#include <kerf/window.h>

#include "core/portable.h"

/* The three values that may come from tensors. */
typedef struct kf_position {
    int64_t start, length;
    bool reversed;
} kf_position;

typedef struct kf_placement {
    int64_t size, extent; /* of the window and of the placed tensor, in positions */
    int64_t stride;       /* bytes between positions */
    /* Adjacent elements in each position, such as a pixel's channels. Above 1 only if never reversed. */
    int64_t scale;
    kf_position fixed;
    int8_t start, length; /* i32 or i64 operands that replace the fixed values, or KF_NO_OPERAND */
    int8_t reverse;       /* likewise, a mask of any width */
    uint8_t axis;         /* of the layout, whose extent is size * scale */
    uint8_t boundary, tail;
    uint8_t width; /* bytes in an element */
    bool writes;
} kf_placement;

/* In rising order of precedence, for an element that several axes place. */
typedef enum kf_action { KF_COPY, KF_FILL, KF_SKIP } kf_action;

/* The next length elements take one action. If copied, they lie at offset + k * step bytes. */
typedef struct kf_segment {
    kf_action action;
    int64_t length;
    int64_t offset, step;
} kf_segment;

/* Positions that follow each other in one direction: 1, -1, or 0 to stay. */
typedef struct kf_stretch {
    kf_action action;
    int64_t position, direction, length;
} kf_stretch;

/* (start + shift) mod period, exactly. Division is slow on a GPU, and positions are mostly near. */
KF_INLINE int64_t kf_phase(int64_t start, int64_t shift, int64_t period)
{
    if (start < -period || start > period)
        start %= period;
    int64_t phase = start + shift;
    if (phase < -period || phase >= 2 * period)
        phase %= period;
    if (phase < 0)
        return phase + period;
    return phase >= period ? phase - period : phase;
}

KF_INLINE kf_stretch kf_stretch_inside(int64_t position, int64_t direction, int64_t extent)
{
    const kf_stretch inside = {KF_COPY, position, direction,
                               direction > 0 ? extent - position : position + 1};
    return inside;
}

/* Applies the boundary rule to the walk that sets out from start + shift. */
KF_INLINE kf_stretch kf_stretch_from(const kf_placement *p, int64_t start, int64_t shift, int64_t direction)
{
    const int64_t extent = p->extent;
    if (p->boundary == KERF_WRAP)
        return kf_stretch_inside(kf_phase(start, shift, extent), direction, extent);
    if (p->boundary == KERF_REFLECT && extent > 1) {
        const int64_t period = 2 * (extent - 1);
        const int64_t phase = kf_phase(start, shift, period);
        return phase < extent ? kf_stretch_inside(phase,
                                                  phase == extent - 1 ? -1
                                                  : phase             ? direction
                                                                      : 1,
                                                  extent)
                              : kf_stretch_inside(period - phase, -direction, extent);
    }
    const int64_t position = kf_clamp(start, -2 * KERF_MAX_SIZE, 2 * KERF_MAX_SIZE) + shift;
    if (position >= 0 && position < extent)
        return kf_stretch_inside(position, direction, extent);

    const bool before = position < 0;
    kf_stretch outside = {KF_COPY, before ? 0 : extent - 1, 0, KERF_MAX_SIZE};
    if (before == (direction > 0))
        outside.length = before ? -position : position - extent + 1;
    if (p->boundary == KERF_SKIP || p->boundary == KERF_CONSTANT)
        outside.action = p->boundary == KERF_SKIP ? KF_SKIP : KF_FILL;
    return outside;
}

/* The stretch that starts at index i of the window. */
KF_INLINE kf_stretch kf_stretch_at(const kf_placement *p, kf_position at, int64_t i)
{
    const int64_t length = kf_clamp(at.length, 0, p->size);
    const bool in_tail = i >= length;
    if (in_tail && p->tail != KERF_TAIL_FORWARD) {
        const kf_stretch tail = {p->tail == KERF_TAIL_SKIP ? KF_SKIP : KF_FILL, 0, 0, p->size - i};
        return tail;
    }
    if (p->writes && p->boundary == KERF_WRAP && i + p->extent < length) {
        const kf_stretch overwritten = {KF_SKIP, 0, 0, length - p->extent - i};
        return overwritten;
    }
    const bool backwards = at.reversed && !in_tail;
    kf_stretch stretch = kf_stretch_from(p, at.start, backwards ? length - 1 - i : i, backwards ? -1 : 1);
    stretch.length = kf_min(stretch.length, (in_tail ? p->size : length) - i);
    return stretch;
}

/* The segment that starts at an index of the layout's axis. It has at least one element, and ends within the
   axis. */
KF_INLINE kf_segment kf_place(const kf_placement *p, kf_position at, int64_t index)
{
    if (p->scale == 1) {
        const kf_stretch s = kf_stretch_at(p, at, index);
        const kf_segment segment = {s.action, s.length, s.position * p->stride, s.direction * p->stride};
        return segment;
    }
    const int64_t i = index <= UINT32_MAX && p->scale <= UINT32_MAX ? (uint32_t)index / (uint32_t)p->scale
                                                                    : index / p->scale;
    const int64_t within = index - i * p->scale;
    const kf_stretch s = kf_stretch_at(p, at, i);
    const int64_t positions = s.action == KF_COPY && s.direction != 1 ? 1 : s.length;
    const kf_segment segment = {s.action, positions * p->scale - within,
                                s.position * p->stride + within * p->width, p->width};
    return segment;
}

#endif
