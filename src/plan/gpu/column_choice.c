/* Chooses the axis of the columns, and whether they beat rows. Both rest on rough models of time, which were
   fitted to an H100's random sweep. A wrong choice costs only speed. */
#include <math.h>

#include "core/geometry.h"
#include "plan/gpu/columns.h"
#include "plan/gpu/tuning.h"

enum { LINE_BYTES = 128 };

/* A layout, with each operand's axes in its own order. */
typedef struct survey {
    const kf_layout *layout;
    int counts[KF_MAX_OPERANDS];
    int axes[KF_MAX_OPERANDS][KERF_MAX_RANK];
    /* Of the operands that are not broadcast: the widest element, and the bytes that move for each. */
    int widest;
    int64_t traffic;
} survey;

/* Returns false if some element is not aligned. */
static bool take_survey(survey *s, const kf_layout *layout)
{
    s->layout = layout;
    s->widest = 1;
    s->traffic = 0;
    for (int i = 0; i < layout->operand_count; i++) {
        const kf_operand *o = &layout->operands[i];
        if (o->width && kf_layout_alignment(layout, i, 0) < o->width)
            return false;
        s->counts[i] = kf_axes_by_stride(s->axes[i], o, layout->rank);
        if (o->width && s->counts[i] == layout->rank) {
            s->widest = (int)kf_max(s->widest, o->width);
            s->traffic += kf_min(kf_abs(o->strides[s->axes[i][0]]), KF_SECTOR_BYTES);
        }
    }
    s->traffic = kf_max(s->traffic, 1);
    return true;
}

/* How many times the limit one input makes rows take. */
static double time_to_read(const survey *s, const kf_operand *input, bool ragged)
{
    const kf_layout *layout = s->layout;
    const int64_t step = kf_abs(input->strides[0]);
    const bool is_big = input->width && input->size > kf_layout_count(layout) / KF_WARP;
    const int cross = is_big ? kf_cross_axis(layout, input, step) : KF_NO_AXIS;
    if (cross != KF_NO_AXIS) {
        const bool wastes_sectors =
            layout->extents[cross] * input->width < KF_VECTOR_BYTES && step > LINE_BYTES;
        return wastes_sectors ? 10 : 2 + 2.0 / input->width;
    }
    if (input->width >= 4 && step > input->width)
        return 1.4;
    const bool is_outer = step != 0 && input->width > 2 * s->traffic;
    return ragged && is_outer ? input->width : 1;
}

static double time_by_rows(const survey *s, const kf_column_terms *terms)
{
    const kf_layout *layout = s->layout;
    const int64_t length = layout->extents[0];
    const int64_t units = length * kf_max(layout->operands[KF_OUT].width, 1);
    const bool ragged = terms->rows_are_cut || length < KF_GROUP || units % KF_SECTOR_BYTES != 0;
    double time = 1;
    for (int i = KF_OUT + 1; i < layout->operand_count; i++)
        time = fmax(time, time_to_read(s, &layout->operands[i], ragged));
    if (!ragged || terms->row_bytes == 0)
        return time;
    const double ends = 0.1 + fmin((double)terms->row_bytes / (double)(length * s->widest), 1.4);
    return (time + ends) * fmax(KF_LONG_AXIS / (double)length, 1);
}

/* That is near the longer of the times that the memory and the instructions take. Conditions on narrow
   elements take more instructions than the cost counts. */
static double time_by_columns(const survey *s, const kf_column_terms *terms, double cost)
{
    const double share = cost * KF_CLOCK_BYTES / (double)(KF_WARP * s->traffic);
    const double least = terms->tests && s->widest < 4 ? 0.7 + 1.3 / s->widest : 0;
    return fmax(cbrt(1 + share * share * share), least);
}

