#include "cpu/band.h"

#include "plan/term_math.h"

/* One end of the band in a tile. An open end and a missing tensor have operands that stand still. */
typedef struct edge {
    const kf_operand *index, *tensor;
    int64_t constant;
    int64_t index_at, tensor_at;
} edge;

static const kf_operand no_operand;

static inline edge edge_of_tile(const kf_band_end *end, int64_t open, const kf_layout *layout,
                                const kf_tile *tile)
{
    if (end->index == KF_NO_OPERAND)
        return (edge){&no_operand, &no_operand, open, 0, 0};
    const bool has_tensor = end->tensor != KF_NO_OPERAND;
    return (edge){&layout->operands[end->index], has_tensor ? &layout->operands[end->tensor] : &no_operand,
                  end->constant, tile->offsets[end->index], has_tensor ? tile->offsets[end->tensor] : 0};
}

static inline int64_t limit_of(const edge *e)
{
    if (!e->tensor->base)
        return e->constant;
    return kf_saturating_add(e->constant, kf_load_integer(e->tensor->base + e->tensor_at, e->tensor->width));
}

typedef enum verdict { BELOW, REACHED, MIXED } verdict;

static inline verdict judge_tile(edge e, kf_axes axes, const kf_tile *tile)
{
    int64_t least = e.index_at, most = e.index_at;
    for (; axes; axes = kf_later_axes(axes)) {
        const int axis = kf_first_axis(axes);
        const int64_t reach = (tile->extents[axis] - 1) * e.index->strides[axis];
        if (e.tensor->strides[axis])
            return MIXED;
        least += kf_min(reach, 0);
        most += kf_max(reach, 0);
    }
    const int64_t limit = limit_of(&e);
    if (most < limit)
        return BELOW;
    return least >= limit ? REACHED : MIXED;
}

bool kf_band_is_uniform(bool *answer, const kf_term *term, const kf_walk *walk, const kf_tile *tile)
{
    const kf_axes axes = walk->schedule.tiling.spanned;
    const verdict low =
        judge_tile(edge_of_tile(&term->as.band.low, INT64_MIN, walk->layout, tile), axes, tile);
    const verdict high =
        judge_tile(edge_of_tile(&term->as.band.high, INT64_MAX, walk->layout, tile), axes, tile);
    *answer = low == REACHED && high == BELOW;
    return *answer || low == BELOW || high == REACHED;
}

static inline edge edge_at(edge e, const int64_t *index, kf_axes axes)
{
    e.index_at += kf_dot(index, e.index->strides, axes);
    e.tensor_at += kf_dot(index, e.tensor->strides, axes);
    return e;
}

static inline void step_edge(edge *e, int axis)
{
    e->index_at += e->index->strides[axis];
    e->tensor_at += e->tensor->strides[axis];
}

static inline void set_bits(uint64_t *words, uint64_t first, uint64_t last)
{
    const uint64_t head = first / KF_WORD_BITS, tail = (last - 1) / KF_WORD_BITS;
    const uint64_t from_first = UINT64_MAX << (first % KF_WORD_BITS),
                   to_last = UINT64_MAX >> (-last % KF_WORD_BITS);
    words[head] |= from_first & (head == tail ? to_last : UINT64_MAX);
    words[tail] |= head == tail ? 0 : to_last;
    for (uint64_t i = head + 1; i < tail; i++)
        words[i] = UINT64_MAX;
}

/* A plane of the tile: lines along the first axis that the band depends on. Places count bits. */
typedef struct plane {
    int axis, next_axis;
    int64_t length, scale; /* steps in a line, and the places of each */
    int64_t lines, pitch;
} plane;

static inline kf_run run_reaching(const edge *e, plane p)
{
    return kf_run_at_least(e->index_at, e->index->strides[p.axis], limit_of(e), p.length);
}

/* With limits that are fixed along a line, its part of the band is one run. An open end can be left out. */
ALWAYS_INLINE kf_run run_inside(const edge *low, const edge *high, plane p)
{
    kf_run run = low ? run_reaching(low, p) : (kf_run){0, p.length};
    if (high) {
        const kf_run beyond = run_reaching(high, p);
        run.first = kf_max(run.first, beyond.first ? 0 : beyond.last);
        run.last = kf_min(run.last, beyond.first ? beyond.first : p.length);
    }
    return (kf_run){run.first * p.scale, run.last * p.scale};
}

