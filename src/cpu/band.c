#include "cpu/band.h"

#include "plan/term_math.h"

/* One end of the band, at some place in the tile. An open end and a missing tensor have operands that stand
   still. */
typedef struct edge {
    const kf_operand *index, *tensor;
    int64_t constant;
    int64_t index_at, tensor_at;
} edge;

static const kf_operand no_operand;

static const kf_operand *operand_or_none(const kf_layout *layout, int operand)
{
    return operand == KF_NO_OPERAND ? &no_operand : &layout->operands[operand];
}

kf_axes kf_band_axes(const kf_term *term, const kf_layout *layout)
{
    const kf_band_end low = term->as.band.low, high = term->as.band.high;
    const int8_t operands[] = {low.index, low.tensor, high.index, high.tensor};
    kf_axes axes = 0;
    for (size_t i = 0; i < sizeof operands; i++)
        if (operands[i] != KF_NO_OPERAND)
            axes |= kf_varying_axes(&layout->operands[operands[i]], layout->rank);
    return axes;
}

static edge edge_of_tile(kf_band_end end, int64_t open, const kf_walk *walk, const kf_tile *tile)
{
    if (end.index == KF_NO_OPERAND)
        return (edge){&no_operand, &no_operand, open, 0, 0};
    const kf_operand *index = &walk->layout->operands[end.index];
    const kf_operand *tensor = operand_or_none(walk->layout, end.tensor);
    return (edge){index, tensor, end.constant, kf_tile_offset(tile, &walk->schedule.tiling, index),
                  kf_tile_offset(tile, &walk->schedule.tiling, tensor)};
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

static inline int64_t limit_of(const edge *e)
{
    if (!e->tensor->base)
        return e->constant;
    return kf_saturating_add(e->constant, kf_load_integer(e->tensor->base + e->tensor_at, e->tensor->width));
}

static inline void set_bits(uint64_t *words, uint64_t first, uint64_t last)
{
    const uint64_t head = first / KF_WORD_BITS, tail = (last - 1) / KF_WORD_BITS;
    uint64_t bits = UINT64_MAX << (first % KF_WORD_BITS);
    for (uint64_t i = head; i < tail; i++) {
        words[i] |= bits;
        bits = UINT64_MAX;
    }
    words[tail] |= bits & UINT64_MAX >> (-last % KF_WORD_BITS);
}

/* A line of the tile along the first axis that the band depends on. Each of its steps is scale bits. */
typedef struct line {
    uint64_t *words;
    int axis;
    int64_t count, scale;
} line;

/* With fixed limits, the band is one run. */
static inline void draw_run(const line *l, int64_t at, const edge *low, const edge *high)
{
    const kf_run above =
        kf_run_at_least(low->index_at, low->index->strides[l->axis], limit_of(low), l->count);
    const kf_run beyond =
        kf_run_at_least(high->index_at, high->index->strides[l->axis], limit_of(high), l->count);
    const int64_t first = kf_max(above.first, beyond.first ? 0 : beyond.last);
    const int64_t last = kf_min(above.last, beyond.first ? beyond.first : l->count);
    if (first < last)
        set_bits(l->words, at + first * l->scale, at + last * l->scale);
}

static void draw_steps(const line *l, int64_t at, edge low, edge high)
{
    for (int64_t i = 0; i < l->count; i++, at += l->scale) {
        const bool inside = (low.index_at >= limit_of(&low)) & (high.index_at < limit_of(&high));
        if (l->scale == 1)
            l->words[at / KF_WORD_BITS] |= (uint64_t)inside << (at % KF_WORD_BITS);
        else if (inside)
            set_bits(l->words, at, at + l->scale);
        step_edge(&low, l->axis);
        step_edge(&high, l->axis);
    }
}

void kf_draw_band(const kf_bit_rows *bits, const kf_term *term, kf_frame frame, const kf_walk *walk,
                  const kf_tile *tile)
{
    const kf_tiling *tiling = &walk->schedule.tiling;
    int64_t places[KERF_MAX_RANK];
    kf_pack_axes(places, tiling, frame.along, 1);
    kf_pack_axes(places, tiling, frame.across, bits->pitch * KF_WORD_BITS);
    memset(bits->words, 0, ((bits->count - 1) * bits->pitch + kf_words_for(bits->length)) * sizeof(uint64_t));

    line l = {bits->words, 0, 1, 1};
    kf_axes others = 0;
    if (frame.along) {
        const int axis = kf_first_axis(frame.along & kf_band_axes(term, walk->layout));
        l = (line){bits->words, axis, tile->extents[axis], places[axis]};
        others = (frame.along | frame.across) & ~1U << axis;
    }
    const int next = others ? kf_first_axis(others) : 0;
    const kf_loop lines = others ? (kf_loop){tile->extents[next], places[next], 0} : (kf_loop){1, 0, 0};
    const kf_axes outer = kf_later_axes(others);
    const edge first_low = edge_of_tile(term->as.band.low, INT64_MIN, walk, tile);
    const edge first_high = edge_of_tile(term->as.band.high, INT64_MAX, walk, tile);
    const bool has_fixed_limits = !first_low.tensor->strides[l.axis] && !first_high.tensor->strides[l.axis];
    int64_t index[KERF_MAX_RANK] = {0};
    do {
        edge low = edge_at(first_low, index, outer), high = edge_at(first_high, index, outer);
        int64_t at = kf_dot(index, places, outer);
        for (int64_t i = 0; i < lines.count; i++, at += lines.to) {
            if (has_fixed_limits)
                draw_run(&l, at, &low, &high);
            else
                draw_steps(&l, at, low, high);
            step_edge(&low, next);
            step_edge(&high, next);
        }
    } while (kf_next_index(index, tile->extents, outer));
}
