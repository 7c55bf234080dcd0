/* What the three ways of moving a window's tiles share. A sample is one index along the axes where positions
 * vary. */
#ifndef KERF_CPU_WINDOW_JOB_H
#define KERF_CPU_WINDOW_JOB_H

#include "cpu/feed.h"
#include "plan/window.h"

/* The rows along a placed first axis, if they are so short that one map of bytes can place each. */
typedef struct kf_short_rows {
    const kf_placement *placement; /* NULL if they are not */
    int64_t to_low, from_low;      /* where their bytes start, from position 0 and from index 0 */
    int64_t to_bytes, from_bytes;
} kf_short_rows;

typedef struct kf_window_job {
    kf_window_plan plan;
    kf_layout inside; /* the copy as it would be if every window lay inside its tensor */
    kf_walk walk;     /* of that layout */
    /* Values that lie across the samples are transposed into a buffer first. */
    bool gathers;
    kf_feed gather;
    int64_t free_strides[KERF_MAX_RANK]; /* of the side that is not placed, or of that buffer */
    kf_short_rows rows;
    int line_axis; /* if each sample is one line of a tile */
    void (*move_tiles)(const struct kf_window_job *job, int64_t first, int64_t last);
} kf_window_job;

/* One of the values of a position, from sample to sample. */
typedef struct kf_reader {
    const char *base; /* NULL if the value is fixed */
    int64_t at, step; /* its offset, or that value */
    int width;        /* of an i32, an i64, or a mask's element */
} kf_reader;

typedef struct kf_positions {
    kf_reader start, length, reverse;
} kf_positions;

KF_ALWAYS_INLINE kf_reader kf_reader_of(const kf_window_plan *plan, int operand, int64_t fixed,
                                        const int64_t *index, int axis)
{
    if (operand == KF_NO_OPERAND)
        return (kf_reader){.at = fixed};
    const kf_operand *o = &plan->layout.operands[operand];
    return (kf_reader){o->base, o->origin + kf_dot(index, o->strides, plan->varying), o->strides[axis],
                       o->width};
}

/* Those of the samples that follow an index along an axis. */
KF_ALWAYS_INLINE kf_positions kf_positions_from(const kf_window_plan *plan, const kf_placement *p,
                                                const int64_t *index, int axis)
{
    return (kf_positions){kf_reader_of(plan, p->start, p->fixed.start, index, axis),
                          kf_reader_of(plan, p->length, p->fixed.length, index, axis),
                          kf_reader_of(plan, p->reverse, p->fixed.reversed, index, axis)};
}

KF_ALWAYS_INLINE int64_t kf_read(const kf_reader *r, int64_t sample)
{
    if (!r->base)
        return r->at;
    const int64_t at = r->at + sample * r->step;
    if (r->width >= 4)
        return kf_load_integer(r->base + at, r->width);
    return r->width ? (int64_t)kf_load_unsigned(r->base + at, r->width)
                    : ((uint8_t)r->base[at / 8] >> (at % 8)) & 1;
}

KF_ALWAYS_INLINE kf_position kf_position_of(const kf_positions *positions, int64_t sample)
{
    return (kf_position){kf_read(&positions->start, sample), kf_read(&positions->length, sample),
                         kf_read(&positions->reverse, sample) != 0};
}

KF_ALWAYS_INLINE kf_position kf_position_at(const kf_window_plan *plan, const kf_placement *p,
                                            const int64_t *index)
{
    const kf_positions positions = kf_positions_from(plan, p, index, 0);
    return kf_position_of(&positions, 0);
}

/* A tile's samples are taken in runs along the first axis that has several. */
typedef struct kf_sample_run {
    int axis;
    int64_t count;
    int64_t index[KERF_MAX_RANK];       /* of its first sample, in the layout */
    int64_t free_offset, placed_offset; /* of that one, in the tile */
    kf_axes outer;                      /* along these are the other runs */
    int64_t within[KERF_MAX_RANK];
} kf_sample_run;

static inline void kf_first_samples(kf_sample_run *run, const kf_window_job *job, const kf_tile *tile)
{
    const kf_axes samples = job->plan.varying & job->walk.schedule.tiling.spanned;
    run->axis = samples ? kf_first_axis(samples) : 0;
    run->count = samples ? tile->extents[run->axis] : 1;
    run->outer = kf_later_axes(samples);
    run->free_offset = run->placed_offset = 0;
    memcpy(run->index, tile->start, sizeof run->index);
    memset(run->within, 0, sizeof run->within);
}

/* Returns false after the last. */
static inline bool kf_next_samples(kf_sample_run *run, const kf_window_job *job, const kf_tile *tile)
{
    if (!kf_next_index(run->within, tile->extents, run->outer))
        return false;
    for (int axis = 0; axis < job->plan.layout.rank; axis++)
        run->index[axis] = tile->start[axis] + run->within[axis];
    run->free_offset = kf_dot(run->within, job->free_strides, run->outer);
    run->placed_offset = kf_dot(run->within, kf_placed_operand(&job->plan)->strides, run->outer);
    return true;
}

/* The ends of a tile, with the placed tensor at position 0. */
kf_ends kf_window_ends(const kf_window_job *job, const kf_tile *tile, kf_tile_buffer *buffer);

/* Sets the job's rows. */
void kf_find_short_rows(kf_window_job *job);
void kf_map_row(kf_row_map *map, const kf_window_job *job, kf_position at);

/* These move tiles [first, last). The first takes any window. The others need samples that are one line of a
   tile, and the last that those are short rows. */
void kf_cut_boxes(const kf_window_job *job, int64_t first, int64_t last);
void kf_cut_lines(const kf_window_job *job, int64_t first, int64_t last);
void kf_map_samples(const kf_window_job *job, int64_t first, int64_t last);

#endif
