/* Runs the count engine's plans. */
#include "cpu/engines.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

typedef struct tally_job {
    const kf_kernels *kernels;
    const kf_tally_plan *plan;
} tally_job;

static void tally_piece(void *shared, const kf_piece *piece)
{
    const tally_job *job = shared;
    job->kernels->tally(job->plan, piece->first, piece->last);
}

kerf_status kf_cpu_tally(kerf_context *ctx, const kf_tally_plan *plan)
{
    tally_job job = {ctx->state, plan};
    const int64_t bytes = plan->results * (plan->length / 8 + 8);
    kf_run_pieces(ctx, "tally", kf_split_work(plan->results, bytes, kf_machine_of(ctx).threads), tally_piece,
                  &job);
    return KERF_OK;
}

/* Its units are words of bits. */
typedef struct compact_job {
    const kf_kernels *kernels;
    const kf_compact_plan *plan;
    int64_t elements;
    int64_t *places; /* by piece: first how many bits are set in it, then how many before it */
} compact_job;

static kf_compaction compaction_of(const compact_job *job, const kf_piece *piece)
{
    return (kf_compaction){job->plan, piece->first * KF_WORD_BITS,
                           kf_min(piece->last * KF_WORD_BITS, job->elements), 0};
}

static void count_piece(void *shared, const kf_piece *piece)
{
    const compact_job *job = shared;
    const kf_compaction part = compaction_of(job, piece);
    job->places[piece->number] = job->kernels->count_bits(job->plan->bits, part.first, part.last);
}

static void compact_piece(void *shared, const kf_piece *piece)
{
    const compact_job *job = shared;
    kf_compaction part = compaction_of(job, piece);
    part.place = job->places[piece->number];
    if (part.place < job->plan->capacity)
        job->kernels->compact(&part);
}

kerf_status kf_cpu_compact_scratch(kerf_context *ctx, int64_t count, size_t *bytes)
{
    (void)ctx;
    *bytes = (size_t)kf_min(kf_words_for(count), KF_MAX_PIECES) * sizeof(int64_t);
    return KERF_OK;
}

kerf_status kf_cpu_compact(kerf_context *ctx, const kf_compact_plan *plan)
{
    compact_job job = {ctx->state, plan, kf_layout_count(&plan->layout), plan->scratch};
    const kf_split split =
        kf_split_work(kf_words_for(job.elements), 4 * job.elements, kf_machine_of(ctx).threads);
    kf_run_pieces(ctx, "compact", split, count_piece, &job);
    int64_t total = 0;
    for (int i = 0; i < split.pieces; i++) {
        const int64_t count = job.places[i];
        job.places[i] = total;
        total += count;
    }
    *plan->total = total;
    /* An index into a tensor of rank 0 takes no room. */
    if (plan->layout.operand_count || plan->layout.rank)
        kf_run_pieces(ctx, "compact", split, compact_piece, &job);
    return KERF_OK;
}
