/* Runs window plans. Each tile is cut into boxes that are a plain copy, a fill, or skipped. */
#include "core/geometry.h"
#include "cpu/engines.h"
#include "cpu/feed.h"
#include "cpu/threads.h"
#include "engine/engine.h"

enum {
    KEPT_ROUTES = 9, /* as many as a padded image has parts */
    /* A key has room for the shape of a box along this many placed axes. */
    KEYED_PLACEMENTS = 3,
    KEY_BITS = 21
};

typedef struct window_job {
    kf_window_plan plan;
    kf_layout inside; /* the copy as it would be if every window lay inside its tensor */
    kf_walk walk;     /* of that layout */
    /* Values that lie across the samples are transposed into a buffer first. */
    bool gathers;
    kf_feed gather;
    int64_t free_strides[KERF_MAX_RANK]; /* of the side that is not placed, or of that buffer */
} window_job;

/* Most boxes have the shape of an earlier one, or nearly, and can take its route. */
typedef struct route_cache {
    int planned;
    uint64_t keys[KEPT_ROUTES];
    kf_route routes[KEPT_ROUTES];
} route_cache;

/* A part of a tile, as far as it has been cut. Offsets count from the tile's ends. */
typedef struct box {
    int64_t free_offset, placed_offset;
    bool fills;
    kf_axes loose; /* along these its route must suit any length */
    uint64_t key;
} box;

typedef struct cutter {
    const window_job *job;
    int64_t uses; /* about how often each route will be followed */
    kf_tile tile;
    kf_ends ends;
    int64_t start[KERF_MAX_RANK];         /* of the sample */
    kf_position positions[KERF_MAX_RANK]; /* by placement */
    /* Of the box, by axis. A route is planned for extents that others share. */
    int64_t extents[KERF_MAX_RANK], planned_extents[KERF_MAX_RANK], placed_strides[KERF_MAX_RANK];
    route_cache cache;
} cutter;

static const kf_operand *placed_operand(const kf_window_plan *plan)
{
    return &plan->layout.operands[plan->writes ? KF_OUT : KF_SOURCE];
}

static const kf_route *route_for(cutter *c, box b)
{
    const window_job *job = c->job;
    const kf_window_plan *plan = &job->plan;
    route_cache *cache = &c->cache;
    const uint64_t key = 2 * b.key + b.fills;
    const bool is_keyed = plan->placement_count <= KEYED_PLACEMENTS;
    for (int i = 0; is_keyed && i < kf_min(cache->planned, KEPT_ROUTES); i++)
        if (cache->keys[i] == key)
            return &cache->routes[i];

    const int slot = cache->planned % KEPT_ROUTES;
    cache->planned = cache->planned < KEPT_ROUTES ? slot + 1 : KEPT_ROUTES + (slot + 1) % KEPT_ROUTES;
    const int64_t *to = plan->writes ? c->placed_strides : job->free_strides;
    const int64_t *from = plan->writes ? job->free_strides : c->placed_strides;
    const kf_box shape = {plan->layout.operands[KF_OUT].width,
                          job->walk.schedule.tiling.spanned & ~plan->varying,
                          ~b.loose,
                          c->planned_extents,
                          to,
                          b.fills ? kf_no_strides : from,
                          is_keyed ? c->uses : 1};
    cache->keys[slot] = key;
    kf_plan_route(&cache->routes[slot], &shape, job->walk.kernels);
    return &cache->routes[slot];
}

static inline void move_box(cutter *c, box b)
{
    const kf_window_plan *plan = &c->job->plan;
    kf_ends ends = c->ends;
    ends.to += plan->writes ? b.placed_offset : b.free_offset;
    if (b.fills)
        kf_read_constant(&ends, &plan->fill);
    else
        ends.from += plan->writes ? b.free_offset : b.placed_offset;
    kf_follow_route(route_for(c, b), &ends, c->extents);
}

