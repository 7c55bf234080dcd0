/* The simplifications that make calls fast. The random cases would pass without them. */
#include <math.h>

#include "internal/views.h"
#include "plan/count.h"
#include "plan/window.h"

/* Extents are listed from the innermost. */
static bool has_extents(const kf_layout *layout, int rank, const int64_t *extents)
{
    bool same = layout->rank == rank;
    for (int axis = 0; same && axis < rank; axis++)
        same = layout->extents[axis] == extents[axis];
    return same;
}

static kf_layout plan_copy(kerf_tensor out, kerf_tensor x)
{
    return plan_where(out, NULL, kerf_of(&x), kerf_none()).layout;
}

Test(plan, dense_axes_merge_in_any_order_and_direction)
{
    kf_layout layout = plan_copy(view_at(0, KERF_F32, SHAPE(2, 1, 3, 5), NULL),
                                 view_at(X, KERF_F32, SHAPE(2, 1, 3, 5), NULL));
    cr_expect(has_extents(&layout, SHAPE(30)));
    const int64_t turned[] = {-1, 10, 2};
    layout =
        plan_copy(view_at(4, KERF_F32, SHAPE(2, 3, 5), turned), view_at(X, KERF_F32, SHAPE(2, 3, 5), turned));
    cr_expect(has_extents(&layout, SHAPE(30)));
    cr_expect(layout.operands[KF_OUT].strides[0] == 4 && layout.operands[KF_OUT].origin == 0);
    layout = plan_copy(view_at(0, KERF_F32, 0, NULL, NULL), view_at(X, KERF_F32, 0, NULL, NULL));
    cr_expect(has_extents(&layout, SHAPE(1)));
}

Test(plan, a_broadcast_mask_keeps_only_the_axes_that_it_needs)
{
    const kerf_tensor x = view_at(X, KERF_F16, SHAPE(2, 3, 5, 20), NULL);
    const kerf_tensor mask = view_at(MASK, KERF_BOOL, SHAPE(2, 1, 1, 20), NULL);
    const kerf_condition c = kerf_if_mask(&mask);
    const kf_select_plan plan =
        plan_where(view_at(0, KERF_F16, SHAPE(2, 3, 5, 20), NULL), &c, kerf_int(0), kerf_of(&x));
    cr_expect(has_extents(&plan.layout, SHAPE(20, 15, 2)));
    const int64_t *strides = plan.layout.operands[plan.terms[0].a].strides;
    cr_expect(strides[0] == 1 && strides[1] == 0 && strides[2] == 20);
}

Test(plan, a_short_aligned_row_becomes_one_element)
{
    const kerf_tensor mirrored = view_at(X, KERF_U8, SHAPE(9, 4), STRIDES(-4, 1));
    kf_layout layout = plan_copy(view_at(0, KERF_U8, SHAPE(9, 4), NULL), mirrored);
    cr_expect(has_extents(&layout, SHAPE(9)) && layout.operands[KF_OUT].width == 4);
    layout = plan_copy(view_at(2, KERF_U8, SHAPE(9, 4), NULL), mirrored);
    cr_expect(has_extents(&layout, SHAPE(4, 9)) && layout.operands[KF_OUT].width == 1);
}

Test(plan, every_stride_bounds_the_alignment)
{
    const kf_layout layout = plan_copy(view_at(0, KERF_F32, SHAPE(3, 2, 8), NULL),
                                       view_at(X, KERF_F32, SHAPE(3, 2, 8), STRIDES(26, 12, 1)));
    cr_expect_eq(kf_layout_alignment(&layout, KF_OUT, 1), 16);
    cr_expect_eq(kf_layout_alignment(&layout, 1, 1), 8);
}

Test(plan, a_tensor_that_is_compared_and_selected_is_one_operand)
{
    const kerf_tensor x = view_at(X, KERF_F32, SHAPE(100), NULL);
    const kerf_condition c = kerf_if(&x, KERF_LT, kerf_float(0.5));
    const kf_select_plan plan =
        plan_where(view_at(0, KERF_F32, SHAPE(100), NULL), &c, kerf_int(0), kerf_of(&x));
    cr_expect(plan.layout.operand_count == 2 && plan.terms[0].a == plan.if_false.operand);
}

Test(plan, in_place_the_kept_side_is_the_false_one)
{
    const kerf_tensor x = view_at(X, KERF_F32, SHAPE(9, 9), NULL);
    const kerf_condition c = kerf_if_tril(0);
    const kf_select_plan plan = plan_where(x, &c, kerf_of(&x), kerf_int(0));
    cr_expect(plan.if_false.operand == KF_OUT && plan.if_true.operand == KF_NO_OPERAND);
    cr_expect(plan.terms[0].negated && plan.terms[0].as.band.low.index == KF_NO_OPERAND);
}

Test(plan, a_fixed_answer_reads_no_condition)
{
    const kerf_tensor x = view_at(X, KERF_U8, SHAPE(100), NULL);
    const kerf_tensor mask = view_at(MASK, KERF_BOOL, SHAPE(100), NULL);
    const kerf_condition always = kerf_or(kerf_if_mask(&mask), kerf_if(&x, KERF_NE, kerf_float(NAN)));
    kf_select_plan plan =
        plan_where(view_at(0, KERF_U8, SHAPE(100), NULL), &always, kerf_int(1), kerf_of(&x));
    cr_expect(plan.term_count == 0 && plan.layout.operand_count == 1);
    cr_expect_not(
        kf_plan_select(&plan, &(kf_select_request){&x, &always, kerf_of(&x), kerf_int(1), KF_IN_PLACE, 0}));
}

