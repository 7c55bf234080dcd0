#include "cpu/cut.h"

enum {
    KEPT_ROUTES = 15, /* as many shapes as the tiles of a padded image hold */
    /* A key has room for the shape of a box along this many placed axes. */
    KEYED_PLACEMENTS = 3,
    KEY_BITS = 21
};

/* Most boxes have the shape of an earlier one, or nearly, and can take its route. */
typedef struct route_cache {
    int count, oldest;
    int64_t uses; /* about how often each will be followed */
    uint64_t keys[KEPT_ROUTES];
    kf_route routes[KEPT_ROUTES];
} route_cache;

/* A part of a tile, as far as it has been cut. Offsets count from the tile's ends. */
typedef struct box {
    int64_t free_offset, placed_offset;
    uint64_t key;  /* stands for the shape that its route is planned for */
    kf_axes loose; /* along these that route must suit any length */
    bool fills;
} box;

typedef struct cutter {
    const kf_window_job *job;
    const kf_operand *placed;
    kf_tile tile;
    kf_ends ends;                         /* of the tile, with the placed tensor at position 0 */
    int64_t start[KERF_MAX_RANK];         /* of the sample */
    kf_position positions[KERF_MAX_RANK]; /* of the sample, by placement */
    /* Of the box, by axis. */
    int64_t extents[KERF_MAX_RANK], planned_extents[KERF_MAX_RANK], placed_strides[KERF_MAX_RANK];
    route_cache cache;
} cutter;

static const kf_route *plan_route(cutter *c, uint64_t key, kf_axes loose, bool fills)
{
    const kf_window_job *job = c->job;
    const kf_window_plan *plan = &job->plan;
    route_cache *cache = &c->cache;
    const bool is_kept = plan->placement_count <= KEYED_PLACEMENTS;
    const int64_t *from = plan->writes ? job->free_strides : c->placed_strides;
    const kf_box shape = {.width = plan->layout.operands[KF_OUT].width,
                          .axes = job->walk.schedule.tiling.spanned & ~plan->varying,
                          .whole = ~loose,
                          .extents = c->planned_extents,
                          .to = plan->writes ? c->placed_strides : job->free_strides,
                          .from = fills ? kf_no_strides : from,
                          .uses = is_kept ? cache->uses : 1};
    const int slot = cache->oldest;
    cache->oldest = (slot + 1) % KEPT_ROUTES;
    cache->count += is_kept && cache->count < KEPT_ROUTES;
    cache->keys[slot] = key;
    kf_plan_route(&cache->routes[slot], &shape, job->walk.kernels);
    return &cache->routes[slot];
}

ALWAYS_INLINE void move_box(cutter *c, box b)
{
    const uint64_t key = 2 * b.key + b.fills;
    int slot = 0;
    while (slot < c->cache.count && c->cache.keys[slot] != key)
        slot++;
    const kf_route *route =
        slot < c->cache.count ? &c->cache.routes[slot] : plan_route(c, key, b.loose, b.fills);

    const kf_window_plan *plan = &c->job->plan;
    kf_ends ends = c->ends;
    ends.to += plan->writes ? b.placed_offset : b.free_offset;
    if (b.fills)
        kf_read_constant(&ends, &plan->fill);
    else
        ends.from += plan->writes ? b.free_offset : b.placed_offset;
    kf_follow_route(route, &ends, c->extents);
}

/* Narrows a box to a segment that starts done indices along a placed axis. Lengths that come from tensors are
   planned for in powers of two. */
ALWAYS_INLINE box narrow(cutter *c, box b, const kf_placement *p, kf_segment segment, int64_t done)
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

static void cut_further(cutter *c, box b, int placement);

/* Cuts a box into segments along this placement's axis and those of the earlier ones. */
ALWAYS_INLINE void cut(cutter *c, box b, int placement)
{
    const kf_placement *p = &c->job->plan.placements[placement];
    const kf_position at = c->positions[placement];
    const int64_t start = c->start[p->axis];
    const int64_t extent = kf_has_axis(c->job->plan.varying, p->axis) ? 1 : c->tile.extents[p->axis];
    for (int64_t done = 0; done < extent;) {
        kf_segment segment = kf_place(p, at, start + done);
        segment.length = kf_min(segment.length, extent - done);
        if (segment.action != KF_SKIP) {
            const box part = narrow(c, b, p, segment, done);
            if (placement > 0)
                cut_further(c, part, placement - 1);
            else
                move_box(c, part);
        }
        done += segment.length;
    }
}

static void cut_further(cutter *c, box b, int placement)
{
    cut(c, b, placement);
}