/* Narrows a box to a segment along a placed axis. Lengths that come from tensors are planned for in powers of
   two. */
static inline box narrow(cutter *c, box b, const kf_placement *p, kf_segment segment, int64_t done)
{
    const int axis = p->axis;
    const bool varies = p->start != KF_NO_OPERAND || p->length != KF_NO_OPERAND;
    const bool is_loose = varies && segment.length > 1 && segment.length < c->tile.extents[axis];
    const int64_t planned = is_loose ? INT64_C(1) << (63 - __builtin_clzll(segment.length)) : segment.length;
    c->extents[axis] = segment.length;
    c->planned_extents[axis] = planned;
    c->placed_strides[axis] = segment.step;
    b.free_offset += done * c->job->free_strides[axis];
    b.placed_offset += segment.offset;
    b.fills |= segment.action == KF_FILL;
    b.loose = (b.loose & ~(1U << axis)) | (kf_axes)is_loose << axis;
    b.key = b.key << KEY_BITS | planned << 3 | is_loose << 2 | (segment.step > 0) << 1 | (segment.step < 0);
    return b;
}

/* Cuts a box into segments along this placement's axis and those of the earlier ones. */
static void cut(cutter *c, box b, int placement)
{
    const kf_placement *p = &c->job->plan.placements[placement];
    const int64_t start = c->start[p->axis];
    const int64_t extent = kf_has_axis(c->job->plan.varying, p->axis) ? 1 : c->tile.extents[p->axis];
    for (int64_t done = 0; done < extent;) {
        kf_segment segment = kf_place(p, c->positions[placement], start + done);
        segment.length = kf_min(segment.length, extent - done);
        if (segment.action != KF_SKIP && placement > 0)
            cut(c, narrow(c, b, p, segment, done), placement - 1);
        else if (segment.action != KF_SKIP)
            move_box(c, narrow(c, b, p, segment, done));
        done += segment.length;
    }
}

static inline int64_t read_position(const kf_window_plan *plan, int operand, const int64_t *index)
{
    const kf_operand *o = &plan->layout.operands[operand];
    const int64_t at = o->origin + kf_dot(index, o->strides, plan->varying);
    if (!o->width)
        return ((uint8_t)o->base[at / 8] >> (at % 8)) & 1;
    return o->width == 4 ? kf_load_integer(o->base + at, 4)
                         : (int64_t)kf_load_unsigned(o->base + at, o->width);
}

static inline void read_positions(cutter *c, const int64_t *index)
{
    const kf_window_plan *plan = &c->job->plan;
    for (int i = 0; i < plan->placement_count; i++) {
        const kf_placement *p = &plan->placements[i];
        kf_position *at = &c->positions[i];
        at->start = p->start == KF_NO_OPERAND ? p->fixed.start : read_position(plan, p->start, index);
        at->length = p->length == KF_NO_OPERAND ? p->fixed.length : read_position(plan, p->length, index);
        at->reversed =
            p->reverse == KF_NO_OPERAND ? p->fixed.reversed : read_position(plan, p->reverse, index) != 0;
    }
}

/* Sets the ends of the tile, where the placed tensor is at position 0. */
static void find_ends(cutter *c, kf_tile_buffer *buffer)
{
    const window_job *job = c->job;
    const kf_window_plan *plan = &job->plan;
    const kf_operand *placed = placed_operand(plan);
    const int64_t offset =
        placed->origin + kf_dot(c->tile.start, placed->strides, kf_all_axes(plan->layout.rank));
    /* An empty source may have no memory. Only fills come of it. */
    char *origin = placed->size ? placed->base + offset : buffer->bytes;
    const int number = plan->writes ? KF_SOURCE : KF_OUT;
    c->ends = kf_ends_of(&job->walk, &c->tile, number, number);
    c->ends.to_ahead = c->ends.streams ? 0 : c->tile.aheads[KF_OUT];
    c->ends.from_ahead = c->tile.aheads[KF_SOURCE];
    if (plan->writes) {
        c->ends.to = origin;
    } else {
        c->ends.from = origin;
        c->ends.source_end = placed->size ? placed->base + placed->size : origin;
    }
    if (job->gathers) {
        buffer->holds = NULL;
        c->ends.from = kf_read_rows(&job->gather, &c->tile, buffer).first;
        c->ends.source_end = buffer->bytes + sizeof buffer->bytes;
        c->ends.from_ahead = 0;
    }
}

