/* Worked examples of kerf/count.h. */
#include "support/backends.h"

static void reductions(checker *k)
{
    kerf_context *ctx = k->ctx;
    const kerf_condition c = kerf_if_mask(given(k, "u8[2,3] 5 0 0 1 9 0"));
    CHECK_GIVES(k, "i64[] 3", kerf_count(ctx, k->out, c, NULL, KERF_ALL_AXES));
    CHECK_GIVES(k, "i64[3] 2 1 0", kerf_count(ctx, k->out, c, AXES(0)));
    CHECK_GIVES(k, "i64[2] 1 2", kerf_count(ctx, k->out, c, AXES(-1)));
    CHECK_GIVES(k, "i64[2,3] 1 0 0 1 1 0", kerf_count(ctx, k->out, c, NULL, 0));
    CHECK_GIVES(k, "bit[3] 1 1 0", kerf_any(ctx, k->out, c, AXES(0)));
    CHECK_GIVES(k, "u32[3] 1 0 0", kerf_all(ctx, k->out, c, AXES(0)));
    kerf_tensor *kept = given(k, "i64[2,1]");
    CHECK_OK(k, kerf_count(ctx, kept, kerf_and(c, kerf_if_triu(0)), AXES(1)));
    CHECK_HOLDS(k, kept, "i64[2,1] 1 1");
}

static void reductions_of_nothing(checker *k)
{
    const kerf_condition c = kerf_if_mask(given(k, "bool[2,0]"));
    CHECK_GIVES(k, "bool[2] 0", kerf_any(k->ctx, k->out, c, AXES(1)));
    CHECK_GIVES(k, "bool[2] 1", kerf_all(k->ctx, k->out, c, AXES(1)));
    CHECK_GIVES(k, "i64[0]", kerf_count(k->ctx, k->out, c, AXES(0)));
}

static void questions_about_floats(checker *k)
{
    const kerf_tensor *x = given(k, "f32[3] 1 2 nan");
    const kerf_value y = kerf_of(given(k, "f32[3] 1 2.125 nan"));
    CHECK_GIVES(k, "bool[] 1", kerf_contains_nan(k->ctx, k->out, x));
    CHECK_GIVES(k, "bool[] 0", kerf_contains_nan(k->ctx, k->out, given(k, "f32[2] inf 0")));
    CHECK_GIVES(k, "bool[] 1", kerf_all_close(k->ctx, k->out, x, y, (kerf_tolerance){0, 0.125, true}));
    CHECK_GIVES(k, "bool[] 0", kerf_all_close(k->ctx, k->out, x, y, (kerf_tolerance){0, 0.125, false}));
    CHECK_GIVES(k, "bool[] 0", kerf_all_close(k->ctx, k->out, x, y, (kerf_tolerance){0, 0.1, true}));
}

static void nonzero_is_row_major_in_the_view(checker *k)
{
    const kerf_condition c = kerf_if_mask(permuted(k, given(k, "bool[3,2] 0 1 1 0 1 1"), AXES(1, 0)));
    kerf_tensor *total = given(k, "i64[]");
    CHECK_GIVES(k, "i64[4,2] 0 1 0 2 1 0 1 2", kerf_nonzero(k->ctx, k->out, total, c, 4));
    CHECK_HOLDS(k, total, "i64[] 4");
    CHECK_GIVES(k, "i64[1,0]", kerf_nonzero(k->ctx, k->out, total, kerf_if_mask(given(k, "bool[] 1")), 1));
    CHECK_HOLDS(k, total, "i64[] 1");
}

static void capacity_bounds_the_result_but_not_the_total(checker *k)
{
    const kerf_tensor *x = given(k, "f16[2,3] 1..");
    const kerf_condition c = kerf_if_mask(given(k, "bit[3] 1 0 1"));
    kerf_tensor *total = given(k, "i64[]");
    kerf_tensor *out = given(k, "f16[6] -1");
    CHECK_OK(k, kerf_mask_select(k->ctx, sliced(k, out, RANGES({0, 3, 1})), total, x, c, 3));
    CHECK_HOLDS(k, out, "f16[6] 1 3 4 -1 -1 -1");
    CHECK_HOLDS(k, total, "i64[] 4");
    CHECK_OK(k, kerf_mask_select(k->ctx, out, total, x, c, 6));
    CHECK_HOLDS(k, out, "f16[6] 1 3 4 6 -1 -1");

    kerf_tensor *new_total = spare(k);
    *new_total = kerf_new(KERF_I64);
    CHECK_GIVES(k, "f16[0]", kerf_mask_select(k->ctx, k->out, new_total, x, kerf_not(c), 0));
    CHECK_HOLDS(k, new_total, "i64[] 2");
}

static void compaction_onto_its_source(checker *k)
{
    kerf_tensor *x = given(k, "i32[5] 1 -2 3 -4 5");
    CHECK_OK(k, kerf_mask_select(k->ctx, x, given(k, "i64[]"), flipped(k, x, AXES(0)),
                                 kerf_if(x, KERF_GT, kerf_int(0)), 5));
    CHECK_HOLDS(k, x, "i32[5] 5 3 1 -4 5");
}

static const example count_examples[] = {
    EXAMPLE(reductions),
    EXAMPLE(reductions_of_nothing),
    EXAMPLE(questions_about_floats),
    EXAMPLE(nonzero_is_row_major_in_the_view),
    EXAMPLE(capacity_bounds_the_result_but_not_the_total),
    EXAMPLE(compaction_onto_its_source),
    {.name = NULL},
};

TEST_EXAMPLES(count_examples)
