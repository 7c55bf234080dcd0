#include "core/error.h"
#include "core/view.h"
#include "engine/engine.h"
#include "plan/overlap.h"

static kerf_status run_plan(kerf_context *ctx, const kf_select_request *request)
{
    kf_select_plan plan;
    if (!kf_plan_select(&plan, request))
        return KERF_OK;
    kf_report_layout(&ctx->report, &plan.layout);
    return ctx->backend->executor->select(ctx, &plan);
}

/* Copies the inputs that overlap, not the result: they are never larger, and are often one row or column. */
static kerf_status run_staged(kerf_context *ctx, kf_select_request request)
{
    kerf_condition condition;
    kf_operands inputs = {0};
    kf_find_in_value(&inputs, &request.if_true);
    if (request.condition) {
        condition = *request.condition;
        request.condition = &condition;
        kf_find_in_value(&inputs, &request.if_false);
        kf_find_in_condition(&inputs, &condition);
    }
    kerf_tensor copies[KF_MAX_INPUTS] = {0};
    kerf_status status = KERF_OK;
    for (int i = 0; status == KERF_OK && i < inputs.count; i++)
        if (kf_overlap_of(request.out, *inputs.slots[i]) == KF_STAGED)
            status = kf_stage(ctx, &copies[i], inputs.slots[i]);
    if (status == KERF_OK)
        status = run_plan(ctx, &request);
    for (int i = 0; i < inputs.count; i++)
        kerf_release(&copies[i]);
    return status;
}

/* Swaps the first half along a mirrored axis with its image. An odd extent leaves a middle slab, which is its
   own image along the other axes. */
static kerf_status run_swapped(kerf_context *ctx, kerf_tensor out, kerf_tensor image)
{
    const uint32_t mirrored = kf_mirrored_axes(&out, &image);
    for (int axis = 0; axis < out.rank; axis++) {
        if (!(mirrored >> axis & 1))
            continue;
        const int64_t extent = out.shape[axis];
        const int image_axis = axis - (out.rank - image.rank);
        kerf_tensor halves[2] = {out, image};
        kf_take(&halves[0], axis, 0, extent / 2, 1);
        kf_take(&halves[1], image_axis, 0, extent / 2, 1);

        kf_layout layout;
        kf_layout_init(&layout, out.rank, halves[0].shape);
        const int first = kf_layout_append(&layout, &halves[0]);
        const int second = kf_layout_append(&layout, &halves[1]);
        kf_layout_simplify(&layout);
        kf_layout_widen(&layout, 1U << first | 1U << second);
        kf_report_layout(&ctx->report, &layout);
        TRY(ctx->backend->executor->exchange(ctx, &layout));
        if (extent % 2 == 0)
            break;
        kf_take(&out, axis, extent / 2, 1, 1);
        kf_take(&image, image_axis, extent / 2, 1, 1);
    }
    return KERF_OK;
}

static kerf_status run_mirrored(kerf_context *ctx, const kf_select_request *request)
{
    const kf_executor *executor = ctx->backend->executor;
    bool done = false;
    if (executor->mirror)
        TRY(executor->mirror(ctx, request, &done));
    return done ? KERF_OK : run_swapped(ctx, *request->out, *request->if_true.as.tensor);
}

kerf_status kf_engine_select(kerf_context *ctx, const kf_select_request *request)
{
    if (request->strategy == KF_STAGED)
        return run_staged(ctx, *request);
    if (request->strategy == KF_SWAPPED)
        return run_mirrored(ctx, request);
    return run_plan(ctx, request);
}
