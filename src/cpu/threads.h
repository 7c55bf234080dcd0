/* Runs the pieces of a job through OpenMP or the caller's parallel-for. */
#ifndef KERF_CPU_THREADS_H
#define KERF_CPU_THREADS_H

#include "core/backend.h"
#include "cpu/kernels.h"
#include "cpu/schedule.h"

/* Units [first, last) of a split. */
typedef struct kf_piece {
    int number;
    int64_t first, last;
} kf_piece;

kf_piece kf_piece_of(kf_split split, int number);

typedef void (*kf_piece_task)(void *job, const kf_piece *piece);

/* What a call in this context, on this thread, has to work with. */
kf_machine kf_machine_of(const kerf_context *ctx);

static inline void kf_report_kernel(kerf_context *ctx, const char *kernel, kf_split split)
{
    const kf_kernels *kernels = ctx->state;
    ctx->report.kernel = kernel;
    ctx->report.vector_bytes = kernels->vector_bytes;
    ctx->report.index_bits = 64;
    ctx->report.blocks = split.pieces;
    ctx->report.threads = split.threads;
}

/* Returns when all pieces are done, and notes the split in the context's report. */
void kf_run_pieces(kerf_context *ctx, const char *kernel, kf_split split, kf_piece_task task, void *job);

#endif
