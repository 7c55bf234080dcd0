#include "cpu/copy.h"

#include "cpu/feed.h"
#include "cpu/threads.h"

typedef struct copy_job {
    kf_walk walk;
    const kf_branch *source;
    kf_route route;        /* straight from the source to the output */
    kf_feed gather, drain; /* or by way of a buffer, from which whole cache lines can be streamed */
} copy_job;

static const int64_t *strides_of(const kf_branch *source, const kf_layout *layout)
{
    return source->operand == KF_NO_OPERAND ? kf_no_strides : layout->operands[source->operand].strides;
}

static void copy_tile(const copy_job *job, const kf_tile *tile, kf_tile_buffer *buffer)
{
    const kf_walk *walk = &job->walk;
    if (!walk->schedule.is_move) {
        buffer->holds = NULL;
        kf_gather(&job->gather, tile, buffer);
        kf_drain(&job->drain, walk, tile, buffer);
        return;
    }
    const bool fills = job->source->operand == KF_NO_OPERAND;
    kf_ends ends = kf_ends_of(walk, tile, KF_OUT, fills ? KF_OUT : job->source->operand);
    if (fills)
        kf_read_constant(&ends, &job->source->constant);
    kf_follow_route(&job->route, &ends, tile->extents);
}

static void copy_piece(void *shared, const kf_piece *piece)
{
    const copy_job *job = shared;
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    kf_tile tile;
    kf_tile_buffer buffer;
    for (kf_first_tile(&tile, tiling, piece->first, piece->last); tile.left; kf_next_tile(&tile, tiling))
        copy_tile(job, &tile, &buffer);
    if (job->walk.schedule.streams)
        job->walk.kernels->fence();
}

__attribute__((noinline)) static void copy_tiles(kerf_context *ctx, const kf_select_plan *plan)
{
    const kf_operand *out = &plan->layout.operands[KF_OUT];
    copy_job job;
    job.source = &plan->if_true;
    job.walk.kernels = ctx->state;
    job.walk.layout = &plan->layout;
    kf_schedule_select(&job.walk.schedule, plan, KF_OUT, kf_machine_of(ctx));
    const kf_route *named = &job.route;
    if (job.walk.schedule.is_move) {
        kf_plan_move(&job.route, &job.walk, out->width, out->strides, strides_of(job.source, &plan->layout));
    } else {
        kf_plan_gather(&job.gather, &job.walk, job.source->operand);
        kf_plan_scatter(&job.drain, &job.walk, KF_OUT);
        named = &job.gather.route;
    }
    kf_run_pieces(ctx, kf_route_name(named), job.walk.schedule.split, copy_piece, &job);
}

/* A copy that would be one tile needs no schedule. */
static void copy_whole(kerf_context *ctx, const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    kf_ends ends = {.to = out->base + out->origin};
    if (plan->if_true.operand == KF_NO_OPERAND) {
        kf_read_constant(&ends, &plan->if_true.constant);
    } else {
        const kf_operand *source = &layout->operands[plan->if_true.operand];
        ends.from = source->base + source->origin;
        ends.source_end = source->base + source->size;
    }
    const kf_axes axes = kf_all_axes(layout->rank);
    const kf_box box = {
        out->width, axes, axes, layout->extents, out->strides, strides_of(&plan->if_true, layout), 1};
    kf_route route;
    kf_plan_route(&route, &box, ctx->state);
    kf_follow_route(&route, &ends, layout->extents);
    kf_report_kernel(ctx, kf_route_name(&route), kf_one_piece(1));
}

void kf_copy_or_fill(kerf_context *ctx, const kf_select_plan *plan)
{
    if (kf_layout_count(&plan->layout) * plan->layout.operands[KF_OUT].width <= KF_BUFFER_BYTES ||
        kf_is_one_tile(&plan->layout, kf_machine_of(ctx)))
        copy_whole(ctx, plan);
    else
        copy_tiles(ctx, plan);
}
