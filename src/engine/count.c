/* Both halves of the count engine work on a dense run of truths. Unless the condition is one already, the
   select engine first writes it out as bits. That pass takes every kind of condition and layout, and leaves
   an eighth of a byte for each element. An executor may also tally one comparison directly. */
#include "core/buffer.h"
#include "core/error.h"
#include "core/geometry.h"
#include "core/portable.h"
#include "core/view.h"
#include "engine/engine.h"
#include "plan/overlap.h"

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

static kerf_status pack_condition(kerf_context *ctx, workspace *space, kf_truths *truths,
                                  const kerf_condition *condition, kerf_tensor bits, kf_axes turned)
{
    const int64_t size = kf_divide_up(kf_span_of(&bits).end, KF_TRUTH_BYTES) * KF_TRUTH_BYTES;
    TRY(kf_scratch_take(ctx, &space->bits, (size_t)size));
    *truths = (kf_truths){.data = space->bits.data, .size = size};
    bits.data = space->bits.data;
    kf_turn(&bits, turned);
    return kf_engine_mask(ctx, &bits, condition);
}

/* Kernels write aligned results that lie as the dense tensor does. For any other destination, *target becomes
   a stand-in. */
static kerf_status choose_target(kerf_context *ctx, const kerf_tensor **target, kerf_tensor *stand_in,
                                 kerf_tensor dense)
{
    const kerf_tensor *out = *target;
    const int width = kf_width(dense.dtype);
    if (kf_width(out->dtype) == width && (uintptr_t)out->data % (uintptr_t)width == 0 &&
        (kf_lies_like(out, &dense) || kf_is_empty(out->rank, out->shape)))
        return KERF_OK;
    *stand_in = dense;
    *target = stand_in;
    return kf_allocate(ctx, stand_in);
}

static kerf_tensor row_major_like(const kerf_tensor *t)
{
    return kf_row_major(t->dtype, t->device, t->rank, t->shape);
}

static kerf_status deliver(kerf_context *ctx, const kerf_tensor *out, const kerf_tensor *target)
{
    if (target == out)
        return KERF_OK;
    const kerf_condition is_true = kerf_if_mask(target);
    return target->dtype == out->dtype ? kf_engine_copy(ctx, out, target)
                                       : kf_engine_mask(ctx, out, &is_true);
}

/* The results are turned as the order says. */
static kerf_status tally(kerf_context *ctx, workspace *space, const kf_reduce_request *request,
                         kf_tally_plan *plan, const kf_tally_order *order, kerf_tensor results)
{
    const kf_executor *executor = ctx->backend->executor;
    const kerf_condition *condition = request->condition;
    plan->out = results.data;
    if (!kf_find_truths(&plan->truths, condition, &order->truths, order->turned) ||
        (plan->truths.width && (plan->columns > 1 || plan->length < KF_SHORTEST_BYTE_ROW)) ||
        !kf_are_apart(&results, condition->terms[0].a)) {
        kf_direct_tally_plan direct;
        kf_turn(&results, order->turned);
        if (executor->direct_tally && kf_plan_direct_tally(&direct, request, &results)) {
            kf_report_layout(&ctx->report, &direct.layout);
            ctx->report.element_bytes = direct.layout.operands[direct.row].width;
            return executor->direct_tally(ctx, &direct);
        }
        TRY(pack_condition(ctx, space, &plan->truths, condition, order->truths, order->turned));
    }
    ctx->report.element_bytes = plan->truths.width;
    ctx->report.merged = (kf_shape){3, {plan->columns, plan->length, plan->outer}};
    return executor->tally(ctx, plan);
}

static kerf_status reduce(kerf_context *ctx, workspace *space, const kf_reduce_request *request)
{
    if (kf_is_empty(request->shape.rank, request->shape.extents))
        return kf_engine_fill(ctx, request->out, kerf_int(request->reduction == KF_REDUCE_ALL));

    kf_tally_plan plan;
    kf_tally_order order;
    kf_plan_tally(&plan, &order, request, ctx->backend->executor->transposes_bits);
    kerf_tensor out = *request->out;
    kf_turn(&out, order.turned);
    const kerf_tensor *target = &out;
    TRY(choose_target(ctx, &target, &space->out, order.results));
    TRY(tally(ctx, space, request, &plan, &order, *target));
    return deliver(ctx, &out, target);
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
    if (kf_is_empty(shape->rank, shape->extents))
        return kf_engine_fill(ctx, request->total, kerf_int(0));

    const kerf_tensor *out = request->out;
    const kerf_tensor *total = request->total;
    const kerf_tensor *source = request->source;
    TRY(choose_target(ctx, &total, &space->total, row_major_like(total)));
    TRY(choose_target(ctx, &out, &space->out, row_major_like(out)));
    /* What lies past the count must come back unchanged. */
    if (out != request->out)
        TRY(kf_engine_copy(ctx, out, request->out));
    if (request->strategy == KF_STAGED)
        TRY(kf_stage(ctx, &space->source, &source));

    kf_compact_plan plan = {.capacity = out->shape[0], .out = out->data, .total = total->data};
    const kerf_condition *condition = request->condition;
    const kerf_tensor bits = kf_row_major(KERF_BIT, out->device, shape->rank, shape->extents);
    if (!kf_find_truths(&plan.truths, condition, &bits, 0) || !kf_are_apart(out, condition->terms[0].a) ||
        !kf_are_apart(total, condition->terms[0].a))
        TRY(pack_condition(ctx, space, &plan.truths, condition, bits, 0));
    kf_layout_init(&plan.layout, shape->rank, shape->extents);
    if (source) {
        kf_layout_append(&plan.layout, source);
        kf_layout_merge(&plan.layout);
    }
    const size_t scan_bytes = executor->compact_scratch(&plan);
    if (scan_bytes)
        TRY(kf_scratch_take(ctx, &space->scan, scan_bytes));
    plan.scratch = space->scan.data;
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
