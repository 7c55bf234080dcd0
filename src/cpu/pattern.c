#include "cpu/pattern.h"

/* A transpose reads the gaps between source elements as well. Past this ratio that costs more than it gains.
 */
enum { SPARSEST_SOURCE = 4 };

/* Past this, the overlap of its last block wastes little of a side. */
enum { LONG_SIDE_BYTES = 2 * KF_LINE_BYTES };

/* Where each byte that one step of a shuffle writes comes from. */
typedef struct step {
    int32_t from[KF_LINE_BYTES]; /* or KF_NOWHERE */
    int64_t span;                /* in the destination */
    uint64_t stored, picked;     /* the rest of those that are stored are constants */
} step;

static int64_t turns_that_fit(const step *s, kf_loop loop, const kf_kernels *kernels)
{
    if (loop.to < s->span || (loop.to > s->span && !kernels->stores_gaps) ||
        kf_abs(loop.from) > KF_NOWHERE / (2 * KF_LINE_BYTES))
        return 1;
    return kf_min(loop.count, (kernels->vector_bytes - s->span) / loop.to + 1);
}

static void repeat_step(step *s, uint8_t *constants, kf_loop loop, int64_t turns)
{
    const uint64_t stored = s->stored, picked = s->picked;
    const int64_t end = turns * loop.to;
    for (uint64_t bytes = picked; bytes; bytes &= bytes - 1) {
        const int64_t byte = __builtin_ctzll(bytes);
        for (int64_t at = byte, from = s->from[byte]; at < byte + end; at += loop.to, from += loop.from)
            s->from[at] = (int32_t)from;
    }
    for (int64_t at = loop.to; stored != picked && at < end; at += loop.to)
        memcpy(constants + at, constants, s->span);
    for (int64_t done = loop.to; done < end; done *= 2) {
        s->stored |= s->stored << done;
        s->picked |= s->picked << done;
    }
    s->stored &= kf_low_bits(s->span + end - loop.to);
    s->picked &= s->stored;
    s->span += end - loop.to;
}

/* Takes the route's inner legs into a step that holds one cell, of so many elements. */
static bool grow_step(kf_route *route, step *s, int64_t elements, const kf_kernels *kernels, int most_windows)
{
    kf_shuffle *shuffle = &route->pattern.shuffle;
    const kf_leg *leg = &route->legs[KF_INNER], *end = &route->legs[route->leg_count];
    for (;; leg++) {
        shuffle->turns = turns_that_fit(s, leg->loop, kernels);
        if (shuffle->turns * kf_min(kf_abs(leg->loop.from), kernels->window_bytes) >
            (int64_t)most_windows * kernels->window_bytes)
            return false;
        repeat_step(s, shuffle->constants, leg->loop, shuffle->turns);
        elements *= shuffle->turns;
        if (shuffle->turns < leg->loop.count || leg->varying_axis >= 0 || leg + 1 == end)
            break;
    }
    const int64_t advance = shuffle->turns * leg->loop.to;
    shuffle->has_gaps = advance != s->span || s->stored != kf_low_bits(s->span);
    shuffle->stored = s->stored;
    if (!kernels->open_windows(shuffle, s->from, (int)kf_min(most_windows, elements * 3 / 4)))
        return false;
    route->leg_count = KF_INNER + (int)(end - leg);
    memmove(&route->legs[KF_INNER], leg, (size_t)(end - leg) * sizeof *leg);
    return true;
}

bool kf_plan_shuffle(kf_route *route, const kf_kernels *kernels, int most_windows)
{
    const int64_t cell = route->legs[KF_CELL].loop.count;
    step s = {.span = cell, .stored = kf_low_bits(cell), .picked = kf_low_bits(cell)};
    for (int32_t i = 0; i < KF_LINE_BYTES; i++)
        s.from[i] = i < (int32_t)cell ? i : KF_NOWHERE;
    memset(route->pattern.shuffle.constants, 0, KF_LINE_BYTES);
    return grow_step(route, &s, 1, kernels, most_windows);
}

bool kf_plan_mapped_shuffle(kf_route *route, const kf_row_map *map, const kf_kernels *kernels)
{
    step s = {.span = route->legs[KF_CELL].loop.count, .stored = map->stored};
    for (int i = 0; i < KF_LINE_BYTES; i++) {
        s.from[i] = map->indices[i] == KF_NO_BYTE ? KF_NOWHERE : map->indices[i];
        s.picked |= (uint64_t)(map->indices[i] != KF_NO_BYTE) << i;
    }
    memcpy(route->pattern.shuffle.constants, map->constants, KF_LINE_BYTES);
    return s.picked && kernels->window_bytes && (kernels->stores_gaps || s.stored == kf_low_bits(s.span)) &&
           grow_step(route, &s, s.span, kernels, KF_MAX_WINDOWS);
}

/* A set of a route's legs: bit i is leg i. */
typedef uint32_t leg_set;

/* The legs that make up one side of a transpose, from the finest. */
typedef struct chain {
    int count;
    int legs[KERF_MAX_RANK];
    int64_t cells, bytes; /* that it holds, and that it spans */
    bool varies;          /* it may be shorter at the edge of a layout */
    bool ended;
} chain;

static void extend(chain *c, leg_set *taken, const kf_route *route, int leg, int64_t stride)
{
    c->legs[c->count++] = leg;
    c->cells *= route->legs[leg].loop.count;
    c->bytes += (route->legs[leg].loop.count - 1) * stride;
    c->varies = route->legs[leg].varying_axis >= 0;
    c->ended = c->varies || c->bytes > KF_LONGEST_PERIOD * route->legs[KF_CELL].loop.count ||
               c->bytes > LONG_SIDE_BYTES;
    *taken |= 1U << leg;
}