/* Takes one sample at a time, along the axes where positions vary. */
static void copy_tile(cutter *c)
{
    const window_job *job = c->job;
    const kf_window_plan *plan = &job->plan;
    const kf_axes samples = plan->varying & job->walk.schedule.tiling.spanned;
    int64_t sample[KERF_MAX_RANK] = {0};
    memcpy(c->start, c->tile.start, sizeof c->start);
    memcpy(c->extents, c->tile.extents, sizeof c->extents);
    do {
        for (kf_axes axes = samples; axes; axes = kf_later_axes(axes))
            c->start[kf_first_axis(axes)] = c->tile.start[kf_first_axis(axes)] + sample[kf_first_axis(axes)];
        read_positions(c, c->start);
        const box whole = {kf_dot(sample, job->free_strides, samples),
                           kf_dot(sample, placed_operand(plan)->strides, samples),
                           .loose = ~job->walk.schedule.tiling.whole};
        if (plan->placement_count)
            cut(c, whole, plan->placement_count - 1);
        else
            move_box(c, whole);
    } while (kf_next_index(sample, c->tile.extents, samples));
}

static void window_piece(void *shared, const kf_piece *piece)
{
    const window_job *job = shared;
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    kf_tile_buffer buffer;
    cutter c;
    c.job = job;
    c.uses = (piece->last - piece->first) * kf_frame_size(tiling, job->plan.varying, tiling->extents);
    c.cache.planned = 0;
    memcpy(c.planned_extents, tiling->extents, sizeof c.planned_extents);
    memcpy(c.placed_strides, placed_operand(&job->plan)->strides, sizeof c.placed_strides);
    for (kf_first_tile(&c.tile, tiling, piece->first, piece->last); c.tile.left;
         kf_next_tile(&c.tile, tiling)) {
        find_ends(&c, &buffer);
        copy_tile(&c);
    }
    if (job->walk.schedule.streams)
        job->walk.kernels->fence();
}

/* Returns false if the window has no elements. */
static bool prepare(window_job *job, const kf_window_request *request, const kf_kernels *kernels,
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
    window_job job;
    for (int64_t i = piece->first; i < piece->last; i++)
        if (prepare(&job, &list->requests[i], list->kernels, (kf_machine){1, list->kernels->streams}))
            window_piece(&job, &(kf_piece){0, 0, job.walk.schedule.tiling.count});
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
    const kf_split split = kf_split_work(count, total, threads);
    return largest <= total / split.threads &&
                   kf_split_work(largest, largest, threads).threads < split.threads
               ? split
               : (kf_split){count, 1, 1};
}

kerf_status kf_cpu_window(kerf_context *ctx, const kf_window_request *requests, int count)
{
    const kf_machine machine = kf_machine_of(ctx);
    const kf_split split = split_list(requests, count, machine.threads);
    if (split.threads > 1) {
        kf_run_pieces(ctx, "window list", split, list_piece, &(list_job){ctx->state, requests});
        return KERF_OK;
    }
    window_job job;
    for (int i = 0; i < count; i++) {
        if (!prepare(&job, &requests[i], ctx->state, machine))
            continue;
        kf_report_layout(&ctx->report, &job.plan.layout);
        kf_run_pieces(ctx, "window", job.walk.schedule.split, window_piece, &job);
    }
    return KERF_OK;
}