/* How many of a warp's lanes lie along each axis. */
static void lay_out_warp(int64_t *lanes, const kf_layout *layout, const kf_column_choice *c)
{
    int64_t left = KF_WARP;
    for (int axis = 0; axis < layout->rank; axis++) {
        lanes[axis] = kf_min(axis == c->axis ? 1 << c->pitch_shift : layout->extents[axis], left);
        left = lanes[axis] > 1 ? kf_divide_up(left, lanes[axis]) : left;
        if (axis == c->axis && kf_columns_along(layout, c) > 1)
            left = 1;
    }
}

/* The separate places that a warp touches at once, each at most a cache line. */
static double places_touched(const survey *s, int operand, const int64_t *lanes)
{
    const kf_operand *o = &s->layout->operands[operand];
    const int64_t gap = (operand == KF_OUT ? 1 : KF_SECTOR_BYTES) << (o->width ? 0 : 3);
    int64_t run = kf_max(o->width, 1);
    int64_t runs = 1;
    int64_t present = 1;
    for (int axis = 0; axis < s->layout->rank; axis++)
        present *= lanes[axis];
    for (const int *axis = s->axes[operand]; axis < s->axes[operand] + s->counts[operand]; axis++) {
        const int64_t stride = kf_abs(o->strides[*axis]);
        if (stride < run + gap)
            run += (lanes[*axis] - 1) * stride;
        else
            runs *= lanes[*axis];
    }
    return (double)(runs * kf_divide_up(run, LINE_BYTES << (o->width ? 0 : 3)) * KF_WARP) / (double)present;
}

/* For one element of each of a warp's columns. Costs are in a multiprocessor's clocks. */
static double cost_of_step(const survey *s, const kf_column_choice *c)
{
    int64_t lanes[KERF_MAX_RANK];
    lay_out_warp(lanes, s->layout, c);
    double cost = 0;
    for (int i = 0; i < s->layout->operand_count; i++) {
        const kf_operand *o = &s->layout->operands[i];
        if (kf_abs(o->strides[c->axis]) > (INT32_MAX / KF_LONGEST_COLUMN) >> c->pitch_shift)
            return INFINITY;
        const int64_t step = kf_abs(o->strides[c->axis]) << c->pitch_shift;
        const double places = o->base && step ? places_touched(s, i, lanes) : 0;
        const double new_sectors = (double)kf_min(step, KF_SECTOR_BYTES) / KF_SECTOR_BYTES;
        if (i == KF_OUT)
            cost += KF_STORE_CLOCKS * (places + (step % KF_SECTOR_BYTES != 0));
        else if (step == kf_max(o->width, 1))
            cost += places * (double)step / KF_VECTOR_BYTES;
        else
            cost += places > 4 ? places * (1 + 2 * new_sectors) : places;
    }
    return cost;
}

/* For a warp's worth of elements. */
static double cost_of(const survey *s, const kf_column_choice *c)
{
    const double groups = (double)(kf_columns_along(s->layout, c) << c->pitch_shift);
    return groups * (KF_COLUMN_CLOCKS + (double)c->group * cost_of_step(s, c)) /
           (double)s->layout->extents[c->axis];
}

/* Whole vectors of the widest operand, and no more of them than an even cut of the axis needs. */
static int64_t group_for(int64_t steps, int widest, int64_t longest)
{
    const int64_t even = kf_divide_up(steps, kf_divide_up(steps, longest));
    const int64_t vector = KF_VECTOR_BYTES / widest;
    return kf_min(kf_divide_up(even, vector) * vector, steps);
}

/* The axes along which an operand has sectors that a warp leaves partly read, and those that carry them on.
 */
