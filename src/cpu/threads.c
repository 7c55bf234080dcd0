#include "cpu/threads.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* More than this will not stay in the last-level cache, so reading the output's lines first is waste. */
enum { STREAM_BYTES = 40 << 20 };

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
    kf_machine machine = {1, kernels->streams ? STREAM_BYTES : INT64_MAX};
    if (ctx->parallel_for || !(forked || omp_in_parallel()))
        machine.threads = ctx->threads ? ctx->threads : omp_get_max_threads();
    return machine;
}

/* A worker starts on its own share of the pieces, so that repeated calls find their data in the same core's
   cache. Then it helps the others with theirs. */
typedef struct share {
    _Alignas(KF_LINE_BYTES) atomic_int taken;
} share;

typedef struct crew {
    kf_split split;
    kf_piece_task task;
    void *job;
    share shares[KF_MAX_THREADS];
} crew;

static int64_t piece_start(kf_split split, int number)
{
    return split.units / split.pieces * number + split.units % split.pieces * number / split.pieces;
}

static void run_piece(const crew *c, int number)
{
    c->task(c->job, &(kf_piece){number, piece_start(c->split, number), piece_start(c->split, number + 1)});
}

static void work(void *shared, int worker)
{
    crew *c = shared;
    const int threads = c->split.threads, each = c->split.pieces / threads;
    run_piece(c, worker * each);
    for (int i = 0; each > 1 && i < threads; i++) {
        const int owner = (worker + i) % threads;
        atomic_int *taken = &c->shares[owner].taken;
        while (atomic_load_explicit(taken, memory_order_relaxed) < each) {
            const int next = atomic_fetch_add_explicit(taken, 1, memory_order_relaxed);
            if (next < each)
                run_piece(c, owner * each + next);
        }
    }
}

__attribute__((noinline)) static void run_crew(const kerf_context *ctx, kf_split split, kf_piece_task task,
                                               void *job)
{
    crew c;
    c.split = split;
    c.task = task;
    c.job = job;
    for (int worker = 0; worker < split.threads; worker++)
        atomic_init(&c.shares[worker].taken, 1);
    if (ctx->parallel_for) {
        ctx->parallel_for(ctx->parallel_state, split.threads, work, &c);
        return;
    }
#pragma omp parallel for num_threads(split.threads) schedule(static, 1)
    for (int worker = 0; worker < split.threads; worker++)
        work(&c, worker);
}

void kf_run_pieces(kerf_context *ctx, const char *kernel, kf_split split, kf_piece_task task, void *job)
{
    kf_report_kernel(ctx, kernel, split);
    if (split.pieces == 1)
        task(job, &(kf_piece){0, 0, split.units});
    else
        run_crew(ctx, split, task, job);
}
