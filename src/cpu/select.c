/* Runs a select plan tile by tile: the condition becomes bits, and the bits blend the branches. */
#include <fenv.h>

#include "cpu/bit_output.h"
#include "cpu/condition.h"
#include "cpu/engines.h"
#include "cpu/threads.h"

typedef struct select_job {
    const kf_select_plan *plan;
    kf_walk walk;
    kf_feed if_true, if_false, drain;
    kf_tests tests;
} select_job;

/* Whether no bit, once flipped, is set. The unused ones of a tile at the edge can only make that false. */
static bool is_empty(const kf_bit_rows *bits, uint64_t flip)
{
    for (int64_t row = 0; row < (bits->pitch ? bits->count : 1); row++)
        for (int64_t i = 0; i < bits->length; i += KF_WORD_BITS)
            if ((bits->words[row * bits->pitch + i / KF_WORD_BITS] ^ flip) & kf_low_bits(bits->length - i))
                return false;
    return true;
}

static kf_rows branch_rows(const select_job *job, kf_workspace *space, const kf_bit_rows *bits, bool side)
{
    const kf_branch *branch = side ? &job->plan->if_true : &job->plan->if_false;
    const kf_feed *feed = side ? &job->if_true : &job->if_false;
    if (branch->operand == KF_NO_OPERAND ||
        (feed->feeding == KF_BUFFERED && is_empty(bits, side ? bits->flip : ~bits->flip)))
        return (kf_rows){(char *)&branch->constant, 0, true};
    return kf_read_rows(feed, &job->walk, &space->tile, &space->buffers[!side]);
}

static void blend_tile(const select_job *job, kf_workspace *space, const kf_bit_rows *bits)
{
    const kf_walk *walk = &job->walk;
    const bool in_place = job->plan->if_false.operand == KF_OUT, drains = job->drain.feeding == KF_BUFFERED;
    if (in_place && drains && is_empty(bits, bits->flip))
        return;
    const kf_rows a = branch_rows(job, space, bits, true), b = branch_rows(job, space, bits, false);
    const kf_rows out = drains ? (kf_rows){space->buffers[0].bytes, job->drain.pitch, false}
                               : kf_read_rows(&job->drain, walk, &space->tile, NULL);
    walk->kernels->blend(&out, bits, &a, in_place && !drains ? NULL : &b, job->drain.operand->width);
    if (drains)
        kf_drain(&job->drain, walk, &space->tile, &space->buffers[0]);
}

static void select_tile(const select_job *job, kf_workspace *space)
{
    const kf_walk *walk = &job->walk;
    space->buffers[0].holds = space->buffers[1].holds = NULL;
    if (!walk->layout->operands[KF_OUT].width) {
        const kf_bit_rows bits = kf_evaluate(&job->tests, walk, space);
        kf_write_bits(&bits, walk, &space->tile);
    } else if (job->tests.count) {
        const kf_bit_rows bits = kf_evaluate(&job->tests, walk, space);
        blend_tile(job, space, &bits);
    } else {
        kf_read_rows(&job->if_true, walk, &space->tile, &space->buffers[0]);
        kf_drain(&job->drain, walk, &space->tile, &space->buffers[0]);
    }
}

static void select_piece(void *shared, const kf_piece *piece)
{
    const select_job *job = shared;
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    kf_workspace space;
    kf_seek_tile(&space.tile, tiling, piece->first);
    for (int64_t i = piece->first; i < piece->last; i++, kf_next_tile(&space.tile, tiling))
        select_tile(job, &space);
    if (job->walk.schedule.streams)
        job->walk.kernels->fence();
}

/* For is_close, the only term that does floating-point arithmetic. */
static void select_piece_in_default_mode(void *shared, const kf_piece *piece)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    select_piece(shared, piece);
    fesetenv(&callers);
}

typedef struct move_job {
    const kf_walk *walk;
    const kf_operand *source;
    kf_route route;
} move_job;

static void move_piece(void *shared, const kf_piece *piece)
{
    const move_job *job = shared;
    const kf_walk *walk = job->walk;
    kf_tile tile;
    kf_seek_tile(&tile, &walk->schedule.tiling, piece->first);
    for (int64_t i = piece->first; i < piece->last; i++, kf_next_tile(&tile, &walk->schedule.tiling))
        kf_move_tile(&job->route, &walk->layout->operands[KF_OUT], job->source, walk, &tile);
    if (walk->schedule.streams)
        walk->kernels->fence();
}

static void run_move(kerf_context *ctx, const kf_select_plan *plan, const kf_walk *walk)
{
    const kf_branch *branch = &plan->if_true;
    const kf_operand constant = {.base = (char *)&branch->constant, .size = sizeof branch->constant};
    move_job job;
    job.walk = walk;
    job.source = branch->operand == KF_NO_OPERAND ? &constant : &plan->layout.operands[branch->operand];
    kf_plan_move(&job.route, &plan->layout.operands[KF_OUT], job.source, walk);
    kf_run_pieces(ctx, kf_route_name(&job.route), walk->schedule.split, move_piece, &job);
}

static void run_buffered_move(kerf_context *ctx, select_job *job)
{
    kf_plan_gather(&job->if_true, &job->walk, job->plan->if_true.operand);
    kf_plan_scatter(&job->drain, &job->walk);
    job->tests.count = 0;
    kf_run_pieces(ctx, kf_route_name(&job->if_true.route), job->walk.schedule.split, select_piece, job);
}

static void run_select(kerf_context *ctx, select_job *job)
{
    const kf_select_plan *plan = job->plan;
    const kf_schedule *schedule = &job->walk.schedule;
    const char *kernel = "select bits";
    kf_plan_tests(&job->tests, plan, &job->walk);
    if (plan->layout.operands[KF_OUT].width) {
        kernel = schedule->tiling.transposes ? "select tiles"
                 : schedule->frame.along > 1 ? "select short rows"
                                             : "select rows";
        kf_plan_drain(&job->drain, &job->walk);
        if (plan->if_true.operand != KF_NO_OPERAND)
            kf_plan_feed(&job->if_true, &job->walk, plan->if_true.operand, schedule->frame, true);
        if (plan->if_false.operand != KF_NO_OPERAND)
            kf_plan_feed(&job->if_false, &job->walk, plan->if_false.operand, schedule->frame, true);
    }
    kf_piece_task task = select_piece;
    for (int i = 0; i < plan->term_count; i++)
        if (plan->terms[i].kind == KF_TERM_CLOSE)
            task = select_piece_in_default_mode;
    kf_run_pieces(ctx, kernel, schedule->split, task, job);
}

kerf_status kf_cpu_select(kerf_context *ctx, const kf_select_plan *plan)
{
    select_job job;
    job.plan = plan;
    job.walk.kernels = ctx->state;
    job.walk.layout = &plan->layout;
    kf_schedule_select(&job.walk.schedule, plan, kf_machine_of(ctx));
    if (job.walk.schedule.is_move)
        run_move(ctx, plan, &job.walk);
    else if (plan->term_count == 0 && plan->layout.operands[KF_OUT].width)
        run_buffered_move(ctx, &job);
    else
        run_select(ctx, &job);
    return KERF_OK;
}
