/* Cuts the tiles of a window into boxes that are a plain copy, a fill, or skipped, and moves those by routes.
 */
#include "cpu/window_job.h"

enum {
    KEPT_ROUTES = 15, /* as many shapes as the tiles of a padded image hold */
    /* A key has room for the shape of a box along this many placed axes. */
    KEYED_PLACEMENTS = 3,
    KEY_BITS = 21,
    /* Fewer short rows are cut in less time than a map takes to work out. */
    FEWEST_MAPPED_ROWS = 128,
    /* Fewer samples in a run are cut in less time than a batch takes to survey. */
    FEWEST_BATCHED_SAMPLES = 6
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
    kf_ends ends;          /* of the tile, with the placed tensor at position 0 */
    kf_sample_run samples; /* whose index is that of the current one */
    bool maps_rows, has_batches;
    /* By placement: those of the run, and that of the sample. */
    kf_positions readers[KERF_MAX_RANK];
    kf_position positions[KERF_MAX_RANK];
    /* Of the box, by axis. */
    int64_t extents[KERF_MAX_RANK], planned_extents[KERF_MAX_RANK], placed_strides[KERF_MAX_RANK];
    /* Of the latest box that was moved, unless by a map. */
    const kf_route *last_route;
    box last_box;
    route_cache cache;
} cutter;

/* Returns NULL unless a route is kept under the key. */
KF_ALWAYS_INLINE const kf_route *find_route(const route_cache *cache, uint64_t key)
{
    for (int slot = 0; slot < cache->count; slot++)
        if (cache->keys[slot] == key)
            return &cache->routes[slot];
    return NULL;
}

/* A mapped route that cannot be had has no kernel. */
static const kf_route *plan_route(cutter *c, uint64_t key, kf_axes loose, bool fills, const kf_row_map *map)
{
    const kf_window_job *job = c->job;
    const kf_window_plan *plan = &job->plan;
    route_cache *cache = &c->cache;
    const bool is_kept = plan->placement_count <= KEYED_PLACEMENTS;
    const int64_t *from = plan->writes ? job->free_strides : c->placed_strides;
    const kf_box shape = {.width = map ? (int)job->rows.to_bytes : plan->layout.operands[KF_OUT].width,
                          .axes = job->walk.schedule.tiling.spanned & ~plan->varying & (map ? ~1U : ~0U),
                          .whole = ~loose,
                          .extents = c->planned_extents,
                          .to = plan->writes ? c->placed_strides : job->free_strides,
                          .from = fills ? kf_no_strides : from,
                          .uses = is_kept ? cache->uses : 1};
    kf_route *route = &cache->routes[cache->oldest];
    cache->keys[cache->oldest] = key;
    cache->oldest = (cache->oldest + 1) % KEPT_ROUTES;
    cache->count += is_kept && cache->count < KEPT_ROUTES;
    if (!map)
        kf_plan_route(route, &shape, job->walk.kernels);
    else if (!kf_plan_mapped_route(route, &shape, map, job->walk.kernels))
        route->move = NULL;
    return route;
}

KF_ALWAYS_INLINE kf_ends ends_of_box(const cutter *c, box b)
{
    const kf_window_plan *plan = &c->job->plan;
    kf_ends ends = c->ends;
    ends.to += plan->writes ? b.placed_offset : b.free_offset;
    if (b.fills)
        kf_read_constant(&ends, &plan->fill);
    else
        ends.from += plan->writes ? b.free_offset : b.placed_offset;
    return ends;
}

KF_ALWAYS_INLINE void move_box(cutter *c, box b)
{
    const uint64_t key = 2 * b.key + b.fills;
    const kf_route *route = find_route(&c->cache, key);
    const kf_ends ends = ends_of_box(c, b);
    c->last_route = route ? route : plan_route(c, key, b.loose, b.fills, NULL);
    c->last_box = b;
    kf_follow_route(c->last_route, &ends, c->extents);
}

/* Moves a box that is cut along all but the first axis, by a map of its rows. Returns false if it cannot. The
   position takes the place of a segment in the key, with both directions set to tell it from one. */
