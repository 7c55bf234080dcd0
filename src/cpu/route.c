#include "cpu/route.h"

enum {
    CELL,
    INNER,
    OUTER,
    /* Fewer cells are copied in less time than a shuffle takes to work out. */
    FEWEST_SHUFFLED_CELLS = 256,
    /* A loop this short costs more to enter than to run. */
    SHORT_LOOP = 8
};

const int64_t kf_no_strides[KERF_MAX_RANK];

static const kf_leg single_turn = {{1, 0, 0}, 1, -1};

static void merge_axes(kf_route *route, const kf_box *box)
{
    kf_leg *leg = route->legs;
    *leg = (kf_leg){{box->width, 1, 1}, box->width, -1};
    route->turned = 0;
    for (kf_axes rest = box->axes; rest; rest = kf_later_axes(rest)) {
        const int axis = kf_first_axis(rest);
        if (box->extents[axis] == 1)
            continue;
        int64_t to = box->to[axis], from = box->from[axis];
        if (to < 0) {
            route->turned |= 1U << axis;
            to = route->turned_to[axis] = -to;
            from = route->turned_from[axis] = -from;
        }
        if (leg->varying_axis >= 0 || to != leg->loop.to * leg->loop.count ||
            from != leg->loop.from * leg->loop.count)
            *++leg = (kf_leg){{1, to, from}, 1, -1};
        leg->loop.count *= box->extents[axis];
        if (kf_has_axis(box->whole, axis))
            leg->scale = leg->loop.count;
        else
            leg->varying_axis = axis;
    }
    route->leg_count = (int)(leg - route->legs) + 1;
}

/* Moves a leg inwards, and keeps the order of the others. */
static void promote(kf_route *route, int from, int to)
{
    const kf_leg leg = route->legs[from];
    for (int i = from; i > to; i--)
        route->legs[i] = route->legs[i - 1];
    route->legs[to] = leg;
}

static void promote_longest(kf_route *route, int to)
{
    int longest = to;
    for (int i = to + 1; i < route->leg_count; i++)
        if (route->legs[i].loop.count > route->legs[longest].loop.count)
            longest = i;
    promote(route, longest, to);
}

/* The cells that one step of a shuffle writes. */
typedef struct cell_list {
    int count;
    int64_t span; /* in the destination */
    uint8_t to[KF_LINE_BYTES];
    int64_t from[KF_LINE_BYTES];
} cell_list;

static int64_t turns_that_fit(const cell_list *cells, kf_loop loop, const kf_kernels *kernels)
{
    if (loop.to < cells->span || (loop.to > cells->span && !kernels->stores_gaps))
        return 1;
    return kf_min(loop.count, (kernels->vector_bytes - cells->span) / loop.to + 1);
}

static void repeat_cells(cell_list *cells, kf_loop loop, int64_t turns)
{
    const int count = cells->count;
    for (int i = 0; i < count; i++) {
        const int64_t to = cells->to[i], from = cells->from[i];
        for (int64_t turn = 1; turn < turns; turn++) {
            cells->to[turn * count + i] = (uint8_t)(to + turn * loop.to);
            cells->from[turn * count + i] = from + turn * loop.from;
        }
    }
    cells->count *= (int)turns;
    cells->span += (turns - 1) * loop.to;
}

/* Opens a window at the lowest cell, and takes the cells that it holds off the list. */
static void add_window(kf_shuffle *shuffle, cell_list *cells, int64_t cell, int window_bytes)
{
    const int count = cells->count;
    int64_t lowest = INT64_MAX;
    for (int i = 0; i < count; i++)
        lowest = kf_min(lowest, cells->from[i]);
    uint8_t *indices = memset(shuffle->indices[shuffle->windows], KF_NO_BYTE, KF_LINE_BYTES);
    shuffle->offsets[shuffle->windows++] = lowest;

    const uint64_t cell_bytes = kf_low_bits(cell);
    uint64_t stored = 0;
    int left = 0;
    for (int i = 0; i < count; i++) {
        const int64_t to = cells->to[i], from = cells->from[i];
        if (from + cell > lowest + window_bytes) {
            cells->to[left] = (uint8_t)to;
            cells->from[left++] = from;
            continue;
        }
        for (int64_t byte = 0; byte < cell; byte++)
            indices[to + byte] = (uint8_t)(from - lowest + byte);
        stored |= cell_bytes << to;
    }
    cells->count = left;
    shuffle->stored |= stored;
}

/* A step takes in the inner legs that fit in a vector, and some turns of the next. */
static bool plan_shuffle(kf_route *route, const kf_kernels *kernels, int most_windows)
{
    const int64_t cell = route->legs[CELL].loop.count;
    cell_list cells;
    cells.count = 1;
    cells.span = cell;
    cells.from[0] = cells.to[0] = 0;
    kf_shuffle *shuffle = &route->shuffle;
    const kf_leg *leg = &route->legs[INNER], *end = &route->legs[route->leg_count];
    for (;; leg++) {
        shuffle->turns = turns_that_fit(&cells, leg->loop, kernels);
        repeat_cells(&cells, leg->loop, shuffle->turns);
        if (shuffle->turns < leg->loop.count || leg->varying_axis >= 0 || leg + 1 == end)
            break;
    }
    shuffle->has_gaps = cells.count * cell != shuffle->turns * leg->loop.to;
    shuffle->stored = shuffle->windows = 0;
    const int64_t worthwhile = kf_min(most_windows, cells.count * 3 / 4);
    while (cells.count && shuffle->windows < worthwhile)
        add_window(shuffle, &cells, cell, kernels->window_bytes);
    if (cells.count)
        return false;
    route->leg_count = INNER + (int)(end - leg);
    memmove(&route->legs[INNER], leg, (size_t)(end - leg) * sizeof *leg);
    return true;
}

