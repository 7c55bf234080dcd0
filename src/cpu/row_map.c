/* Places a short row with one shuffle, however many segments it has. */
#include "cpu/window_job.h"

/* A row has no more lengths than this, and few more starts that reach into it. */
enum { KEPT_MAPS = KF_WORD_BITS, LISTED_ROWS = 1024 };

void kf_find_short_rows(kf_window_job *job)
{
    const kf_window_plan *plan = &job->plan;
    job->rows.placement = NULL;
    if (!plan->layout.pins[0] || kf_has_axis(plan->varying, 0) ||
        !kf_has_axis(job->walk.schedule.tiling.whole, 0))
        return;
    const kf_placement *p = &plan->placements[plan->layout.pins[0] - 1];
    if (p->extent == 0)
        return;
    const int64_t reach = (p->extent - 1) * p->stride,
                  free_reach = (plan->layout.extents[0] - 1) * job->free_strides[0];
    const int64_t bytes = kf_abs(reach) + p->scale * p->width, free_bytes = kf_abs(free_reach) + p->width;
    const int64_t low = kf_min(reach, 0), free_low = kf_min(free_reach, 0);
    const kf_short_rows rows = plan->writes ? (kf_short_rows){p, low, free_low, bytes, free_bytes}
                                            : (kf_short_rows){p, free_low, low, free_bytes, bytes};
    if (rows.to_bytes <= job->walk.kernels->vector_bytes && rows.from_bytes <= KF_NO_BYTE &&
        plan->layout.extents[0] <= KF_LINE_BYTES)
        job->rows = rows;
}

void kf_map_row(kf_row_map *map, const kf_window_job *job, kf_position at)
{
    const kf_short_rows *rows = &job->rows;
    const int width = rows->placement->width;
    memset(map->indices, KF_NO_BYTE, sizeof map->indices);
    memset(map->constants, 0, sizeof map->constants);
    map->stored = 0;
    for (int64_t index = 0; index < job->plan.layout.extents[0];) {
        const kf_segment segment = kf_place(rows->placement, at, index);
        for (int64_t k = 0; k < segment.length && segment.action != KF_SKIP; k++) {
            const int64_t placed = segment.offset + k * segment.step,
                          free = (index + k) * job->free_strides[0];
            const int64_t to = (job->plan.writes ? placed : free) - rows->to_low;
            const int64_t from = (job->plan.writes ? free : placed) - rows->from_low;
            map->stored |= kf_low_bits(width) << to;
            for (int byte = 0; byte < width; byte++) {
                if (segment.action == KF_FILL)
                    map->constants[to + byte] = ((const uint8_t *)&job->plan.fill)[byte];
                else
                    map->indices[to + byte] = (uint8_t)(from + byte);
            }
        }
        index += segment.length;
    }
}

/* The maps of recent positions, each in the slot that its position hashes to. */
typedef struct map_cache {
    uint64_t used; /* a bit for each slot */
    kf_position positions[KEPT_MAPS];
    kf_row_map maps[KEPT_MAPS];
} map_cache;

/* Consecutive starts or lengths get consecutive slots. */
static uint8_t slot_of(kf_position at)
{
    return ((uint64_t)at.start + (uint64_t)at.length + (uint64_t)at.reversed * KEPT_MAPS / 2) % KEPT_MAPS;
}

static bool is_kept(const map_cache *cache, kf_position at)
{
    const kf_position *kept = &cache->positions[slot_of(at)];
    return (cache->used >> slot_of(at) & 1) && kept->start == at.start && kept->length == at.length &&
           kept->reversed == at.reversed;
}

static void keep_map(map_cache *cache, const kf_window_job *job, kf_position at)
{
    cache->used |= UINT64_C(1) << slot_of(at);
    cache->positions[slot_of(at)] = at;
    kf_map_row(&cache->maps[slot_of(at)], job, at);
}

