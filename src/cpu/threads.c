#include "cpu/threads.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#include "cpu/kernels.h"

/* A forked child has none of OpenMP's threads, and would wait for them forever. */
static bool forked;

static void note_fork(void)
{
    forked = true;
}

/* At load time, since the host program may use OpenMP and fork before it first calls kerf. */
__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

kf_machine kf_machine_of(const kerf_context *ctx)
{
    const kf_kernels *kernels = ctx->state;
    kf_machine machine = {1, kernels->streams};
    if (ctx->parallel_for || !(forked || omp_in_parallel()))
        machine.threads = ctx->threads ? ctx->threads : omp_get_max_threads();
    return machine;
}

typedef struct crew {
    kf_split split;
    kf_piece_task task;
    void *job;
    atomic_int next_piece;
} crew;

static int64_t piece_start(kf_split split, int number)
{
    return split.units / split.pieces * number + kf_min(number, split.units % split.pieces);
}

/* A worker's first piece is fixed, so that repeated calls find their data in the same core's cache. */
static void work(void *shared, int worker)
{
    crew *c = shared;
    for (int number = worker; number < c->split.pieces; number = atomic_fetch_add(&c->next_piece, 1))
        c->task(c->job,
                &(kf_piece){number, piece_start(c->split, number), piece_start(c->split, number + 1)});
}

void kf_run_pieces(kerf_context *ctx, const char *kernel, kf_split split, kf_piece_task task, void *job)
{
    const kf_kernels *kernels = ctx->state;
    ctx->report.kernel = kernel;
    ctx->report.vector_bytes = kernels->vector_bytes;
    ctx->report.index_bits = 64;
    ctx->report.blocks = split.pieces;
    ctx->report.threads = split.threads;
    if (split.pieces == 1) {
        task(job, &(kf_piece){0, 0, split.units});
        return;
    }
    crew c = {split, task, job, split.threads};
    if (ctx->parallel_for) {
        ctx->parallel_for(ctx->parallel_state, split.threads, work, &c);
        return;
    }
#pragma omp parallel for num_threads(split.threads) schedule(static, 1)
    for (int worker = 0; worker < split.threads; worker++)
        work(&c, worker);
}
