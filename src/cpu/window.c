/* Runs window requests, one after another or side by side. */
#include "core/geometry.h"
#include "cpu/cut.h"
#include "cpu/engines.h"
#include "cpu/threads.h"
#include "engine/engine.h"

static void window_piece(void *job, const kf_piece *piece)
{
    kf_cut_tiles(job, piece->first, piece->last);
}

/* Returns false if the window has no elements. */
static bool prepare(kf_window_job *job, const kf_window_request *request, const kf_kernels *kernels,
                    kf_machine machine)
{
    const kf_window_plan *plan = &job->plan;
    if (!kf_plan_window(&job->plan, request))
        return false;
    kf_layout *inside = &job->inside;
    memcpy(inside, &plan->layout, offsetof(kf_layout, operands[KF_SOURCE + 1]));
    inside->operand_count = KF_SOURCE + 1;
    for (const kf_placement *p = plan->placements; p < plan->placements + plan->placement_count; p++)
        inside->operands[plan->writes ? KF_OUT : KF_SOURCE].strides[p->axis] =
            p->scale > 1 ? p->width : p->stride;

    job->walk.kernels = kernels;
    job->walk.layout = inside;
    kf_schedule_window(&job->walk.schedule, inside, machine);
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    memcpy(job->free_strides, inside->operands[plan->writes ? KF_SOURCE : KF_OUT].strides,
           sizeof job->free_strides);
    job->gathers = plan->writes && tiling->transposes && (plan->varying & tiling->spanned);
    if (job->gathers) {
        kf_plan_gather(&job->gather, &job->walk, KF_SOURCE);
        kf_pack_axes(job->free_strides, tiling, tiling->spanned, inside->operands[KF_SOURCE].width);
    }
    return true;
}

typedef struct list_job {
    const kf_kernels *kernels;
    const kf_window_request *requests;
} list_job;

static void list_piece(void *shared, const kf_piece *piece)
{
    const list_job *list = shared;
    kf_window_job job;
    for (int64_t i = piece->first; i < piece->last; i++)
        if (prepare(&job, &list->requests[i], list->kernels, (kf_machine){1, list->kernels->streams}))
            kf_cut_tiles(&job, 0, job.walk.schedule.tiling.count);
}

/* Threads divide a list, unless one request in it is too large to leave to a single thread. */
static kf_split split_list(const kf_window_request *requests, int count, int threads)
{
    int64_t total = 0, largest = 0;
    for (int i = 0; count > 1 && threads > 1 && i < count; i++) {
        const kerf_tensor *values = requests[i].source;
        const int64_t bytes =
            2 * kf_min(kf_product(values->rank, values->shape), INT32_MAX / 16) * kf_width(values->dtype);
        total += bytes;
        largest = kf_max(largest, bytes);
    }
    const kf_split split = kf_split_work(count, total, true, threads);
    return largest <= total / split.threads &&
                   kf_split_work(largest, largest, false, threads).threads < split.threads
               ? split
               : kf_one_piece(count);
}

kerf_status kf_cpu_window(kerf_context *ctx, const kf_window_request *requests, int count)
{
    const kf_machine machine = kf_machine_of(ctx);
    const kf_split split = split_list(requests, count, machine.threads);
    if (split.threads > 1) {
        kf_run_pieces(ctx, "window list", split, list_piece, &(list_job){ctx->state, requests});
        return KERF_OK;
    }
    kf_window_job job;
    for (int i = 0; i < count; i++) {
        if (!prepare(&job, &requests[i], ctx->state, machine))
            continue;
        kf_report_layout(&ctx->report, &job.plan.layout);
        kf_run_pieces(ctx, "window", job.walk.schedule.split, window_piece, &job);
    }
    return KERF_OK;
}
