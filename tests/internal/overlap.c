/* The planner may call two views overlapping when they are not, but never the reverse. */
#include <string.h>

#include "internal/views.h"
#include "plan/overlap.h"

enum { MIDDLE = 4096 }; /* no drawn view reaches further from its first element */

static kerf_tensor draw_view(random_source *source, int64_t period)
{
    static const kerf_dtype dtypes[] = {KERF_U8, KERF_U8, KERF_U16, KERF_BIT};
    kerf_tensor t = view_at(MIDDLE + below(source, 40), PICK(source, dtypes), 0, NULL, NULL);
    t.bit_offset = t.dtype == KERF_BIT ? between(source, -20, 20) : 0;
    t.rank = below(source, 4);
    for (int axis = 0; axis < t.rank; axis++) {
        t.shape[axis] = between(source, 1, 4);
        t.strides[axis] = between(source, -3, 3) * (chance(source, 50) ? period : 1);
    }
    return t;
}

/* One mark for each bit of memory. */
typedef unsigned char census[2 * MIDDLE * 8];

/* Marks t's bits, and returns whether any was marked already. */
static bool occupy(census marks, const kerf_tensor *t)
{
    const int bits = kerf_dtype_bits(t->dtype);
    const int64_t origin =
        8 * ((char *)t->data - (char *)view_at(0, KERF_U8, 0, NULL, NULL).data) + t->bit_offset;
    bool meets = false;
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0; i < kerf_element_count(t); i++) {
            int64_t at = origin;
            for (int64_t axis = 0, left = i; axis < t->rank; left /= t->shape[axis++])
                at += left % t->shape[axis] * t->strides[axis] * bits;
            if (pass == 0)
                meets |= memchr(&marks[at], 1, (size_t)bits) != NULL;
            else
                memset(&marks[at], 1, (size_t)bits);
        }
    }
    return meets;
}

Test(overlap, views_called_apart_share_no_bit)
{
    random_source source = {1};
    int interleaved = 0;
    for (int i = 0; i < 100000; i++) {
        const int64_t period = between(&source, 2, 24);
        const kerf_tensor a = draw_view(&source, period);
        const kerf_tensor b = draw_view(&source, period);
        if (!kf_are_apart(&a, &b))
            continue;
        census marks = {0};
        occupy(marks, &a);
        if (occupy(marks, &b))
            cr_assert_fail("pair %d overlaps", i);
        const int64_t distance = (char *)b.data - (char *)a.data;
        interleaved += distance > kf_span_of(&a).first && distance < kf_span_of(&a).end;
    }
    cr_expect_gt(interleaved, 1000);
}

Test(overlap, halves_of_rows_and_alternate_columns_are_apart)
{
    const kerf_tensor left = view_at(0, KERF_F32, SHAPE(3, 5, 4), STRIDES(40, 8, 1));
    const kerf_tensor right = view_at(16, KERF_F32, SHAPE(3, 5, 4), STRIDES(40, 8, 1));
    const kerf_tensor middle = view_at(12, KERF_F32, SHAPE(3, 5, 4), STRIDES(40, 8, 1));
    const kerf_tensor even = view_at(0, KERF_F32, SHAPE(5, 4), STRIDES(8, 2));
    const kerf_tensor odd_reversed = view_at(28, KERF_F32, SHAPE(5, 4), STRIDES(8, -2));
    cr_expect_eq(kf_overlap_of(&left, &right), KF_READ_ONLY);
    cr_expect_eq(kf_overlap_of(&even, &odd_reversed), KF_READ_ONLY);
    cr_expect_eq(kf_overlap_of(&left, &middle), KF_STAGED);
}

Test(overlap, in_place_needs_one_address_width_and_set_of_strides)
{
    const kerf_tensor out = view_at(0, KERF_F32, SHAPE(1, 4, 4), STRIDES(99, 4, 1));
    const kerf_tensor same_width = view_at(0, KERF_I32, SHAPE(4, 4), NULL);
    const kerf_tensor narrower = view_at(0, KERF_F16, SHAPE(4, 4), NULL);
    const kerf_tensor transposed = view_at(0, KERF_F32, SHAPE(4, 4), STRIDES(1, 4));
    const kerf_tensor first_row = view_at(0, KERF_F32, SHAPE(4), NULL);
    const kerf_tensor mirrored = view_at(12, KERF_F32, SHAPE(4, 4), STRIDES(4, -1));
    cr_expect_eq(kf_overlap_of(&out, &same_width), KF_IN_PLACE);
    cr_expect_eq(kf_overlap_of(&out, &narrower), KF_STAGED);
    cr_expect_eq(kf_overlap_of(&out, &transposed), KF_STAGED);
    cr_expect_eq(kf_overlap_of(&out, &first_row), KF_STAGED);
    cr_expect_eq(kf_mirrored_axes(&out, &mirrored), 1U << 2);
    cr_expect_eq(kf_mirrored_axes(&out, &transposed), 0);
}

Test(overlap, each_stride_of_an_output_exceeds_the_span_of_the_smaller_ones)
{
    const struct {
        int64_t strides[2];
        bool overlaps;
    } rows[] = {{{3, 1}, false}, {{-1, 2}, false}, {{5, -2}, false}, {{2, 1}, true},
                {{4, 2}, true},  {{0, 1}, true},   {{1, 1}, true},   {{3, 2}, true}};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        const kerf_tensor t = view_at(64, KERF_U8, SHAPE(2, 3), rows[i].strides);
        cr_expect_eq(kf_overlaps_itself(&t), rows[i].overlaps, "row %d", i);
    }
}

/* Columns of a matrix in a random order, of which one may be out of line. */
Test(overlap, a_long_list_is_refused_exactly_if_two_destinations_meet)
{
    enum { COLUMNS = 40 };
    random_source source = {2};
    const kerf_tensor elsewhere = view_at(X, KERF_U8, 0, NULL, NULL);
    int refused = 0;
    for (int round = 0; round < 2000; round++) {
        kerf_tensor columns[COLUMNS];
        kf_window_request requests[COLUMNS];
        int order[COLUMNS];
        shuffled(&source, order, COLUMNS);
        census marks = {0};
        bool meets = false;
        for (int i = 0; i < COLUMNS; i++) {
            const int offset = i == round % COLUMNS ? below(&source, 10 * COLUMNS) : 2 * order[i];
            columns[i] =
                view_at(offset, KERF_U8, SHAPE(between(&source, 1, 4)), STRIDES(2 * (int64_t)COLUMNS));
            requests[i] = (kf_window_request){.out = &columns[i], .source = &elsewhere, .writes = true};
            meets |= occupy(marks, &columns[i]);
        }
        kf_list_overlap found;
        cr_assert_eq(kf_find_list_overlap(&found, requests, COLUMNS), KERF_OK);
        cr_assert((found.first != found.second) == meets && !found.reads_destination, "round %d", round);
        refused += meets;
    }
    cr_expect(refused > 200 && refused < 1800);
}
