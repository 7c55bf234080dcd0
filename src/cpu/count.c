/* Runs the count engine's plans. */
#include "cpu/engines.h"
#include "cpu/threads.h"

enum { MOST_PIECES = KF_MAX_THREADS * KF_PIECES_PER_THREAD };

/* Counts a run of bits in pieces, whose units are words. */
typedef struct count_job {
    const kf_kernels *kernels;
    const uint64_t *bits;
    int64_t first, length;
    int64_t *counts; /* by piece */
} count_job;

static int64_t bit_after(const count_job *job, int64_t words)
{
    return job->first + kf_min(words * KF_WORD_BITS, job->length);
}

static void count_piece(void *shared, const kf_piece *piece)
{
    const count_job *job = shared;
    job->counts[piece->number] =
        job->kernels->count_bits(job->bits, bit_after(job, piece->first), bit_after(job, piece->last));
}

/* Returns the total, and leaves the number of set bits before each piece in counts. */
static int64_t count_pieces(kerf_context *ctx, const char *kernel, kf_split split, count_job *job)
{
    kf_run_pieces(ctx, kernel, split, count_piece, job);
    int64_t total = 0;
    for (int i = 0; i < split.pieces; i++) {
        const int64_t count = job->counts[i];
        job->counts[i] = total;
        total += count;
    }
    return total;
}

typedef struct tally_job {
    const kf_kernels *kernels;
    const kf_tally_plan *plan;
} tally_job;

static void tally_piece(void *shared, const kf_piece *piece)
{
    const tally_job *job = shared;
    job->kernels->tally(job->plan, piece->first, piece->last);
}

/* Threads divide the results, unless more of them can work within each. The bits lie in other cores' caches,
   so a byte of them counts as several. */
kerf_status kf_cpu_tally(kerf_context *ctx, const kf_tally_plan *plan)
{
    const int threads = kf_machine_of(ctx).threads;
    const kf_split between =
        kf_split_work(plan->results, plan->results * (plan->length / 2 + 8), false, threads);
    const kf_split within = kf_split_work(kf_words_for(plan->length), plan->length / 2, false, threads);
    if (between.threads >= within.threads) {
        kf_run_pieces(ctx, "tally", between, tally_piece, &(tally_job){ctx->state, plan});
        return KERF_OK;
    }
    int64_t counts[MOST_PIECES];
    for (int64_t i = 0; i < plan->results; i++) {
        count_job job = {ctx->state, plan->bits, i * plan->length, plan->length, counts};
        kf_store_tally(plan, i, count_pieces(ctx, "tally", within, &job));
    }
    return KERF_OK;
}

typedef struct compact_job {
    count_job count;
    const kf_compact_plan *plan;
} compact_job;

static void compact_piece(void *shared, const kf_piece *piece)
{
    const compact_job *job = shared;
    const count_job *count = &job->count;
    count->kernels->compact(&(kf_compaction){job->plan, bit_after(count, piece->first),
                                             bit_after(count, piece->last), count->counts[piece->number]});
}

kerf_status kf_cpu_compact_scratch(kerf_context *ctx, int64_t count, size_t *bytes)
{
    (void)ctx;
    *bytes = (size_t)kf_min(kf_words_for(count), MOST_PIECES) * sizeof(int64_t);
    return KERF_OK;
}

kerf_status kf_cpu_compact(kerf_context *ctx, const kf_compact_plan *plan)
{
    const int64_t elements = kf_layout_count(&plan->layout);
    const kf_split split =
        kf_split_work(kf_words_for(elements), 4 * elements, true, kf_machine_of(ctx).threads);
    compact_job job = {{ctx->state, plan->bits, 0, elements, plan->scratch}, plan};
    *plan->total = count_pieces(ctx, "compact", split, &job.count);
    /* An index into a tensor of rank 0 takes no room. */
    if (plan->layout.operand_count || plan->layout.rank)
        kf_run_pieces(ctx, "compact", split, compact_piece, &job);
    return KERF_OK;
}
