/* Both halves of the count engine first have the select engine write the condition out as bits. That pass
   reads every kind of condition and layout at full speed, and leaves an eighth of a byte for each element. */
#include "core/buffer.h"
#include "core/error.h"
#include "core/geometry.h"
#include "core/portable.h"
#include "engine/engine.h"

/* All that one call allocates. */
typedef struct workspace {
    kf_scratch bits, scan;
    kerf_tensor out, total, source;
} workspace;

static kerf_status leave_workspace(kerf_context *ctx, workspace *space, kerf_status status)
{
    kf_scratch_return(ctx, &space->bits);
    kf_scratch_return(ctx, &space->scan);
    kerf_release(&space->out);
    kerf_release(&space->total);
    kerf_release(&space->source);
    return status;
}

static kerf_status pack_condition(kerf_context *ctx, workspace *space, kerf_tensor *bits,
                                  const kerf_condition *condition)
{
    const int64_t blocks = kf_divide_up(kf_span_of(bits).end, KF_BITS_PADDING);
    TRY(kf_scratch_take(ctx, &space->bits, (size_t)blocks * KF_BITS_PADDING));
    bits->data = space->bits.data;
    return kf_engine_mask(ctx, bits, condition);
}

/* Kernels write dense, aligned results. For any other destination, *target becomes a stand-in. */
static kerf_status choose_target(kerf_context *ctx, const kerf_tensor **target, kerf_tensor *stand_in,
                                 kerf_dtype dtype)
{
    const kerf_tensor *out = *target;
    if (kf_width(out->dtype) == kf_width(dtype) && kf_is_row_major(out) &&
        (uintptr_t)out->data % (uintptr_t)kf_width(dtype) == 0)
        return KERF_OK;
    *stand_in = kf_row_major(dtype, out->device, out->rank, out->shape);
    *target = stand_in;
    return kf_allocate(ctx, stand_in);
}

static kerf_status deliver(kerf_context *ctx, const kerf_tensor *out, const kerf_tensor *target)
{
    if (target == out)
        return KERF_OK;
    const kf_report chosen = ctx->report;
    const kerf_condition is_true = kerf_if_mask(target);
    TRY(target->dtype == out->dtype ? kf_engine_copy(ctx, out, target) : kf_engine_mask(ctx, out, &is_true));
    ctx->report = chosen;
    return KERF_OK;
}

/* The reduced axes go innermost, in the order that the first tensor has them, and the rest in that of out. */
static kerf_tensor bits_for_reduction(const kf_reduce_request *request, int64_t length)
{
    kerf_tensor bits =
        kf_row_major(KERF_BIT, request->out->device, request->shape.rank, request->shape.extents);
    if (request->condition->terms[0].a)
        kf_pack_like(&bits, request->condition->terms[0].a, request->reduced);
    else
        kf_pack_like(&bits, request->out, request->reduced);
    for (int axis = bits.rank - 1; axis >= 0; axis--) {
        if (request->reduced >> axis & 1)
            continue;
        bits.strides[axis] = length;
        length *= bits.shape[axis];
    }
    return bits;
}

static kerf_status reduce(kerf_context *ctx, workspace *space, const kf_reduce_request *request)
{
    const kerf_tensor *target = request->out;
    const int64_t results = kf_product(target->rank, target->shape);
    const int64_t length = kf_product(request->shape.rank, request->shape.extents) / results;
    if (length == 0)
        return kf_engine_fill(ctx, target, kerf_int(request->reduction == KF_REDUCE_ALL));

    TRY(choose_target(ctx, &target, &space->out,
                      request->reduction == KF_REDUCE_COUNT ? KERF_I64 : KERF_BOOL));
    kerf_tensor bits = bits_for_reduction(request, length);
    TRY(pack_condition(ctx, space, &bits, request->condition));
    const kf_tally_plan plan = {bits.data, results, length, request->reduction, target->data};
    TRY(ctx->backend->executor->tally(ctx, &plan));
    return deliver(ctx, request->out, target);
}

kerf_status kf_engine_reduce(kerf_context *ctx, const kf_reduce_request *request)
{
    workspace space = {0};
    return leave_workspace(ctx, &space, reduce(ctx, &space, request));
}

static kerf_status compact(kerf_context *ctx, workspace *space, const kf_compact_request *request)
{
    const kf_executor *executor = ctx->backend->executor;
    const kf_shape *shape = &request->shape;
    const int64_t count = kf_product(shape->rank, shape->extents);
    if (count == 0)
        return kf_engine_fill(ctx, request->total, kerf_int(0));

    const kerf_tensor *out = request->out;
    const kerf_tensor *total = request->total;
    const kerf_tensor *source = request->source;
    size_t scan_bytes = 0;
    TRY(executor->compact_scratch(ctx, count, &scan_bytes));
    TRY(kf_scratch_take(ctx, &space->scan, scan_bytes));
    TRY(choose_target(ctx, &total, &space->total, KERF_I64));
    TRY(choose_target(ctx, &out, &space->out, out->dtype));
    /* What lies past the count must come back unchanged. */
    if (out != request->out)
        TRY(kf_engine_copy(ctx, out, request->out));
    if (request->strategy == KF_STAGED)
        TRY(kf_stage(ctx, &space->source, &source));
    kerf_tensor bits = kf_row_major(KERF_BIT, out->device, shape->rank, shape->extents);
    TRY(pack_condition(ctx, space, &bits, request->condition));

    kf_compact_plan plan = {bits.data, out->shape[0], out->data, total->data, .scratch = space->scan.data};
    kf_layout_init(&plan.layout, shape->rank, shape->extents);
    if (source) {
        kf_layout_append(&plan.layout, source);
        kf_layout_merge(&plan.layout);
    }
    kf_report_layout(&ctx->report, &plan.layout);
    TRY(executor->compact(ctx, &plan));
    TRY(deliver(ctx, request->out, out));
    return deliver(ctx, request->total, total);
}

kerf_status kf_engine_compact(kerf_context *ctx, const kf_compact_request *request)
{
    workspace space = {0};
    return leave_workspace(ctx, &space, compact(ctx, &space, request));
}
