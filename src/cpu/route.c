#include "cpu/route.h"

#include "cpu/pattern.h"

enum {
    /* Fewer cells are copied in less time than a pattern takes to work out. */
    FEWEST_PATTERNED_CELLS = 256,
    LARGEST_SHUFFLED_CELL = 16,
    /* A loop this short costs more to enter than to run. */
    SHORT_LOOP = 8,
    SHORT_ROW_BYTES = SHORT_LOOP * KF_LINE_BYTES
};

const int64_t kf_no_strides[KERF_MAX_RANK];

static const kf_leg single_turn = {{1, 0, 0}, 1, -1};

/* Legs start out in the order of the destination. */
static void merge_axes(kf_route *route, const kf_box *box, bool widens_cell)
{
    kf_leg *leg = route->legs;
    *leg = (kf_leg){{box->width, 1, 1}, box->width, -1};
    route->turned = 0;
    route->to_shift = route->from_shift = 0;
    for (kf_axes rest = box->axes; rest;) {
        const int axis = kf_finest_axis(box->to, rest);
        rest &= ~(1U << axis);
        if (box->extents[axis] == 1)
            continue;
        int64_t to = box->to[axis], from = box->from[axis];
        if (to < 0) {
            route->turned |= 1U << axis;
            to = route->turned_to[axis] = -to;
            from = route->turned_from[axis] = -from;
        }
        if (leg->varying_axis >= 0 || to != leg->loop.to * leg->loop.count ||
            from != leg->loop.from * leg->loop.count || (leg == route->legs && !widens_cell))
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

/* A transpose takes about as many shuffles for each vector as this many windows do. */
enum { CHEAP_WINDOWS = 4 };
/* A transpose works on 16 bytes of a side. With less than half of that, a shuffle is faster. */
enum { FULL_SIDE_BYTES = 16, SHORTEST_SIDE_BYTES = 8 };

static kf_mover choose_mover(kf_route *route, int64_t uses, const kf_kernels *kernels)
{
    const int64_t cell = route->legs[KF_CELL].loop.count;
    if (route->leg_count == KF_INNER || cell > LARGEST_SHUFFLED_CELL ||
        route->legs[KF_CELL].varying_axis >= 0)
        return KF_MOVE_CELLS;
    const kf_loop inner = route->legs[KF_INNER].loop;
    const bool fills_lanes = inner.to == cell && cell <= 16 && (cell & (cell - 1)) == 0;
    const kf_mover plain = fills_lanes && inner.from == 0 ? KF_MOVE_SPLAT : KF_MOVE_CELLS;
    int64_t cells = uses;
    for (int i = KF_INNER; i < route->leg_count; i++)
        cells *= route->legs[i].loop.count;
    if (cells < FEWEST_PATTERNED_CELLS ||
        (plain == KF_MOVE_SPLAT && inner.count * cell * 2 > kernels->vector_bytes))
        return plain;

    const bool shuffles = kernels->window_bytes >= cell,
               transposes = fills_lanes && route->leg_count > KF_OUTER;
    if (transposes && kf_abs(inner.from) > CHEAP_WINDOWS * cell &&
        kf_plan_transpose(route, kernels->vector_bytes, kernels))
        return KF_MOVE_TRANSPOSE;
    if (shuffles && transposes && kf_plan_shuffle(route, kernels, CHEAP_WINDOWS))
        return KF_MOVE_SHUFFLE;
    if (transposes && (plain != KF_MOVE_SPLAT || inner.count * cell < FULL_SIDE_BYTES) &&
        (kf_plan_transpose(route, FULL_SIDE_BYTES, kernels) ||
         kf_plan_transpose(route, SHORTEST_SIDE_BYTES, kernels)))
        return KF_MOVE_TRANSPOSE;
    return shuffles && kf_plan_shuffle(route, kernels, KF_MAX_WINDOWS) ? KF_MOVE_SHUFFLE : plain;
}

static void finish_route(kf_route *route, kf_mover mover, const kf_kernels *kernels)
{
    route->mover = mover;
    route->move = kernels->move[route->mover];
    if (route->leg_count > KF_OUTER && route->mover != KF_MOVE_TRANSPOSE) {
        if (route->mover == KF_MOVE_CELLS && route->legs[KF_CELL].loop.count < KF_LINE_BYTES &&
            route->legs[KF_INNER].loop.count < SHORT_LOOP)
            promote_longest(route, KF_INNER);
        if (route->legs[KF_OUTER].loop.count < SHORT_LOOP &&
            route->legs[KF_INNER].loop.count * route->legs[KF_CELL].loop.count < SHORT_ROW_BYTES)
            promote_longest(route, KF_OUTER);
    }
    while (route->leg_count <= KF_OUTER)
        route->legs[route->leg_count++] = single_turn;
}

void kf_plan_route(kf_route *route, const kf_box *box, const kf_kernels *kernels)
{
    merge_axes(route, box, true);
    finish_route(route, choose_mover(route, box->uses, kernels), kernels);
}

bool kf_plan_mapped_route(kf_route *route, const kf_box *box, const kf_row_map *map,
                          const kf_kernels *kernels)
{
    merge_axes(route, box, false);
    if (route->leg_count == KF_INNER || !kf_plan_mapped_shuffle(route, map, kernels))
        return false;
    finish_route(route, KF_MOVE_SHUFFLE, kernels);
    return true;
}

static void follow_legs(const kf_route *route, int leg, kf_move *move, const int64_t *extents)
{
    const kf_loop loop = kf_loop_of(&route->legs[leg], extents);
    char *to = move->ends.to;
    const char *from = move->ends.from;
    for (int64_t i = 0; i < loop.count; i++) {
        move->ends.to = to + i * loop.to;
        move->ends.from = from + i * loop.from;
        if (leg == KF_OUTER + 1)
            route->move(move);
        else
            follow_legs(route, leg - 1, move, extents);
    }
}

void kf_follow_outer_legs(const kf_route *route, kf_move *move, const int64_t *extents)
{
    for (kf_axes rest = route->turned; rest; rest = kf_later_axes(rest)) {
        const int axis = kf_first_axis(rest);
        move->ends.to -= (extents[axis] - 1) * route->turned_to[axis];
        move->ends.from -= (extents[axis] - 1) * route->turned_from[axis];
    }
    if (route->leg_count == KF_OUTER + 1)
        route->move(move);
    else
        follow_legs(route, route->leg_count - 1, move, extents);
}

const char *kf_route_name(const kf_route *route)
{
    static const char *const names[KF_MOVER_COUNT] = {[KF_MOVE_CELLS] = "copy",
                                                      [KF_MOVE_SPLAT] = "fill",
                                                      [KF_MOVE_SHUFFLE] = "shuffle",
                                                      [KF_MOVE_TRANSPOSE] = "transpose"};
    return names[route->mover];
}
