#include "cuda/executor.h"

#include "core/error.h"
#include "core/geometry.h"
#include "engine/engine.h"
#include "plan/gpu/schedule.h"

const kf_cuda_kernel *const kf_cuda_kernels[KF_KERNEL_COUNT] = {
    [KF_KERNEL_COPY_ROWS] = &kf_copy_rows,
    [KF_KERNEL_MASK_FILL_ROWS] = &kf_mask_fill_rows,
    [KF_KERNEL_BAND_FILL_ROWS] = &kf_band_fill_rows,
    [KF_KERNEL_FILL_BOX] = &kf_fill_box,
    [KF_KERNEL_MASK_WHERE_ROWS] = &kf_mask_where_rows,
    [KF_KERNEL_SELECT_ROWS] = &kf_select_rows,
    [KF_KERNEL_COMPARE_STRIPS_1] = &kf_compare_strips_1,
    [KF_KERNEL_COMPARE_STRIPS_2] = &kf_compare_strips_2,
    [KF_KERNEL_COMPARE_STRIPS_4] = &kf_compare_strips_4,
    [KF_KERNEL_COMPARE_STRIPS_8] = &kf_compare_strips_8,
    [KF_KERNEL_COMPARE_STRIPS_16] = &kf_compare_strips_16,
    [KF_KERNEL_COMPARE_OUTER] = &kf_compare_outer,
    [KF_KERNEL_MASK_COLUMNS] = &kf_mask_columns,
    [KF_KERNEL_SELECT_COLUMNS] = &kf_select_columns,
    [KF_KERNEL_COPY_TILES] = &kf_copy_tiles,
    [KF_KERNEL_MASK_TILES] = &kf_mask_tiles,
    [KF_KERNEL_COMPARE_TILES] = &kf_compare_tiles,
    [KF_KERNEL_CONCAT_TILES] = &kf_concat_tiles,
    [KF_KERNEL_WINDOW_ROWS] = &kf_window_rows,
    [KF_KERNEL_WINDOW_COLUMNS] = &kf_window_columns,
    [KF_KERNEL_WINDOW_PLANES] = &kf_window_planes,
    [KF_KERNEL_WINDOW_LIST] = &kf_window_list,
    [KF_KERNEL_WINDOW_LIST_LONG] = &kf_window_list_long,
    [KF_KERNEL_EXCHANGE] = &kf_exchange,
    [KF_KERNEL_EXCHANGE_ROWS] = &kf_exchange_rows,
    [KF_KERNEL_MASK_BIT_TILES] = &kf_mask_bit_tiles,
    [KF_KERNEL_COMPARE_BIT_TILES] = &kf_compare_bit_tiles,
    [KF_KERNEL_TALLY_ROWS] = &kf_tally_rows,
    [KF_KERNEL_TALLY_SHORT_ROWS] = &kf_tally_short_rows,
    [KF_KERNEL_TALLY_SECTORS] = &kf_tally_sectors,
    [KF_KERNEL_TALLY] = &kf_tally,
    [KF_KERNEL_TALLY_SHORT] = &kf_tally_short,
    [KF_KERNEL_TALLY_COLUMNS] = &kf_tally_columns,
    [KF_KERNEL_COMPACT] = &kf_compact,
};

static kerf_status run(kerf_context *ctx, kf_launch *launch)
{
    if (launch->blocks > INT32_MAX)
        return FAIL(KERF_ERROR_SHAPE, "the job needs more than the 2^31 - 1 blocks that a CUDA grid holds");
    kf_report *report = &ctx->report;
    report->kernel = launch->name;
    report->vector_bytes = launch->vector_bytes;
    report->index_bits = launch->index_bits;
    report->blocks = launch->blocks;
    report->threads = KF_BLOCK_THREADS;
    return kf_cuda_launch(ctx, launch);
}