Test(plan, the_side_that_varies_along_a_row_comes_first)
{
    const kerf_tensor thresholds = view_at(MASK, KERF_F32, SHAPE(3, 1), NULL);
    const kerf_tensor x = view_at(X, KERF_F32, SHAPE(3, 50), NULL);
    const kerf_condition c = kerf_if(&thresholds, KERF_LE, kerf_of(&x));
    const kf_select_plan plan =
        plan_where(view_at(0, KERF_BOOL, SHAPE(3, 50), NULL), &c, kerf_int(1), kerf_int(0));
    cr_expect(plan.layout.operands[plan.terms[0].a].base == x.data && plan.terms[0].relation == KERF_GE);
}

/* A window of 8 pixels in each of 5 rows of 10. */
static kf_window_plan plan_pixels(kerf_window window)
{
    const kerf_tensor out = view_at(0, KERF_U8, SHAPE(5, 8, 3), NULL);
    const kerf_tensor x = view_at(X, KERF_U8, SHAPE(5, 10, 3), NULL);
    window.axis = 1;
    window.size = 8;
    kf_window_plan plan;
    cr_assert(kf_plan_window(
        &plan, &(kf_window_request){.out = &out, .source = &x, .count = 1, .windows = &window}));
    return plan;
}

Test(plan, a_constant_window_inside_the_tensor_is_a_view)
{
    const kf_window_plan plan = plan_pixels((kerf_window){.start = kerf_int(2)});
    cr_expect(plan.placement_count == 0 && has_extents(&plan.layout, SHAPE(24, 5)));
    cr_expect_eq(plan.layout.operands[KF_SOURCE].origin, 6);
}

Test(plan, channels_join_a_placed_row_unless_it_is_reversed)
{
    const kerf_tensor starts = view_at(MASK, KERF_I32, SHAPE(5, 1, 1), NULL);
    kf_window_plan plan = plan_pixels((kerf_window){.start = kerf_of(&starts)});
    cr_expect(plan.placements[0].scale == 3 && has_extents(&plan.layout, SHAPE(24, 5)) &&
              plan.varying == 1U << 1);
    plan = plan_pixels((kerf_window){.start = kerf_of(&starts), .reverse = kerf_int(1)});
    cr_expect(plan.placements[0].scale == 1 && has_extents(&plan.layout, SHAPE(3, 8, 5)));
}

/* Counts a mask that lies in memory as [5][64][3], reversed along its last axis and seen as [3][5][64]. */
static kf_tally_plan plan_count(uint32_t reduced, bool *finds_truths)
{
    const kerf_tensor mask = view_at(MASK + 2, KERF_BOOL, SHAPE(3, 5, 64), STRIDES(-1, 192, 3));
    const kerf_condition c = kerf_if_mask(&mask);
    const kerf_tensor out =
        view_at(0, KERF_I64, SHAPE(reduced & 1 ? 1 : 3, reduced & 2 ? 1 : 5, reduced & 4 ? 1 : 64), NULL);
    kf_tally_plan plan;
    kf_tally_order order;
    kf_plan_tally(&plan, &order, &(kf_reduce_request){&out, &c, {3, {3, 5, 64}}, reduced, KF_REDUCE_COUNT},
                  false);
    *finds_truths = kf_find_truths(&plan.truths, &c, &order.truths, order.turned);
    return plan;
}

Test(plan, a_tally_follows_the_memory_unless_kept_axes_part_the_reduced_ones)
{
    static const struct {
        int64_t outer, length, columns;
        bool in_memory_order;
    } expected[] = {{960, 1, 1, true}, {320, 3, 1, true}, {1, 5, 192, true}, {64, 15, 1, false},
                    {5, 64, 3, true},  {5, 192, 1, true}, {1, 320, 3, true}, {1, 960, 1, true}};
    for (uint32_t reduced = 0; reduced < 8; reduced++) {
        bool found;
        const kf_tally_plan plan = plan_count(reduced, &found);
        cr_expect(plan.outer == expected[reduced].outer && plan.length == expected[reduced].length &&
                      plan.columns == expected[reduced].columns && found == expected[reduced].in_memory_order,
                  "axes %u", reduced);
    }
}

/* Counts along the middle axis of a mask whose other two axes lie the other way round from the results'. */
static bool tally_takes_destinations_order(int64_t length, bool may_transpose)
{
    const kerf_tensor mask = view_at(MASK, KERF_BOOL, SHAPE(8, length, 16), STRIDES(1, 8, 8 * length));
    const kerf_condition c = kerf_if_mask(&mask);
    const kerf_tensor out = view_at(0, KERF_I64, SHAPE(8, 1, 16), NULL);
    kf_tally_plan plan;
    kf_tally_order order;
    kf_plan_tally(&plan, &order, &(kf_reduce_request){&out, &c, {3, {8, length, 16}}, 2, KF_REDUCE_COUNT},
                  may_transpose);
    return kf_lies_like(&out, &order.results);
}

Test(plan, a_tally_transposes_its_truths_only_if_the_results_are_the_larger)
{
    cr_expect(tally_takes_destinations_order(3, true));
    cr_expect_not(tally_takes_destinations_order(3, false));
    cr_expect_not(tally_takes_destinations_order(100, true));
}
