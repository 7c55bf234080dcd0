/* Runs window requests, one after another or side by side. */
#include "core/geometry.h"
#include "cpu/engines.h"
#include "cpu/threads.h"
#include "cpu/window_job.h"
#include "engine/engine.h"

/* A longer line is moved faster by a route, which aligns its stores and shuffles small steps. */
enum { LONGEST_LINE_BYTES = 2 << 10, LONGEST_STEPPED_LINE = 48, LARGEST_SMALL_STEP = 4 };

kf_ends kf_window_ends(const kf_window_job *job, const kf_tile *tile, kf_tile_buffer *buffer)
{
    const kf_operand *placed = kf_placed_operand(&job->plan);
    const int64_t offset =
        placed->origin + kf_dot(tile->start, placed->strides, kf_all_axes(job->plan.layout.rank));
    const int unplaced = job->plan.writes ? KF_SOURCE : KF_OUT;
    kf_ends ends = kf_ends_of(&job->walk, tile, unplaced, unplaced);
    ends.to_ahead = ends.streams ? 0 : tile->aheads[KF_OUT];
    ends.from_ahead = tile->aheads[KF_SOURCE];
    if (job->plan.writes) {
        ends.to = placed->base + offset;
    } else if (placed->size) { /* an empty source may have no memory, and gives only fills */
        ends.from = placed->base + offset;
        ends.source_end = placed->base + placed->size;
    }
    if (job->gathers) {
        buffer->holds = NULL;
        kf_gather(&job->gather, tile, buffer);
        ends.from = buffer->bytes;
        ends.source_end = buffer->bytes + sizeof buffer->bytes;
        ends.from_ahead = 0;
    }
    return ends;
}

static void window_piece(void *shared, const kf_piece *piece)
{
    const kf_window_job *job = shared;
    job->move_tiles(job, piece->first, piece->last);
    if (job->walk.schedule.streams)
        job->walk.kernels->fence();
}

static bool has_short_lines(const kf_window_job *job)
{
    const int64_t length = job->walk.schedule.tiling.extents[job->line_axis];
    for (int i = KF_OUT; i <= KF_SOURCE; i++) {
        const kf_operand *side = &job->inside.operands[i];
        const int64_t step = kf_abs(side->strides[job->line_axis]);
        if (step > side->width && step <= (int64_t)LARGEST_SMALL_STEP * side->width)
            return length <= LONGEST_STEPPED_LINE;
    }
    return length * job->inside.operands[KF_OUT].width <= LONGEST_LINE_BYTES;
}

static void choose_method(kf_window_job *job)
{
    const kf_window_plan *plan = &job->plan;
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    const kf_kernels *kernels = job->walk.kernels;
    kf_find_short_rows(job);
    job->move_tiles = kf_cut_boxes;
    if (!(tiling->spanned & plan->varying))
        return;
    kf_axes line = tiling->spanned & ~plan->varying;
    if (!line) /* samples of one element */
        line = 1U << plan->placements[0].axis & ~tiling->spanned;
    if (!line || kf_later_axes(line))
        return;
    job->line_axis = kf_first_axis(line);
    if (job->line_axis == 0 && job->rows.placement && plan->placement_count == 1 && kernels->map_rows &&
        job->rows.from_bytes <= kernels->window_bytes)
        job->move_tiles = kf_map_samples;
    else if (has_short_lines(job))
        job->move_tiles = kf_cut_lines;
}

/* Boxes are cut along the first placement last, and that is when rows can be mapped. */
static void put_first_axis_first(kf_window_plan *plan)
{
    uint8_t *pins = plan->layout.pins;
    if (pins[0] <= 1)
        return;
    const kf_placement other = plan->placements[0];
    plan->placements[0] = plan->placements[pins[0] - 1];
    plan->placements[pins[0] - 1] = other;
    pins[other.axis] = pins[0];
    pins[0] = 1;
}

/* Returns false if the window has no elements. */
static bool prepare(kf_window_job *job, const kf_window_request *request, const kf_kernels *kernels,
                    kf_machine machine)
{
    const kf_window_plan *plan = &job->plan;
    if (!kf_plan_window(&job->plan, request))
        return false;
    put_first_axis_first(&job->plan);
    kf_layout *inside = &job->inside;
    kf_inside_layout(inside, plan);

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
    choose_method(job);
    return true;
}

/* A list takes one round of the threads, however long it is. */
typedef struct list_job {
    const kf_kernels *kernels;
    const kf_window_request *requests;
    int count;
    kf_machine machine;
    int shares; /* 0 if pieces are whole requests; otherwise each is this fraction of every request */
} list_job;

static void list_piece(void *shared, const kf_piece *piece)
{
    const list_job *list = shared;
    const int64_t end = list->shares ? list->count : piece->last;
    kf_window_job job;
    for (int64_t i = list->shares ? 0 : piece->first; i < end; i++) {
        if (!prepare(&job, &list->requests[i], list->kernels, list->machine))
            continue;
        const kf_split tiles = {job.walk.schedule.tiling.count, list->shares ? list->shares : 1, 1, false};
        const kf_piece part = kf_piece_of(tiles, list->shares ? piece->number : 0);
        if (part.first < part.last)
            window_piece(&job, &part);
    }
}

/* Returns false, having done nothing, if the list is not worth a second thread. Threads take whole requests
   if those are small. The parts of a large concatenation may share cache lines, which each thread then keeps.
 */
static bool run_list(kerf_context *ctx, const kf_window_request *requests, int count, kf_machine machine)
{
    int64_t total = 0, largest = 0;
    for (int i = 0; i < count; i++) {
        const kerf_tensor *values = requests[i].source;
        const int64_t elements = kf_min(kf_product(values->rank, values->shape), INT32_MAX / 16);
        total += 2 * elements * kf_width(values->dtype);
        largest = kf_max(largest, 2 * elements * kf_width(values->dtype));
    }
    list_job list = {ctx->state, requests, count, machine, 0};
    kf_split split = kf_split_work(count, total, true, machine.threads);
    if (kf_split_work(largest, largest, false, machine.threads).threads > 1) {
        split = kf_split_work(total, total, false, machine.threads);
        list.shares = split.pieces;
    }
    if (split.threads > 1)
        kf_run_pieces(ctx, "window list", split, list_piece, &list);
    return split.threads > 1;
}

kerf_status kf_cpu_window(kerf_context *ctx, const kf_window_request *requests, int count)
{
    const kf_machine machine = kf_machine_of(ctx);
    if (count > 1 && machine.threads > 1 && run_list(ctx, requests, count, machine))
        return KERF_OK;
    kf_window_job job;
    for (int i = 0; i < count; i++) {
        if (!prepare(&job, &requests[i], ctx->state, machine))
            continue;
        kf_report_layout(&ctx->report, &job.plan.layout);
        kf_run_pieces(ctx, "window", job.walk.schedule.split, window_piece, &job);
    }
    return KERF_OK;
}