static bool move_mapped_box(cutter *c, box b)
{
    const kf_position at = c->positions[0];
    if (b.fills || at.start < INT8_MIN || at.start > INT8_MAX)
        return false;
    const uint64_t length = kf_clamp(at.length, 0, KF_LINE_BYTES);
    const uint64_t key =
        2 * (b.key << KEY_BITS | length << 11 | (uint8_t)at.start << 3 | at.reversed << 2 | 3);
    const kf_route *route = find_route(&c->cache, key);
    if (!route) {
        kf_row_map map;
        kf_map_row(&map, c->job, at);
        route = plan_route(c, key, b.loose, false, &map);
    }
    if (!route->move)
        return false;
    kf_ends ends = ends_of_box(c, b);
    ends.to += c->job->rows.to_low;
    ends.from += c->job->rows.from_low;
    kf_follow_route(route, &ends, c->extents);
    return true;
}

/* Narrows a box to a segment that starts done indices along a placed axis. Lengths that come from tensors are
   planned for in powers of two. */
KF_ALWAYS_INLINE box narrow(cutter *c, box b, const kf_placement *p, kf_segment segment, int64_t done)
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

static void cut_further(cutter *c, const box *b, int placement);

/* Cuts a box into segments along this placement's axis and those of the earlier ones. The last segment is
   mostly the only one, and goes on to the next axis without a call. */
KF_ALWAYS_INLINE void cut(cutter *c, box b, int placement)
{
    for (int64_t done = 0;;) {
        if (placement == 0 && done == 0 && c->maps_rows && move_mapped_box(c, b))
            return;
        const kf_placement *p = &c->job->plan.placements[placement];
        const int64_t left =
            (kf_has_axis(c->job->plan.varying, p->axis) ? 1 : c->tile.extents[p->axis]) - done;
        kf_segment segment = kf_place(p, c->positions[placement], c->samples.index[p->axis] + done);
        const bool is_last = segment.length >= left;
        segment.length = kf_min(segment.length, left);
        if (segment.action != KF_SKIP) {
            const box part = narrow(c, b, p, segment, done);
            if (placement > 0 && is_last) {
                b = part;
                done = 0;
                placement--;
                continue;
            }
            if (placement > 0)
                cut_further(c, &part, placement - 1);
            else
                move_box(c, part);
        }
        if (is_last)
            return;
        done += segment.length;
    }
}

static void cut_further(cutter *c, const box *b, int placement)
{
    cut(c, *b, placement);
}

/* For a sample of the current run. */
KF_ALWAYS_INLINE void cut_sample(cutter *c, box b, int64_t sample)
{
    const kf_window_plan *plan = &c->job->plan;
    kf_sample_run *run = &c->samples;
    run->index[run->axis] = c->tile.start[run->axis] + sample;
    b.free_offset = run->free_offset + sample * c->job->free_strides[run->axis];
    b.placed_offset = run->placed_offset + sample * c->placed->strides[run->axis];
    for (int k = 0; k < plan->placement_count; k++)
        c->positions[k] = kf_position_of(&c->readers[k], sample);
    cut(c, b, plan->placement_count - 1);
}

/* Up to a word's worth of a run's samples. Bit i stands for the ith. */
typedef struct batch {
    int64_t first, count;
    uint64_t outside;                    /* these reach past the tensor */
    uint64_t reversed[KEYED_PLACEMENTS]; /* by placement */
    int64_t shifts[KF_WORD_BITS];        /* how far the others' starts move them */
} batch;

__attribute__((noinline)) static uint64_t read_reversals(kf_reader reader, int64_t first, int64_t count)
{
    uint64_t reversed = 0;
    for (int64_t i = count - 1; i >= 0; i--)
        reversed = 2 * reversed + (kf_read(&reader, first + i) != 0);
    return reversed;
}

__attribute__((noinline)) static void add_starts(batch *restrict b, const kf_placement *p, kf_reader reader)
{
    const int64_t latest = p->extent - p->size, stride = p->stride;
    uint64_t outside = 0;
    for (int64_t i = b->count - 1; i >= 0; i--) {
        const int64_t start = kf_read(&reader, b->first + i), inside = kf_max(kf_min(start, latest), 0);
        b->shifts[i] += inside * stride;
        outside = 2 * outside + (inside != start);
    }
    b->outside |= outside;
}