static kerf_status run_select(kerf_context *ctx, const kf_select_plan *plan)
{
    kf_launch launch;
    kf_gpu_schedule_select(&launch, plan, kf_cuda_gpu(ctx));
    return run(ctx, &launch);
}

static kerf_status run_exchange(kerf_context *ctx, const kf_layout *layout)
{
    kf_launch launch;
    kf_gpu_schedule_exchange(&launch, layout);
    return run(ctx, &launch);
}

static kerf_status run_mirror(kerf_context *ctx, const kf_select_request *request, bool *done)
{
    kf_launch launch;
    kf_select_plan plan;
    *done = kf_gpu_schedule_mirror(&launch, &plan, request, kf_cuda_gpu(ctx));
    if (!*done)
        return KERF_OK;
    kf_report_layout(&ctx->report, &plan.layout);
    return run(ctx, &launch);
}

static kerf_status run_list(kerf_context *ctx, kf_launch *launch)
{
    kf_gpu_deal_windows(launch);
    return run(ctx, launch);
}

static kerf_status run_windows(kerf_context *ctx, const kf_window_request *requests, int count)
{
    kf_launch launch;
    kf_window_plan plan;
    if (kf_gpu_schedule_concat(&launch, &plan.layout, requests, count, kf_cuda_gpu(ctx))) {
        kf_report_layout(&ctx->report, &plan.layout);
        return run(ctx, &launch);
    }
    kf_launch_begin(&launch);
    for (int i = 0; i < count; i++) {
        if (!kf_plan_window(&plan, &requests[i]))
            continue;
        kf_report_layout(&ctx->report, &plan.layout);
        while (!kf_gpu_schedule_window(&launch, &plan, kf_cuda_gpu(ctx))) {
            TRY(run_list(ctx, &launch));
            kf_launch_begin(&launch);
        }
    }
    return launch.blocks ? run_list(ctx, &launch) : KERF_OK;
}

static kerf_status fill_bytes(kerf_context *ctx, void *data, int64_t bytes, int value)
{
    kerf_tensor run = kf_row_major(KERF_U8, ctx->device, 1, &bytes);
    run.data = data;
    return kf_engine_fill(ctx, &run, kerf_int(value));
}

/* Sets results to those of no elements. */
static kerf_status start_results(kerf_context *ctx, void *out, int64_t count, kf_reduction reduction)
{
    const int64_t width = reduction == KF_REDUCE_COUNT ? sizeof(int64_t) : 1;
    return fill_bytes(ctx, out, count * width, reduction == KF_REDUCE_ALL);
}

static kerf_status run_tally(kerf_context *ctx, const kf_tally_plan *plan)
{
    kf_launch launch;
    if (kf_gpu_schedule_tally(&launch, plan))
        TRY(start_results(ctx, plan->out, plan->outer * plan->columns, plan->reduction));
    return run(ctx, &launch);
}

static kerf_status run_direct_tally(kerf_context *ctx, const kf_direct_tally_plan *plan)
{
    kf_launch launch;
    const kf_operand *results = &plan->layout.operands[KF_OUT];
    if (kf_gpu_schedule_direct_tally(&launch, plan))
        TRY(start_results(ctx, results->base, results->size / results->width, plan->reduction));
    return run(ctx, &launch);
}

static kerf_status run_compact(kerf_context *ctx, const kf_compact_plan *plan)
{
    TRY(fill_bytes(ctx, plan->scratch, (int64_t)kf_gpu_compact_scratch(plan), 0));
    kf_launch launch;
    kf_gpu_schedule_compact(&launch, plan);
    return run(ctx, &launch);
}

const kf_executor kf_cuda_executor = {
    .select = run_select,
    .exchange = run_exchange,
    .mirror = run_mirror,
    .window = run_windows,
    .tally = run_tally,
    .direct_tally = run_direct_tally,
    .compact_scratch = kf_gpu_compact_scratch,
    .compact = run_compact,
    .transposes_bits = true,
};
