/* Runs window plans. Each tile is cut into boxes that are a plain copy, a fill, or skipped. */
#include "cpu/engines.h"
#include "cpu/route.h"
#include "cpu/threads.h"
#include "engine/engine.h"

typedef struct window_job {
    const kf_kernels *kernels;
    kf_window_plan plan;
    kf_schedule schedule;
} window_job;

/* The part of a tile that is being copied. */
typedef struct cutter {
    const window_job *job;
    kf_tile tile, box;
    kf_position positions[KERF_MAX_RANK]; /* by placement */
    int64_t placed_strides[KERF_MAX_RANK];
} cutter;

static const char *element_at(const kf_layout *layout, int operand, const int64_t *index)
{
    const kf_operand *o = &layout->operands[operand];
    return o->base + (o->origin + kf_dot(index, o->strides, (1U << layout->rank) - 1));
}

static bool read_flag(const kf_layout *layout, int operand, const int64_t *index)
{
    const kf_operand *mask = &layout->operands[operand];
    if (mask->width)
        return kf_load_unsigned(element_at(layout, operand, index), mask->width) != 0;
    const int64_t bit = mask->origin + kf_dot(index, mask->strides, (1U << layout->rank) - 1);
    return ((uint8_t)mask->base[bit / 8] >> (bit % 8)) & 1;
}

static kf_position read_position(const kf_layout *layout, const kf_placement *p, const int64_t *index)
{
    kf_position at = p->fixed;
    if (p->start != KF_NO_OPERAND)
        at.start = kf_load_integer(element_at(layout, p->start, index), layout->operands[p->start].width);
    if (p->length != KF_NO_OPERAND)
        at.length = kf_load_integer(element_at(layout, p->length, index), layout->operands[p->length].width);
    if (p->reverse != KF_NO_OPERAND)
        at.reversed = read_flag(layout, p->reverse, index);
    return at;
}

static void move_box(const cutter *c, kf_action action, int64_t placed_offset)
{
    const kf_window_plan *plan = &c->job->plan;
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT], *source = &layout->operands[KF_SOURCE];
    const kf_axes axes = (1U << layout->rank) - 1;
    const int64_t to_at =
        out->origin + kf_dot(c->box.start, out->strides, axes) + (plan->writes ? placed_offset : 0);
    const int64_t from_at =
        source->origin + kf_dot(c->box.start, source->strides, axes) + (plan->writes ? 0 : placed_offset);
    const int64_t *to = plan->writes ? c->placed_strides : out->strides;
    const int64_t *from = plan->writes ? source->strides : c->placed_strides;
    const bool fills = action == KF_FILL;
    kf_route route;
    kf_plan_route(&route,
                  &(kf_box){out->width, axes, axes, c->box.extents, to, fills ? kf_no_strides : from, 1},
                  c->job->kernels);
    const kf_trip trip = {.to = out->base + to_at,
                          .from = fills ? (const char *)&plan->fill : source->base + from_at,
                          .source_end = fills ? (const char *)(&plan->fill + 1) : source->base + source->size,
                          .extents = c->box.extents,
                          .streams = c->job->schedule.streams};
    kf_follow_route(&route, &trip);
}

/* Cuts the box into segments along this placement's axis and those of the earlier ones. */
static void cut(cutter *c, int placement, kf_action action, int64_t placed_offset)
{
    if (placement < 0) {
        move_box(c, action, placed_offset);
        return;
    }
    const kf_placement *p = &c->job->plan.placements[placement];
    const int64_t start = c->box.start[p->axis], extent = c->box.extents[p->axis];
    for (int64_t done = 0; done < extent;) {
        const kf_segment segment = kf_place(p, c->positions[placement], start + done);
        const int64_t length = kf_min(segment.length, extent - done);
        c->box.start[p->axis] = start + done;
        c->box.extents[p->axis] = length;
        c->placed_strides[p->axis] = segment.step;
        if (segment.action == KF_COPY)
            cut(c, placement - 1, action, placed_offset + segment.offset);
        else if (segment.action == KF_FILL)
            cut(c, placement - 1, KF_FILL, 0);
        done += length;
    }
    c->box.start[p->axis] = start;
    c->box.extents[p->axis] = extent;
}

/* Takes one index at a time along the axes where positions vary. */
static void copy_tile(cutter *c)
{
    const kf_window_plan *plan = &c->job->plan;
    int64_t sample[KERF_MAX_RANK] = {0};
    do {
        for (int axis = 0; axis < plan->layout.rank; axis++) {
            c->box.start[axis] = c->tile.start[axis] + sample[axis];
            c->box.extents[axis] = kf_has_axis(plan->varying, axis) ? 1 : c->tile.extents[axis];
        }
        for (int i = 0; i < plan->placement_count; i++)
            c->positions[i] = read_position(&plan->layout, &plan->placements[i], c->box.start);
        cut(c, plan->placement_count - 1, KF_COPY, 0);
    } while (kf_next_index(sample, c->tile.extents, plan->varying));
}

static void window_piece(void *shared, const kf_piece *piece)
{
    const window_job *job = shared;
    const kf_tiling *tiling = &job->schedule.tiling;
    cutter c;
    c.job = job;
    memcpy(c.placed_strides, job->plan.layout.operands[job->plan.writes ? KF_OUT : KF_SOURCE].strides,
           sizeof c.placed_strides);
    kf_seek_tile(&c.tile, tiling, piece->first);
    for (int64_t i = piece->first; i < piece->last; i++, kf_next_tile(&c.tile, tiling))
        copy_tile(&c);
    if (job->schedule.streams)
        job->kernels->fence();
}

kerf_status kf_cpu_window(kerf_context *ctx, const kf_window_request *requests, int count)
{
    window_job job;
    job.kernels = ctx->state;
    for (int i = 0; i < count; i++) {
        if (!kf_plan_window(&job.plan, &requests[i]))
            continue;
        kf_report_layout(&ctx->report, &job.plan.layout);
        kf_schedule_window(&job.schedule, &job.plan, kf_machine_of(ctx));
        kf_run_pieces(ctx, "window", job.schedule.split, window_piece, &job);
    }
    return KERF_OK;
}