/* Samples inside the tensor that reverse the same axes are one box at different places, which is cut once. */
static void cut_batch(cutter *c, box whole, const batch *b)
{
    const int64_t free_stride = c->job->free_strides[c->samples.axis],
                  placed_stride = c->placed->strides[c->samples.axis];
    for (uint64_t left = kf_low_bits(b->count); left;) {
        const int model = __builtin_ctzll(left);
        left &= left - 1;
        cut_sample(c, whole, b->first + model);
        uint64_t alike = b->outside >> model & 1 ? 0 : left & ~b->outside;
        for (int k = 0; k < c->job->plan.placement_count; k++)
            alike &= b->reversed[k] >> model & 1 ? b->reversed[k] : ~b->reversed[k];
        for (left &= ~alike; alike; alike &= alike - 1) {
            const int i = __builtin_ctzll(alike);
            box moved = c->last_box;
            moved.free_offset += (i - model) * free_stride;
            moved.placed_offset += (i - model) * placed_stride + b->shifts[i] - b->shifts[model];
            const kf_ends ends = ends_of_box(c, moved);
            kf_follow_route(c->last_route, &ends, c->extents);
        }
    }
}

/* Returns how many samples it has cut. It gives up at a batch of which over a quarter lie outside. */
static int64_t cut_batches(cutter *c, box whole)
{
    const kf_window_plan *plan = &c->job->plan;
    for (int64_t first = 0; first < c->samples.count; first += KF_WORD_BITS) {
        batch b = {first, .count = kf_min(c->samples.count - first, KF_WORD_BITS)};
        for (int k = 0; k < plan->placement_count; k++) {
            add_starts(&b, &plan->placements[k], c->readers[k].start);
            b.reversed[k] = read_reversals(c->readers[k].reverse, first, b.count);
        }
        if (4 * (int64_t)__builtin_popcountll(b.outside) > b.count)
            return first;
        cut_batch(c, whole, &b);
    }
    return c->samples.count;
}

static void cut_samples(cutter *c, box whole)
{
    const kf_window_plan *plan = &c->job->plan;
    const kf_sample_run *run = &c->samples;
    for (int k = 0; k < plan->placement_count; k++)
        c->readers[k] = kf_positions_from(plan, &plan->placements[k], run->index, run->axis);
    const bool has_batches = c->has_batches && run->count >= FEWEST_BATCHED_SAMPLES;
    for (int64_t i = has_batches ? cut_batches(c, whole) : 0; i < run->count; i++)
        cut_sample(c, whole, i);
}

static void cut_tile(cutter *c)
{
    const box whole = {.loose = ~c->job->walk.schedule.tiling.whole};
    memcpy(c->extents, c->tile.extents, sizeof c->extents);
    if (c->job->plan.placement_count == 0) {
        move_box(c, whole);
        return;
    }
    kf_first_samples(&c->samples, c->job, &c->tile);
    do
        cut_samples(c, whole);
    while (kf_next_samples(&c->samples, c->job, &c->tile));
}

/* Whether each map would serve enough rows. */
static bool maps_rows(const kf_window_job *job, int64_t samples)
{
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    const int64_t rows = kf_frame_size(tiling, tiling->spanned & ~job->plan.varying & ~1U, tiling->extents);
    return job->rows.placement && job->plan.placement_count <= KEYED_PLACEMENTS &&
           rows * (job->plan.varying ? 1 : samples) >= FEWEST_MAPPED_ROWS;
}

/* Whether every sample that lies inside the tensor is one box. */
static bool samples_can_be_boxes(const kf_window_plan *plan)
{
    for (const kf_placement *p = plan->placements; p < plan->placements + plan->placement_count; p++)
        if (p->length != KF_NO_OPERAND || p->fixed.length < p->size || p->size > p->extent ||
            kf_has_axis(plan->varying, p->axis))
            return false;
    return plan->placement_count <= KEYED_PLACEMENTS;
}

void kf_cut_boxes(const kf_window_job *job, int64_t first, int64_t last)
{
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    kf_tile_buffer buffer;
    cutter c;
    c.job = job;
    c.placed = kf_placed_operand(&job->plan);
    c.cache.count = c.cache.oldest = 0;
    c.cache.uses = (last - first) * kf_frame_size(tiling, job->plan.varying, tiling->extents);
    c.maps_rows = maps_rows(job, c.cache.uses);
    c.has_batches = !c.maps_rows && samples_can_be_boxes(&job->plan);
    memcpy(c.planned_extents, tiling->extents, sizeof c.planned_extents);
    memcpy(c.placed_strides, c.placed->strides, sizeof c.placed_strides);
    for (kf_first_tile(&c.tile, tiling, first, last); c.tile.left; kf_next_tile(&c.tile, tiling)) {
        c.ends = kf_window_ends(job, &c.tile, &buffer);
        cut_tile(&c);
    }
}