/* An i32, an i64, or a mask's element. */
ALWAYS_INLINE int64_t read_position(const cutter *c, int operand)
{
    const kf_window_plan *plan = &c->job->plan;
    const kf_operand *o = &plan->layout.operands[operand];
    const int64_t at = o->origin + kf_dot(c->start, o->strides, plan->varying);
    if (o->width >= 4)
        return kf_load_integer(o->base + at, o->width);
    return o->width ? (int64_t)kf_load_unsigned(o->base + at, o->width)
                    : ((uint8_t)o->base[at / 8] >> (at % 8)) & 1;
}

ALWAYS_INLINE void read_positions(cutter *c, int placement)
{
    const kf_placement *p = &c->job->plan.placements[placement];
    kf_position *at = &c->positions[placement];
    at->start = p->start == KF_NO_OPERAND ? p->fixed.start : read_position(c, p->start);
    at->length = p->length == KF_NO_OPERAND ? p->fixed.length : read_position(c, p->length);
    at->reversed = p->reverse == KF_NO_OPERAND ? p->fixed.reversed : read_position(c, p->reverse) != 0;
}

/* Takes a number of samples that follow each other along an axis, from the one at c->start. */
static void cut_samples(cutter *c, box b, int axis, int64_t count)
{
    const int last = c->job->plan.placement_count - 1;
    for (int64_t i = 0; i < count; i++) {
        for (int placement = 0; placement <= last; placement++)
            read_positions(c, placement);
        if (last == 0)
            cut(c, b, 0);
        else
            cut_further(c, b, last);
        c->start[axis]++;
        b.free_offset += c->job->free_strides[axis];
        b.placed_offset += c->placed->strides[axis];
    }
}

/* A sample is one index along the axes where positions vary. */
static void cut_tile(cutter *c)
{
    const kf_window_job *job = c->job;
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    box whole = {.loose = ~tiling->whole};
    memcpy(c->extents, c->tile.extents, sizeof c->extents);
    if (job->plan.placement_count == 0) {
        move_box(c, whole);
        return;
    }
    const kf_axes samples = job->plan.varying & tiling->spanned, outer = kf_later_axes(samples);
    const int axis = samples ? kf_first_axis(samples) : 0;
    int64_t index[KERF_MAX_RANK] = {0};
    do {
        for (int i = 0; i < job->plan.layout.rank; i++)
            c->start[i] = c->tile.start[i] + index[i];
        whole.free_offset = kf_dot(index, job->free_strides, outer);
        whole.placed_offset = kf_dot(index, c->placed->strides, outer);
        cut_samples(c, whole, axis, samples ? c->tile.extents[axis] : 1);
    } while (kf_next_index(index, c->tile.extents, outer));
}

static void find_ends(cutter *c, kf_tile_buffer *buffer)
{
    const kf_window_job *job = c->job;
    const kf_operand *placed = c->placed;
    const int64_t offset =
        placed->origin + kf_dot(c->tile.start, placed->strides, kf_all_axes(job->plan.layout.rank));
    const int unplaced = job->plan.writes ? KF_SOURCE : KF_OUT;
    c->ends = kf_ends_of(&job->walk, &c->tile, unplaced, unplaced);
    c->ends.to_ahead = c->ends.streams ? 0 : c->tile.aheads[KF_OUT];
    c->ends.from_ahead = c->tile.aheads[KF_SOURCE];
    if (job->plan.writes) {
        c->ends.to = placed->base + offset;
    } else if (placed->size) { /* an empty source may have no memory, and gives only fills */
        c->ends.from = placed->base + offset;
        c->ends.source_end = placed->base + placed->size;
    }
    if (job->gathers) {
        buffer->holds = NULL;
        c->ends.from = kf_read_rows(&job->gather, &c->tile, buffer).first;
        c->ends.source_end = buffer->bytes + sizeof buffer->bytes;
        c->ends.from_ahead = 0;
    }
}

void kf_cut_tiles(const kf_window_job *job, int64_t first, int64_t last)
{
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    kf_tile_buffer buffer;
    cutter c;
    c.job = job;
    c.placed = &job->plan.layout.operands[job->plan.writes ? KF_OUT : KF_SOURCE];
    c.cache.count = c.cache.oldest = 0;
    c.cache.uses = (last - first) * kf_frame_size(tiling, job->plan.varying, tiling->extents);
    memcpy(c.planned_extents, tiling->extents, sizeof c.planned_extents);
    memcpy(c.placed_strides, c.placed->strides, sizeof c.placed_strides);
    for (kf_first_tile(&c.tile, tiling, first, last); c.tile.left; kf_next_tile(&c.tile, tiling)) {
        find_ends(&c, &buffer);
        cut_tile(&c);
    }
    if (job->walk.schedule.streams)
        job->walk.kernels->fence();
}