ALWAYS_INLINE void draw_runs_between(uint64_t *restrict words, plane p, int64_t at, edge *low, edge *high)
{
    for (int64_t i = 0; i < p.lines; i++, at += p.pitch) {
        const kf_run run = run_inside(low, high, p);
        if (run.first < run.last)
            set_bits(words, at + run.first, at + run.last);
        if (low)
            step_edge(low, p.next_axis);
        if (high)
            step_edge(high, p.next_axis);
    }
}

/* Short lines that are all alike are drawn a word of them at a time. */
static void draw_copies(uint64_t *restrict words, plane p, uint64_t at, edge low, edge high)
{
    const kf_run run = run_inside(&low, &high, p);
    if (run.first >= run.last)
        return;
    uint64_t pattern = kf_low_bits(run.last - run.first) << run.first;
    int64_t bits = p.pitch;
    for (; 2 * bits <= KF_WORD_BITS; bits *= 2)
        pattern |= pattern << bits;
    for (int64_t left = p.lines * p.pitch; left > 0; left -= bits, at += bits) {
        const uint64_t part = pattern & kf_low_bits(left);
        words[at / KF_WORD_BITS] |= part << (at % KF_WORD_BITS);
        words[at / KF_WORD_BITS + 1] |= part >> 1 >> (KF_WORD_BITS - 1 - at % KF_WORD_BITS);
    }
}

static bool stands_still(const edge *e, int axis)
{
    return !e->index->strides[axis] && !e->tensor->strides[axis];
}

static void draw_runs(uint64_t *restrict words, plane p, int64_t at, edge low, edge high)
{
    if (p.lines > 1 && p.pitch < KF_WORD_BITS && stands_still(&low, p.next_axis) &&
        stands_still(&high, p.next_axis))
        draw_copies(words, p, at, low, high);
    else if (low.index == &no_operand)
        draw_runs_between(words, p, at, NULL, &high);
    else if (high.index == &no_operand)
        draw_runs_between(words, p, at, &low, NULL);
    else
        draw_runs_between(words, p, at, &low, &high);
}

static void draw_steps(uint64_t *restrict words, plane p, uint64_t at, edge low, edge high)
{
    for (int64_t i = 0; i < p.length; i++, at += p.scale) {
        const int64_t low_limit = limit_of(&low), high_limit = limit_of(&high);
        const bool inside = (low.index_at >= low_limit) & (high.index_at < high_limit);
        if (p.scale == 1)
            words[at / KF_WORD_BITS] |= (uint64_t)inside << (at % KF_WORD_BITS);
        else if (inside)
            set_bits(words, at, at + p.scale);
        step_edge(&low, p.axis);
        step_edge(&high, p.axis);
    }
}

void kf_draw_band(const kf_bit_rows *bits, const kf_term *term, kf_frame frame, const kf_walk *walk,
                  const kf_tile *tile)
{
    const kf_tiling *tiling = &walk->schedule.tiling;
    int64_t places[KERF_MAX_RANK];
    kf_pack_axes(places, tiling, frame.along, 1);
    kf_pack_axes(places, tiling, frame.across, bits->pitch * KF_WORD_BITS);
    memset(bits->words, 0, kf_words_taken(bits) * sizeof *bits->words);

    const edge low = edge_of_tile(&term->as.band.low, INT64_MIN, walk->layout, tile);
    const edge high = edge_of_tile(&term->as.band.high, INT64_MAX, walk->layout, tile);
    const int axis = kf_first_axis(frame.along & kf_term_axes(term, walk->layout));
    const bool has_runs = !low.tensor->strides[axis] && !high.tensor->strides[axis];
    plane p = {axis, axis, tile->extents[axis], places[axis], 1, 0};
    kf_axes outer = (frame.along | frame.across) & ~1U << axis;
    if (outer && has_runs) {
        p.next_axis = kf_first_axis(outer);
        p.lines = tile->extents[p.next_axis];
        p.pitch = places[p.next_axis];
        outer = kf_later_axes(outer);
    }
    int64_t index[KERF_MAX_RANK] = {0};
    do {
        const int64_t at = kf_dot(index, places, outer);
        if (has_runs)
            draw_runs(bits->words, p, at, edge_at(low, index, outer), edge_at(high, index, outer));
        else
            draw_steps(bits->words, p, at, edge_at(low, index, outer), edge_at(high, index, outer));
    } while (kf_next_index(index, tile->extents, outer));
}