static void extend_destination(chain *c, leg_set *taken, const kf_route *route)
{
    const int next = KF_INNER + c->count;
    if (next < route->leg_count && !(*taken >> next & 1) && route->legs[next].loop.to == c->bytes)
        extend(c, taken, route, next, c->bytes);
    else
        c->ended = true;
}

static void extend_source(chain *c, leg_set *taken, const kf_route *route)
{
    const int64_t cell = route->legs[KF_CELL].loop.count;
    int64_t finest = cell * kf_min(SPARSEST_SOURCE * c->cells, KF_LONGEST_PERIOD) + 1;
    int next = 0;
    for (int leg = KF_INNER; leg < route->leg_count; leg++) {
        const int64_t stride = kf_abs(route->legs[leg].loop.from);
        if (!(*taken >> leg & 1) && stride >= c->bytes && stride < finest && (stride & (cell - 1)) == 0) {
            finest = stride;
            next = leg;
        }
    }
    if (next)
        extend(c, taken, route, next, finest);
    else
        c->ended = true;
}

/* A leg as one side sees it: along is its stride there, and across its stride on the other side. The source
   is always read upwards. */
typedef struct crossing {
    int64_t count, along, across;
} crossing;

static crossing crossing_of(kf_loop loop, bool in_source)
{
    if (!in_source)
        return (crossing){loop.count, loop.to, loop.from};
    return (crossing){loop.count, kf_abs(loop.from), loop.from < 0 ? -loop.to : loop.to};
}

/* All of a chain's legs but the last become one period of the table. */
static void tabulate(kf_side *side, const chain *c, const kf_route *route, bool in_source)
{
    const int shift = __builtin_ctzll(route->legs[KF_CELL].loop.count);
    int64_t length = 1;
    side->rows[0] = 0;
    for (int i = 0; i < c->count; i++) {
        const crossing leg = crossing_of(route->legs[c->legs[i]].loop, in_source);
        const int64_t period = leg.along >> shift;
        side->period = (int)period;
        side->reach = (int)length;
        for (int64_t gap = length; gap < period; gap++)
            side->rows[gap] = KF_NO_ROW;
        length = i + 1 < c->count ? length + (leg.count - 1) * period : period + (KF_LINE_BYTES >> shift);
        for (int64_t first = 0; first < period; first++) {
            const int64_t stride = side->rows[first] == KF_NO_ROW ? 0 : leg.across;
            for (int64_t at = first, row = side->rows[first]; at < length; at += period, row += stride)
                side->rows[at] = row;
        }
    }
    side->is_padded = c->bytes < KF_LINE_BYTES && !c->varies;
    for (int64_t at = c->bytes >> shift; side->is_padded && at < length; at++)
        side->rows[at] = in_source ? KF_NO_ROW : 0;
    side->highest = 0;
    for (int64_t at = 0; !in_source && at < length; at++)
        side->highest = kf_max(side->highest, side->rows[at]);
}

/* Keeps the last leg of each chain as the kernel's loops, and drops the legs that the tables stand for. */
static void absorb_chains(kf_route *route, const chain *to, const chain *from, leg_set taken)
{
    for (int i = 0; i + 1 < from->count; i++) {
        const kf_loop loop = route->legs[from->legs[i]].loop;
        route->to_shift += loop.from < 0 ? (loop.count - 1) * loop.to : 0;
        route->from_shift += loop.from < 0 ? (loop.count - 1) * loop.from : 0;
    }
    kf_leg legs[KF_MAX_LEGS];
    int count = KF_OUTER + 1;
    legs[KF_INNER] = route->legs[to->legs[to->count - 1]];
    legs[KF_OUTER] = route->legs[from->legs[from->count - 1]];
    for (int leg = KF_INNER; leg < route->leg_count; leg++)
        if (!(taken >> leg & 1))
            legs[count++] = route->legs[leg];
    route->leg_count = count;
    memcpy(&route->legs[KF_INNER], &legs[KF_INNER], (size_t)(count - KF_INNER) * sizeof *legs);
}

/* Both sides may want a leg. The destination has the first pick until it is head_start cells, and after that
   the shorter side has. */
static leg_set find_chains(chain *to, chain *from, const kf_route *route, int64_t head_start)
{
    leg_set taken = 0;
    *to = *from = (chain){.cells = 1, .bytes = route->legs[KF_CELL].loop.count};
    while (!to->ended || !from->ended) {
        if (from->ended || (!to->ended && to->cells <= kf_max(from->cells, head_start)))
            extend_destination(to, &taken, route);
        else
            extend_source(from, &taken, route);
    }
    return taken;
}

static bool is_long_enough(const chain *c, int least_bytes, bool may_pad)
{
    return c->count && c->bytes >= (may_pad && !c->varies ? least_bytes : kf_max(least_bytes, 16));
}

bool kf_plan_transpose(kf_route *route, int least_bytes, const kf_kernels *kernels)
{
    chain to, from;
    leg_set taken = find_chains(&to, &from, route, 0);
    /* The source can step over a short leg, and the destination cannot. */
    if (to.bytes < least_bytes)
        taken = find_chains(&to, &from, route, (least_bytes - 1) / route->legs[KF_CELL].loop.count);
    if (!is_long_enough(&to, least_bytes, kernels->stores_gaps) || !is_long_enough(&from, least_bytes, true))
        return false;
    tabulate(&route->pattern.transpose.destination, &to, route, false);
    tabulate(&route->pattern.transpose.source, &from, route, true);
    absorb_chains(route, &to, &from, taken);
    return true;
}