static kf_axes axes_to_cross(const survey *s, int operand, const kf_column_choice *c)
{
    const kf_operand *o = &s->layout->operands[operand];
    int64_t lanes[KERF_MAX_RANK];
    lay_out_warp(lanes, s->layout, c);
    kf_axes crossed = 0;
    int64_t run = o->width;
    for (const int *axis = s->axes[operand]; axis < s->axes[operand] + s->counts[operand]; axis++) {
        const int64_t stride = kf_abs(o->strides[*axis]);
        const int64_t extent = s->layout->extents[*axis];
        if (run >= KF_CROSSED_BYTES || stride >= run + KF_SECTOR_BYTES ||
            (lanes[*axis] > 1 && lanes[*axis] < extent))
            break;
        crossed |= (kf_axes)(lanes[*axis] == 1) << *axis;
        run += (extent - 1) * stride;
    }
    return crossed;
}

static bool needs_crossing(const survey *s, const kf_operand *o, const kf_column_choice *c)
{
    int64_t ends = (int64_t)kf_address_of(o) | c->group * o->width;
    for (int axis = 0; axis < s->layout->rank; axis++)
        ends |= axis == c->axis ? 0 : o->strides[axis];
    return o->strides[c->axis] != o->width || c->pitch_shift > 0 || ends % KF_COLUMN_BYTES != 0 ||
           kf_product(c->axis, s->layout->extents) * c->group > KF_CACHED_BYTES / s->traffic;
}

static void choose_crossing(kf_column_choice *c, const survey *s)
{
    const kf_layout *layout = s->layout;
    int64_t most = 0;
    c->crossed = 0;
    for (int i = KF_OUT + 1; i < layout->operand_count; i++) {
        const kf_operand *o = &layout->operands[i];
        const kf_axes crossed = o->width && needs_crossing(s, o, c) ? axes_to_cross(s, i, c) : 0;
        if (crossed && o->size > most) {
            most = o->size;
            c->crossed = crossed;
        }
    }
    const bool aligned = kf_layout_alignment(layout, KF_OUT, 1) == KF_VECTOR_BYTES;
    c->run_shift = kf_log2_up(aligned ? KF_ALIGNED_RUN : KF_UNALIGNED_RUN);
}

/* Returns the cost. Of two that are about equal, the earlier axis and the larger pitch keep a block closer
 * together. */
static double choose_cheapest(kf_column_choice *choice, const survey *s, const kf_column_terms *terms)
{
    const kf_layout *layout = s->layout;
    /* A lane takes longer to start if there are far axes, or a condition to test. */
    const bool starts_slowly = layout->rank > KF_NEAR_AXES || (terms->tests && s->widest > 4);
    const int64_t wanted = kf_max((KF_COLUMN_BYTES << starts_slowly) / s->widest, KF_SHORTEST_COLUMN);
    const int64_t longest = kf_min(wanted, terms->longest);
    double least = INFINITY;
    int64_t inner = 1;
    for (int axis = 0; axis < layout->rank; inner *= layout->extents[axis++]) {
        const int64_t extent = layout->extents[axis];
        const int most = kf_log2_up((uint64_t)kf_min(kf_divide_up(KF_BLOCK_THREADS, inner), extent));
        for (int shift = most; kf_has_axis(terms->allowed, axis) && shift >= 0; shift--) {
            const kf_column_choice c = {axis, shift,
                                        group_for(((extent - 1) >> shift) + 1, s->widest, longest), 0, 0};
            const double cost = cost_of(s, &c);
            if (cost < 0.97 * least) {
                least = cost;
                *choice = c;
            }
        }
    }
    return least;
}

bool kf_choose_columns(kf_column_choice *choice, const kf_layout *layout, const kf_column_terms *terms)
{
    survey s;
    if (!take_survey(&s, layout))
        return false;
    const double by_rows = time_by_rows(&s, terms);
    if (time_by_columns(&s, terms, 0) >= by_rows ||
        time_by_columns(&s, terms, choose_cheapest(choice, &s, terms)) >= by_rows)
        return false;
    choose_crossing(choice, &s);
    /* Threads are numbered in 32 bits, and some are idle. */
    return kf_layout_count(layout) / choice->group <= INT32_MAX / 16;
}
