/* Runs a select plan tile by tile: the condition becomes bits, and the bits blend the branches. */
#include <fenv.h>

#include "cpu/bit_output.h"
#include "cpu/condition.h"
#include "cpu/copy.h"
#include "cpu/engines.h"
#include "cpu/scatter.h"
#include "cpu/small.h"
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
        return (kf_rows){(char *)&branch->constant, .uniform = true};
    return kf_read_rows(feed, &space->tile, &space->buffers[!side]);
}

static void blend_tile(const select_job *job, kf_workspace *space, const kf_bit_rows *bits)
{
    const kf_walk *walk = &job->walk;
    const bool in_place = job->plan->if_false.operand == KF_OUT, drains = job->drain.feeding == KF_BUFFERED;
    if (in_place && is_empty(bits, bits->flip))
        return;
    const kf_rows a = branch_rows(job, space, bits, true);
    if (in_place && drains && kf_scatter_if_sparse(bits, &a, walk, &space->tile))
        return;
    const kf_rows b = branch_rows(job, space, bits, false);
    const kf_rows out = drains ? (kf_rows){space->buffers[0].bytes, .pitch = job->drain.pitch}
                               : kf_read_rows(&job->drain, &space->tile, NULL);
    walk->kernels->blend(&out, bits, &a, in_place && !drains ? NULL : &b, job->drain.operand->width);
    if (drains)
        kf_drain(&job->drain, walk, &space->tile, &space->buffers[0]);
}

static void select_piece(void *shared, const kf_piece *piece)
{
    const select_job *job = shared;
    const kf_walk *walk = &job->walk;
    const kf_tiling *tiling = &walk->schedule.tiling;
    kf_workspace space;
    kf_tile *tile = &space.tile;
    kf_bit_rows bits = {0};
    for (kf_first_tile(tile, tiling, piece->first, piece->last); tile->left; kf_next_tile(tile, tiling)) {
        space.buffers[0].holds = space.buffers[1].holds = NULL;
        if (tile->moved == UINT32_MAX || (tile->moved & job->tests.varying))
            bits = kf_evaluate(&job->tests, walk, &space);
        if (walk->layout->operands[KF_OUT].width)
            blend_tile(job, &space, &bits);
        else
            kf_write_bits(&bits, walk, tile, space.spare);
    }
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

__attribute__((noinline)) static void run_select(kerf_context *ctx, const kf_select_plan *plan)
{
    select_job job;
    const kf_schedule *schedule = &job.walk.schedule;
    job.plan = plan;
    job.walk.kernels = ctx->state;
    job.walk.layout = &plan->layout;
    kf_schedule_select(&job.walk.schedule, plan, kf_machine_of(ctx));
    const char *kernel = "select bits";
    kf_plan_tests(&job.tests, plan, &job.walk);
    if (plan->layout.operands[KF_OUT].width) {
        kernel = schedule->tiling.transposes ? "select tiles"
                 : schedule->frame.along > 1 ? "select short rows"
                                             : "select rows";
        kf_plan_drain(&job.drain, &job.walk);
        if (plan->if_true.operand != KF_NO_OPERAND)
            kf_plan_feed(&job.if_true, &job.walk, plan->if_true.operand, schedule->frame, true);
        if (plan->if_false.operand != KF_NO_OPERAND)
            kf_plan_feed(&job.if_false, &job.walk, plan->if_false.operand, schedule->frame, true);
    }
    kf_piece_task task = select_piece;
    for (int i = 0; i < plan->term_count; i++)
        if (plan->terms[i].kind == KF_TERM_CLOSE)
            task = select_piece_in_default_mode;
    kf_run_pieces(ctx, kernel, schedule->split, task, &job);
}

kerf_status kf_cpu_select(kerf_context *ctx, const kf_select_plan *plan)
{
    if (plan->term_count == 0)
        kf_copy_or_fill(ctx, plan);
    else if (!kf_select_if_small(ctx, plan))
        run_select(ctx, plan);
    return KERF_OK;
}
