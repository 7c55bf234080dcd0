/* Draws shapes, axes and strides. */
#include <math.h>

#include "conform/draft.h"

int64_t shape_count(const shape *s)
{
    int64_t count = 1;
    for (int axis = 0; axis < s->rank; axis++)
        count *= s->extents[axis];
    return count;
}

/* Vectors, warps, blocks and tiles end at these sizes. */
static int64_t near_an_edge(random_source *source, int64_t most)
{
    static const int64_t edges[] = {8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 65536};
    int fitting = 1;
    while (fitting < COUNT_OF(edges) && edges[fitting] <= most)
        fitting++;
    const int64_t edge = edges[chance(source, 50) ? fitting - 1 : below(source, fitting)];
    return chance(source, 50) ? edge : edge + between(source, -1, 1);
}

/* One extent, when it and axes_left - 1 more are to hold about budget elements. */
static int64_t draw_extent(random_source *source, int64_t budget, int axes_left)
{
    const int64_t fair = (int64_t)ceil(pow((double)budget, 1.0 / axes_left));
    if (axes_left == 1 && budget >= 16) {
        if (chance(source, 25))
            return near_an_edge(source, budget);
        return chance(source, 35) ? budget / 16 * 16 : budget;
    }
    switch (below(source, axes_left > 4 ? 4 : 8)) {
    case 0:
        return 1;
    case 1:
    case 4:
        return between(source, smaller(2, budget), smaller(4, budget));
    case 5:
        return between(source, 1, smaller(chance(source, 50) ? 40 : 300, budget));
    case 6:
        return budget < 8 ? budget : near_an_edge(source, smaller(4 * fair, budget));
    default:
        return between(source, (fair + 1) / 2, smaller(fair + fair / 2, budget));
    }
}

shape draw_shape(draft *d, int lowest_rank)
{
    static const int common_ranks[] = {1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 5};
    random_source *source = d->source;
    const int rank = chance(source, 15) ? below(source, KERF_MAX_RANK + 1) : PICK(source, common_ranks);
    shape s = {.rank = (int)larger(rank, lowest_rank)};
    int order[KERF_MAX_RANK];
    shuffled(source, order, s.rank);
    int64_t budget = d->budget;
    for (int i = 0; i < s.rank; i++) {
        s.extents[order[i]] = draw_extent(source, budget, s.rank - i);
        budget = larger(budget / s.extents[order[i]], 1);
    }
    if (s.rank > 0 && d->budget < 100 && chance(source, 4))
        s.extents[below(source, s.rank)] = 0;
    return s;
}

shape draw_broadcast_shape(draft *d, const shape *full, uint32_t keep, uint32_t ones)
{
    static const int percentages[] = {0, 0, 0, 0, 30, 30, 60, 60, 100};
    const int percent = PICK(d->source, percentages);
    const bool drops_leading = chance(d->source, 50);
    shape s = {.rank = 0};
    for (int axis = 0; axis < full->rank; axis++) {
        const bool is_kept = keep >> axis & 1U;
        const bool is_one = (ones >> axis & 1U) || (!is_kept && chance(d->source, percent));
        if (!is_one || s.rank > 0 || is_kept || !drops_leading)
            s.extents[s.rank++] = is_one ? 1 : full->extents[axis];
    }
    return s;
}

uint32_t draw_axes(draft *d, int *axes, int count, int rank)
{
    int order[KERF_MAX_RANK] = {0};
    shuffled(d->source, order, rank);
    uint32_t set = 0;
    for (int i = 0; i < count; i++) {
        set |= 1U << order[i];
        axes[i] = chance(d->source, 30) ? order[i] - rank : order[i];
    }
    return set;
}

int draw_axis(draft *d, int rank)
{
    return (int)between(d->source, -rank, rank - 1);
}

int axis_from_start(int axis, int rank)
{
    return axis < 0 ? axis + rank : axis;
}

/* Reorders axes that are listed from the innermost in memory: at random, or by moving one, as a transpose or
   a change between planar and interleaved channels does. */
static void permute(random_source *source, int *order, int rank)
{
    if (chance(source, 30)) {
        shuffled(source, order, rank);
        return;
    }
    const int far = (int)between(source, 1, smaller(rank - 1, 3));
    const bool inwards = chance(source, 50);
    for (int i = 0; i < far; i++) {
        const int at = inwards ? far - 1 - i : i;
        const int moved = order[at];
        order[at] = order[at + 1];
        order[at + 1] = moved;
    }
}

static void draw_memory_order(draft *d, int *order, int rank)
{
    for (int i = 0; i < rank; i++)
        order[i] = rank - 1 - i;
    random_source shared = {d->order};
    if (rank > 1 && d->order != 0)
        permute(&shared, order, rank);
    if (rank > 1 && chance(d->source, d->wildness))
        permute(d->source, order, rank);
}

/* The stride of the next axis out, where the axes inside it span dense elements. */
static int64_t draw_gapped(random_source *source, int64_t dense)
{
    switch (below(source, 4)) {
    case 0:
        return dense + between(source, 1, smaller(dense + 3, 19));
    case 1:
        return dense > 4 ? (dense + 16) / 16 * 16 : dense + 1;
    case 2:
        return 2 * dense;
    default:
        return dense * between(source, 2, 4);
    }
}

void draw_strides(draft *d, kerf_tensor *layout, bool is_written)
{
    random_source *source = d->source;
    int order[KERF_MAX_RANK];
    draw_memory_order(d, order, layout->rank);
    int gaps_left = chance(source, d->wildness) ? 2 : 0;
    const int flip_percent = chance(source, d->wildness) ? 50 : 0;
    const int overlap_percent = !is_written && chance(source, d->wildness / 3) ? 40 : 0;

    int64_t span = 1;
    for (int i = 0; i < layout->rank; i++) {
        const int64_t extent = layout->shape[order[i]];
        int64_t stride = span;
        if (extent <= 1 && chance(source, d->wildness)) {
            stride = between(source, -1000, 1000);
        } else if (chance(source, overlap_percent)) {
            stride = chance(source, 70) ? 0 : between(source, 1, span);
        } else if (gaps_left > 0 && chance(source, 45)) {
            stride = draw_gapped(source, span);
            gaps_left--;
        }
        /* The gap after the last element is there in a slice of a dense tensor, but need not be. */
        if (extent > 1)
            span = stride > span && chance(source, 85) ? extent * stride : span + (extent - 1) * stride;
        layout->strides[order[i]] = chance(source, flip_percent) ? -stride : stride;
    }
}