/* The leg along which elements are adjacent in the source, if a square of 16 bytes fits; otherwise 0. */
static int find_transpose(const kf_route *route)
{
    const int64_t width = route->legs[CELL].loop.count;
    for (int i = OUTER; i < route->leg_count && route->legs[INNER].loop.count * width >= 16; i++)
        if (kf_abs(route->legs[i].loop.from) == width && route->legs[i].loop.count * width >= 16)
            return i;
    return 0;
}

static kf_mover choose_mover(kf_route *route, int64_t uses, const kf_kernels *kernels)
{
    const int64_t cell = route->legs[CELL].loop.count;
    if (route->leg_count == INNER || cell > 16 || route->legs[CELL].varying_axis >= 0)
        return KF_MOVE_CELLS;
    const kf_loop inner = route->legs[INNER].loop;
    const bool fills_lanes = inner.to == cell && (cell & (cell - 1)) == 0;
    const bool splats = fills_lanes && inner.from == 0;
    if (splats && inner.count * cell * 2 > kernels->vector_bytes)
        return KF_MOVE_SPLAT;

    const int across = fills_lanes && !splats ? find_transpose(route) : 0;
    int64_t cells = uses;
    for (int i = INNER; i < route->leg_count; i++)
        cells *= route->legs[i].loop.count;
    const bool has_wide_squares =
        across && kf_min(inner.count, route->legs[across].loop.count) * cell >= kernels->vector_bytes;
    if (kernels->window_bytes && cells >= FEWEST_SHUFFLED_CELLS && !has_wide_squares &&
        plan_shuffle(route, kernels, across ? KF_MAX_WINDOWS / 2 : KF_MAX_WINDOWS))
        return KF_MOVE_SHUFFLE;
    if (!across)
        return splats ? KF_MOVE_SPLAT : KF_MOVE_CELLS;
    promote(route, across, OUTER);
    return KF_MOVE_TRANSPOSE;
}

void kf_plan_route(kf_route *route, const kf_box *box, const kf_kernels *kernels)
{
    merge_axes(route, box);
    route->mover = choose_mover(route, box->uses, kernels);
    route->move = kernels->move[route->mover];
    if (route->leg_count > OUTER && route->mover != KF_MOVE_TRANSPOSE) {
        if (route->mover == KF_MOVE_CELLS && route->legs[CELL].loop.count < KF_LINE_BYTES &&
            route->legs[INNER].loop.count < SHORT_LOOP)
            promote_longest(route, INNER);
        if (route->legs[OUTER].loop.count < SHORT_LOOP &&
            route->legs[INNER].loop.count * route->legs[CELL].loop.count < SHORT_LOOP * KF_LINE_BYTES)
            promote_longest(route, OUTER);
    }
    while (route->leg_count <= OUTER)
        route->legs[route->leg_count++] = single_turn;
}

static kf_loop loop_of(const kf_leg *leg, const int64_t *extents)
{
    kf_loop loop = leg->loop;
    if (leg->varying_axis >= 0)
        loop.count = leg->scale * extents[leg->varying_axis];
    return loop;
}

static void follow_legs(const kf_route *route, int leg, kf_move *move, const int64_t *extents)
{
    const kf_loop loop = loop_of(&route->legs[leg], extents);
    char *to = move->to;
    const char *from = move->from;
    for (int64_t i = 0; i < loop.count; i++) {
        move->to = to + i * loop.to;
        move->from = from + i * loop.from;
        if (leg == OUTER + 1)
            route->move(move);
        else
            follow_legs(route, leg - 1, move, extents);
    }
}

void kf_follow_route(const kf_route *route, const kf_trip *trip)
{
    kf_move move = {.to = trip->to,
                    .from = trip->from,
                    .source_end = trip->source_end,
                    .cell = loop_of(&route->legs[CELL], trip->extents).count,
                    .inner = loop_of(&route->legs[INNER], trip->extents),
                    .outer = loop_of(&route->legs[OUTER], trip->extents),
                    .streams = trip->streams,
                    .shuffle = &route->shuffle};
    for (kf_axes rest = route->turned; rest; rest = kf_later_axes(rest)) {
        const int axis = kf_first_axis(rest);
        move.to -= (trip->extents[axis] - 1) * route->turned_to[axis];
        move.from -= (trip->extents[axis] - 1) * route->turned_from[axis];
    }
    if (route->leg_count == OUTER + 1)
        route->move(&move);
    else
        follow_legs(route, route->leg_count - 1, &move, trip->extents);
}

const char *kf_route_name(const kf_route *route)
{
    static const char *const names[KF_MOVER_COUNT] = {[KF_MOVE_CELLS] = "copy",
                                                      [KF_MOVE_SPLAT] = "fill",
                                                      [KF_MOVE_SHUFFLE] = "shuffle",
                                                      [KF_MOVE_TRANSPOSE] = "transpose"};
    return names[route->mover];
}