/* Lists the slots of some samples, and returns how many. It stops at one that would replace a listed map. */
static int64_t list_each(uint8_t *slots, map_cache *cache, const kf_window_job *job,
                         const kf_positions *positions, int64_t first, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const kf_position at = kf_position_of(positions, first + i);
        if (!is_kept(cache, at)) {
            if (i > 0)
                return i;
            keep_map(cache, job, at);
        }
        slots[i] = slot_of(at);
    }
    return count;
}

/* Adds a constant to each value to find its slot. Returns all the values' bits, joined by OR. */
KF_ALWAYS_INLINE uint64_t read_slots(uint8_t *restrict slots, const char *values, int64_t count,
                                     uint8_t added, int width)
{
    uint64_t all = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t value = kf_load_unsigned(values + i * width, width);
        all |= value;
        slots[i] = (uint8_t)(value + added) % KEPT_MAPS;
    }
    return all;
}

/* Lists all the samples at once, if only adjacent starts or lengths vary, and those are so small that no two
   share a slot. Otherwise returns false. */
static bool list_together(uint8_t *slots, map_cache *cache, const kf_window_job *job,
                          const kf_positions *positions, int64_t first, int64_t count)
{
    const bool starts_vary = positions->start.base;
    const kf_reader *r = starts_vary ? &positions->start : &positions->length;
    if (positions->reverse.base || (starts_vary && positions->length.base) || !r->base || r->step != r->width)
        return false;
    kf_position at = kf_position_of(positions, first);
    int64_t *varying = starts_vary ? &at.start : &at.length;
    *varying = 0;
    const char *values = r->base + r->at + first * r->step;
    const uint64_t highest = r->width == 4 ? read_slots(slots, values, count, slot_of(at), 4)
                                           : read_slots(slots, values, count, slot_of(at), 8);
    if (highest >= KEPT_MAPS)
        return false;
    for (; *varying <= (int64_t)highest; ++*varying)
        if (!is_kept(cache, at))
            keep_map(cache, job, at);
    return true;
}

static void map_run(map_cache *cache, const kf_window_job *job, const kf_sample_run *run, const kf_ends *ends)
{
    const bool writes = job->plan.writes;
    const int64_t free = job->free_strides[run->axis],
                  placed = kf_placed_operand(&job->plan)->strides[run->axis];
    kf_mapped_rows list = {ends->to + job->rows.to_low + (writes ? run->placed_offset : run->free_offset),
                           ends->from + job->rows.from_low + (writes ? run->free_offset : run->placed_offset),
                           job->rows.to_bytes,
                           job->rows.from_bytes,
                           {0, writes ? placed : free, writes ? free : placed}};
    const kf_positions positions = kf_positions_from(&job->plan, job->rows.placement, run->index, run->axis);
    bool lists_together = run->count >= KEPT_MAPS;
    for (int64_t first = 0; first < run->count; first += list.loop.count) {
        uint8_t slots[LISTED_ROWS];
        const int64_t count = kf_min(run->count - first, LISTED_ROWS);
        lists_together = lists_together && list_together(slots, cache, job, &positions, first, count);
        list.loop.count = lists_together ? count : list_each(slots, cache, job, &positions, first, count);
        job->walk.kernels->map_rows(&list, first, cache->maps, slots);
    }
}

void kf_map_samples(const kf_window_job *job, int64_t first, int64_t last)
{
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    kf_tile tile;
    kf_tile_buffer buffer;
    map_cache cache;
    cache.used = 0;
    for (kf_first_tile(&tile, tiling, first, last); tile.left; kf_next_tile(&tile, tiling)) {
        const kf_ends ends = kf_window_ends(job, &tile, &buffer);
        kf_sample_run run;
        kf_first_samples(&run, job, &tile);
        do
            map_run(&cache, job, &run, &ends);
        while (kf_next_samples(&run, job, &tile));
    }
}
