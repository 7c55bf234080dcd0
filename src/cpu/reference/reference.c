/* The scalar reference: the definition of every result. It walks logical indices one element at a time, and
   shares nothing with the planner or the kernels that it checks. */
#include <stdio.h>

#include "core/backend.h"
#include "core/error.h"
#include "cpu/reference/condition.h"
#include "cpu/reference/journal.h"
#include "cpu/reference/window.h"

/* One side of a select: a tensor, or else a stored scalar. */
typedef struct branch {
    const kerf_tensor *tensor;
    kf_raw scalar;
} branch;

static branch branch_of(kerf_value value, kerf_dtype dtype)
{
    if (value.kind == KERF_VALUE_TENSOR)
        return (branch){.tensor = value.as.tensor};
    return (branch){.scalar = kf_number_as_stored(value, dtype)};
}

static bool holds_bits(const branch *side)
{
    return side->tensor && side->tensor->dtype == KERF_BIT;
}

static kerf_status run_select(kerf_context *ctx, const kf_select_request *request)
{
    const kerf_tensor *out = request->out;
    const branch if_true = branch_of(request->if_true, out->dtype);
    const branch if_false = request->condition ? branch_of(request->if_false, out->dtype) : if_true;
    const bool stores_truth = holds_bits(&if_true) || holds_bits(&if_false);

    kf_journal journal;
    TRY(kf_journal_open(ctx, &journal, kf_journal_bytes(out, kf_index_count(out->rank, out->shape))));
    kf_evaluator evaluator;
    kf_evaluator_open(&evaluator, request->condition);
    kf_index index;
    for (bool more = kf_index_first(&index, out->rank, out->shape); more;
         more = kf_index_next(&index, out->shape)) {
        const branch *chosen = kf_evaluator_holds(&evaluator, &index) ? &if_true : &if_false;
        kf_raw element = chosen->tensor ? kf_raw_at(chosen->tensor, &index) : chosen->scalar;
        if (stores_truth)
            element.low = element.low != 0;
        kf_journal_write(&journal, out, &index, element);
    }
    kf_evaluator_close(&evaluator);
    kf_journal_commit(ctx, &journal);
    return KERF_OK;
}

/* Reduces the elements that share one index of the result. */
static uint64_t reduce_at(const kf_reduce_request *request, const kf_evaluator *evaluator,
                          const kf_index *kept)
{
    const int rank = request->shape.rank;
    int64_t extents[KERF_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        extents[axis] = request->reduced >> axis & 1U ? request->shape.extents[axis] : 1;

    uint64_t seen = 0;
    uint64_t holding = 0;
    kf_index reduced;
    for (bool more = kf_index_first(&reduced, rank, extents); more; more = kf_index_next(&reduced, extents)) {
        kf_index index = *kept;
        for (int axis = 0; axis < rank; axis++)
            index.at[axis] += reduced.at[axis];
        holding += kf_evaluator_holds(evaluator, &index);
        seen++;
    }
    if (request->reduction == KF_REDUCE_COUNT)
        return holding;
    return request->reduction == KF_REDUCE_ANY ? holding > 0 : holding == seen;
}

static kerf_status run_reduce(kerf_context *ctx, const kf_reduce_request *request)
{
    const kerf_tensor *out = request->out;
    kf_journal journal;
    TRY(kf_journal_open(ctx, &journal, kf_journal_bytes(out, kf_index_count(out->rank, out->shape))));
    kf_evaluator evaluator;
    kf_evaluator_open(&evaluator, request->condition);
    kf_index index;
    for (bool more = kf_index_first(&index, out->rank, out->shape); more;
         more = kf_index_next(&index, out->shape))
        kf_journal_write(&journal, out, &index, (kf_raw){.low = reduce_at(request, &evaluator, &index)});
    kf_evaluator_close(&evaluator);
    kf_journal_commit(ctx, &journal);
    return KERF_OK;
}

static void note_found(kf_journal *journal, const kf_compact_request *request, int64_t slot,
                       const kf_index *found)
{
    if (request->source) {
        kf_journal_write(journal, request->out, &(kf_index){1, {slot}}, kf_raw_at(request->source, found));
        return;
    }
    for (int axis = 0; axis < found->rank; axis++)
        kf_journal_write(journal, request->out, &(kf_index){2, {slot, axis}},
                         (kf_raw){.low = (uint64_t)found->at[axis]});
}

static kerf_status run_compact(kerf_context *ctx, const kf_compact_request *request)
{
    const kerf_tensor *out = request->out;
    const kf_shape *shape = &request->shape;
    kf_journal journal;
    TRY(kf_journal_open(ctx, &journal,
                        kf_journal_bytes(out, kf_index_count(out->rank, out->shape)) +
                            kf_journal_bytes(request->total, 1)));
    kf_evaluator evaluator;
    kf_evaluator_open(&evaluator, request->condition);
    int64_t total = 0;
    kf_index index;
    for (bool more = kf_index_first(&index, shape->rank, shape->extents); more;
         more = kf_index_next(&index, shape->extents)) {
        if (!kf_evaluator_holds(&evaluator, &index))
            continue;
        if (total < out->shape[0])
            note_found(&journal, request, total, &index);
        total++;
    }
    kf_evaluator_close(&evaluator);
    kf_journal_write(&journal, request->total, &(kf_index){.rank = 0}, (kf_raw){.low = (uint64_t)total});
    kf_journal_commit(ctx, &journal);
    return KERF_OK;
}

static kerf_status open_reference(kerf_context *ctx)
{
    (void)snprintf(ctx->description, sizeof ctx->description, "scalar reference");
    return KERF_OK;
}

static const kf_engines engines = {
    .select = run_select, .window = kf_reference_window, .reduce = run_reduce, .compact = run_compact};

const kf_backend kf_reference_backend = {.engines = &engines, .open_host = open_reference};
