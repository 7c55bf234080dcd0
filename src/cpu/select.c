/* Runs a select plan tile by tile: the condition becomes bits, and the bits blend the branches. */
#include "cpu/bit_output.h"
#include "cpu/condition.h"
#include "cpu/copy.h"
#include "cpu/engines.h"
#include "cpu/framing.h"
#include "cpu/plane.h"
#include "cpu/small.h"
#include "cpu/sparse.h"
#include "cpu/threads.h"
#include "plan/term.h"

typedef struct select_job {
    const kf_select_plan *plan;
    kf_walk walk;
    kf_feed if_true, if_false, drain;
    kf_tests tests;
} select_job;

/* Whether no bit is set. The unused ones of a tile at the edge can only make that false. */
static bool is_empty(const kf_bit_rows *bits, const kf_walk *walk)
{
    if (bits->words == kf_no_bits)
        return !bits->flip;
    const bool starts_empty = !((*bits->words ^ bits->flip) & kf_low_bits(bits->length));
    return starts_empty && walk->kernels->list_bits(NULL, 0, bits) == 0;
}

/* The rows of a branch, of which only the wanted elements need to be right. */
KF_ALWAYS_INLINE void find_branch(kf_rows *rows, const kf_branch *branch, const kf_feed *feed,
                                  const kf_bit_rows *wanted, const kf_walk *walk, const kf_tile *tile,
                                  kf_tile_buffer *buffer)
{
    const bool may_skip =
        branch->operand != KF_NO_OPERAND && feed->feeding == KF_BUFFERED && !kf_holds(buffer, feed);
    kf_sparse sparse;
    if (branch->operand == KF_NO_OPERAND || (may_skip && is_empty(wanted, walk))) {
        kf_set_rows(rows, &branch->constant, 0, true);
    } else if (may_skip && branch->operand != KF_OUT && kf_list_if_sparse(&sparse, wanted, feed, walk)) {
        kf_set_rows(rows, buffer->bytes, feed->pitch, false);
        buffer->holds = NULL;
        kf_move_sparse(&sparse, branch->operand, rows, walk, tile);
    } else {
        kf_read_rows(rows, feed, tile, buffer);
    }
}

static void blend_by_planes(const kf_blend *whole, const kf_walk *walk, const kf_tile *tile)
{
    kf_blend part = *whole;
    kf_plane plane;
    kf_first_plane(&plane, &whole->bits, true, walk->schedule.frame, &walk->schedule.tiling, tile);
    part.bits.count = plane.bits.count;
    do {
        part.out.first = kf_plane_start(&plane, whole->out.first, &whole->out);
        part.a.first = kf_plane_start(&plane, whole->a.first, &whole->a);
        part.b.first = kf_plane_start(&plane, whole->b.first, &whole->b);
        part.bits.words = plane.bits.words;
        walk->kernels->blend(&part);
    } while (kf_next_plane(&plane, tile));
}

/* Completes a blend that has its bits and branches, and runs it. */
static void write_output(kf_blend *blend, const select_job *job, kf_workspace *space)
{
    const kf_walk *walk = &job->walk;
    const kf_frame frame = walk->schedule.frame;
    /* If the condition picks whole rows, the row ahead may well come from the other branch. */
    if (!blend->a.uniform && !blend->b.uniform && !(job->tests.varying & frame.along) &&
        (job->tests.varying & frame.across))
        blend->a.ahead = blend->b.ahead = 0;
    const bool drains = job->drain.feeding == KF_BUFFERED;
    if (drains)
        kf_set_rows(&blend->out, space->buffers[0].bytes, job->drain.pitch, false);
    else
        kf_direct_rows(&blend->out, &job->drain, &space->tile);
    blend->width = job->drain.operand->width;
    blend->keeps = blend->b.first == blend->out.first && !drains;
    blend->streams = walk->schedule.streams && !drains;
    if (blend->out.strides || blend->a.strides || blend->b.strides)
        blend_by_planes(blend, walk, &space->tile);
    else
        walk->kernels->blend(blend);
    if (drains) {
        space->buffers[0].holds = NULL;
        kf_drain(&job->drain, walk, &space->tile, &space->buffers[0]);
    }
}

static void blend_tile(kf_blend *blend, const select_job *job, kf_workspace *space)
{
    const kf_select_plan *plan = job->plan;
    const kf_walk *walk = &job->walk;
    const kf_tile *tile = &space->tile;
    const kf_bit_rows *bits = &blend->bits;
    const bool in_place = plan->if_false.operand == KF_OUT;
    if (in_place && is_empty(bits, walk))
        return;
    find_branch(&blend->a, &plan->if_true, &job->if_true, bits, walk, tile, &space->buffers[0]);
    kf_sparse sparse;
    if (in_place && bits->words != kf_no_bits && kf_list_if_sparse(&sparse, bits, &job->drain, walk)) {
        kf_move_sparse(&sparse, KF_OUT, &blend->a, walk, tile);
        return;
    }
    const kf_bit_rows others = {bits->words, bits->pitch, bits->length, bits->count, ~bits->flip};
    if (in_place && is_empty(&others, walk))
        blend->b = blend->a;
    else
        find_branch(&blend->b, &plan->if_false, &job->if_false, &others, walk, tile, &space->buffers[1]);
    write_output(blend, job, space);
}

static void select_piece(void *shared, const kf_piece *piece)
{
    const select_job *job = shared;
    const kf_walk *walk = &job->walk;
    const kf_tiling *tiling = &walk->schedule.tiling;
    kf_workspace space;
    kf_tile *tile = &space.tile;
    kf_blend blend; /* whose bits last while tiles share them */
    blend.bits = (kf_bit_rows){.words = space.result};
    for (kf_first_tile(tile, tiling, piece->first, piece->last); tile->left; kf_next_tile(tile, tiling)) {
        kf_forget_if_moved(&space.buffers[0], walk, tile);
        kf_forget_if_moved(&space.buffers[1], walk, tile);
        if (tile->moved == UINT32_MAX || (tile->moved & job->tests.varying))
            kf_evaluate(&blend.bits, &job->tests, walk, &space);
        if (walk->layout->operands[KF_OUT].width)
            blend_tile(&blend, job, &space);
        else
            kf_write_bits(&blend.bits, walk, tile, space.spare);
    }
    if (job->walk.schedule.streams)
        job->walk.kernels->fence();
}

static void run_select(kerf_context *ctx, const kf_select_plan *plan, int leader)
{
    select_job job;
    const kf_schedule *schedule = &job.walk.schedule;
    job.plan = plan;
    job.walk.kernels = ctx->state;
    job.walk.layout = &plan->layout;
    kf_schedule_select(&job.walk.schedule, plan, leader, kf_machine_of(ctx));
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
    kf_run_pieces(ctx, kernel, schedule->split, select_piece, &job);
}

__attribute__((noinline)) static void run_in_best_order(kerf_context *ctx, const kf_select_plan *plan)
{
    const int leader = kf_choose_leader(plan);
    kf_select_plan reordered;
    if (leader != KF_OUT) {
        reordered = *plan;
        kf_layout_follow(&reordered.layout, leader);
        for (int i = 0; i < plan->term_count; i++)
            kf_orient_term(&reordered.terms[i], &reordered.layout);
        plan = &reordered;
    }
    run_select(ctx, plan, leader);
}

kerf_status kf_cpu_select(kerf_context *ctx, const kf_select_plan *plan)
{
    if (plan->term_count == 0)
        kf_copy_or_fill(ctx, plan);
    else if (!kf_select_if_small(ctx, plan))
        run_in_best_order(ctx, plan);
    return KERF_OK;
}
