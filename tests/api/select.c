/* Worked examples of kerf/select.h. */
#include <math.h>

#include "support/backends.h"

/* The first three restate the tests of Burn's CPU mask operations. */
static void masks_of_dense_tensors(checker *k)
{
    kerf_context *ctx = k->ctx;
    const kerf_tensor *x = given(k, "f32[4] 1..");
    const kerf_tensor *even = given(k, "bool[4] 1 0");
    CHECK_GIVES(k, "f32[4] 0 2 0 4", kerf_mask_fill(ctx, k->out, x, even, kerf_float(0)));
    CHECK_GIVES(k, "f32[4] 10 2 30 4", kerf_mask_where(ctx, k->out, x, even, given(k, "f32[4] 10 20 30 40")));
    const kerf_tensor *diagonal = given(k, "bool[2,2] 1 0 0 1");
    CHECK_GIVES(k, "f32[2,2] -1 2 3 -1",
                kerf_mask_fill(ctx, k->out, given(k, "f32[2,2] 1.."), diagonal, kerf_float(-1)));
    const kerf_tensor *columns = given(k, "bool[3] 1 0 1");
    CHECK_GIVES(k, "f32[2,3] 0 2 0 0 5 0",
                kerf_mask_fill(ctx, k->out, given(k, "f32[2,3] 1.."), columns, kerf_float(0)));
}

static void masks_of_flipped_vectors(checker *k)
{
    kerf_context *ctx = k->ctx;
    const kerf_value zero = kerf_float(0);
    const kerf_tensor *x = given(k, "f32[4] 1..");
    const kerf_tensor *reversed = flipped(k, x, AXES(0));
    const kerf_tensor *even = given(k, "bool[4] 1 0");
    CHECK_GIVES(k, "f32[4] 0 0 2 1",
                kerf_mask_fill(ctx, k->out, reversed, given(k, "bool[4] 1 1 0 0"), zero));
    const kerf_tensor *leading = flipped(k, given(k, "bool[4] 0 0 1 1"), AXES(0));
    CHECK_GIVES(k, "f32[4] 0 0 3 4", kerf_mask_fill(ctx, k->out, x, leading, zero));
    CHECK_GIVES(k, "f32[4] 4 0 2 0", kerf_mask_fill(ctx, k->out, reversed, flipped(k, even, AXES(0)), zero));
    const kerf_tensor *integers = flipped(k, given(k, "i64[4] 10 20 30 40"), AXES(0));
    CHECK_GIVES(k, "i64[4] -1 30 -1 10", kerf_mask_fill(ctx, k->out, integers, even, kerf_int(-1)));
}

static void masks_of_other_views(checker *k)
{
    kerf_context *ctx = k->ctx;
    const kerf_tensor *x = given(k, "f32[2,2] 1..");
    const kerf_tensor *diagonal = given(k, "bool[2,2] 1 0 0 1");
    CHECK_GIVES(k, "f32[2,2] 0 3 2 0",
                kerf_mask_fill(ctx, k->out, permuted(k, x, AXES(1, 0)), diagonal, kerf_float(0)));
    const kerf_tensor *tens = given(k, "f32[2,2] 10 20 30 40");
    CHECK_GIVES(k, "f32[2,2] 10 4 1 40",
                kerf_mask_where(ctx, k->out, flipped(k, x, AXES(0)), diagonal, tens));
    const kerf_tensor *middle = sliced(k, given(k, "f32[6] 1.."), RANGES({1, 5, 1}));
    CHECK_GIVES(k, "f32[4] 0 3 4 0",
                kerf_mask_fill(ctx, k->out, middle, given(k, "bool[4] 1 0 0 1"), kerf_float(0)));
}

static void masks_of_every_dtype(checker *k)
{
    static const char *const masks[] = {
        "bool[3] 0 1 128",      "bit[3] 0 1 1",     "i8[3] 0 1 -128",
        "u8[3] 0 1 128",        "i16[3] 0 1 #8000", "u16[3] 0 1 256",
        "i32[3] 0 1 #80000000", "u32[3] 0 1 65536", "i64[3] 0 1 #8000000000000000",
        "u64[3] 0 1 4294967296"};
    const kerf_tensor *x = given(k, "c64[3] 1..");
    for (int i = 0; i < COUNT_OF(masks); i++)
        CHECK_GIVES(k, "c64[3] 1 2 -1 0.5 -1 0.5",
                    kerf_mask_fill(k->ctx, k->out, x, given(k, masks[i]), kerf_complex(-1, 0.5)));
}

static void where_broadcasts_all_three(checker *k)
{
    const kerf_condition rows = kerf_if_mask(given(k, "bool[2,1,1] 1 0"));
    const kerf_value column = kerf_of(given(k, "u16[3,1] 1.."));
    const kerf_value row = kerf_of(given(k, "u16[2] 8 9"));
    CHECK_GIVES(k, "u16[2,3,2] 1 1 2 2 3 3 8 9 8 9 8 9", kerf_where(k->ctx, k->out, rows, column, row));
    kerf_tensor *larger_out = given(k, "bf16[2,1,3]");
    CHECK_OK(k, kerf_where(k->ctx, larger_out, rows, kerf_int(0), kerf_float(-INFINITY)));
    CHECK_HOLDS(k, larger_out, "bf16[2,1,3] 0 0 0 -inf -inf -inf");
}

static void six_relations(checker *k)
{
    static const char *const answers[] = {
        [KERF_EQ] = "bool[4] 0 1 0 0", [KERF_NE] = "bool[4] 1 0 1 1", [KERF_LT] = "bool[4] 1 0 0 0",
        [KERF_LE] = "bool[4] 1 1 0 0", [KERF_GT] = "bool[4] 0 0 1 0", [KERF_GE] = "bool[4] 0 1 1 0"};
    static const char *const dtypes[] = {"f8_e4m3", "f8_e5m2", "f16", "bf16", "f32", "f64"};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        char text[64];
        (void)snprintf(text, sizeof text, "%s[4] -2 -0 1.5 nan", dtypes[i]);
        const kerf_tensor *a = given(k, text);
        (void)snprintf(text, sizeof text, "%s[4] 0", dtypes[i]);
        const kerf_value zeros = kerf_of(given(k, text));
        for (kerf_relation relation = KERF_EQ; relation <= KERF_GE; relation++) {
            CHECK_GIVES(k, answers[relation], kerf_compare(k->ctx, k->out, a, relation, zeros));
            CHECK_GIVES(k, answers[relation], kerf_compare(k->ctx, k->out, a, relation, kerf_int(0)));
        }
    }
}

static void comparisons_follow_the_dtype(checker *k)
{
    kerf_context *ctx = k->ctx;
    CHECK_GIVES(k, "u8[2] 1 0", kerf_compare(ctx, k->out, given(k, "i8[2] #80 #7f"), KERF_LT, kerf_int(1)));
    CHECK_GIVES(k, "u32[2] 0 1", kerf_compare(ctx, k->out, given(k, "u8[2] #80 0"), KERF_LT, kerf_int(1)));
    const kerf_tensor *wide = given(k, "u64[2] #ffffffffffffffff #fffffffffffffffe");
    CHECK_GIVES(k, "bit[2] 1 0", kerf_compare(ctx, k->out, wide, KERF_GE, kerf_uint(UINT64_MAX)));
    CHECK_GIVES(k, "bit[2] 1 1", kerf_compare(ctx, k->out, wide, KERF_LT, kerf_float(0x1p64)));
    const kerf_tensor *z = given(k, "c128[4] 1 2 1 -2 1 nan 1 0");
    CHECK_GIVES(k, "bool[4] 1 0 0 0", kerf_compare(ctx, k->out, z, KERF_EQ, kerf_complex(1, 2)));
    CHECK_GIVES(k, "bool[4] 1 1 1 0", kerf_compare(ctx, k->out, z, KERF_NE, kerf_int(1)));
    const kerf_value truths = kerf_of(given(k, "bit[4] 0 1"));
    CHECK_GIVES(k, "bool[4] 0 1 0 0",
                kerf_compare(ctx, k->out, given(k, "bool[4] 0 0 7 7"), KERF_LT, truths));
}

static void triangles(checker *k)
{
    const kerf_tensor *x = given(k, "i16[3,4] 1..");
    CHECK_GIVES(k, "i16[3,4] 1 0 0 0 5 6 0 0 9 10 11 0", kerf_tril(k->ctx, k->out, x, 0, kerf_int(0)));
    CHECK_GIVES(k, "i16[3,4] -1 -1 -1 -1 5 -1 -1 -1 9 10 -1 -1",
                kerf_tril(k->ctx, k->out, x, -1, kerf_int(-1)));
    CHECK_GIVES(k, "i16[3,4] 0 0 3 4 0 0 0 8 0 0 0 0", kerf_triu(k->ctx, k->out, x, 2, kerf_int(0)));
    CHECK_GIVES(k, "u8[2,2,2] 1 2 0 4 5 6 0 8",
                kerf_triu(k->ctx, k->out, given(k, "u8[2,2,2] 1.."), 0, kerf_int(0)));
}

static void slices_and_flips(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "i32[3,4] 0..");
    CHECK_GIVES(k, "i32[2,4] 4..", kerf_slice(ctx, k->out, x, RANGES({-2, 99, 1})));
    CHECK_GIVES(k, "i32[2,2] 9 11 1 3", kerf_slice(ctx, k->out, x, RANGES(kerf_every(-2), {1, 4, 2})));
    CHECK_GIVES(k, "i32[3,4] 3 2 1 0 7 6 5 4 11 10 9 8", kerf_flip(ctx, k->out, x, AXES(-1)));
    CHECK_GIVES(k, "i32[3,4] 11 10 9 8 7 6 5 4 3 2 1 0", kerf_flip(ctx, k->out, x, AXES(1, 0)));
    CHECK_OK(k,
             kerf_slice_assign(ctx, x, RANGES({0, 2, 1}, kerf_every(-3)), kerf_of(given(k, "i32[2] -1 -2"))));
    CHECK_OK(k, kerf_slice_assign(ctx, x, RANGES({2, 3, 1}), kerf_int(7)));
    CHECK_HOLDS(k, x, "i32[3,4] -2 1 2 -1 -2 5 6 -1 7 7 7 7");

    const kerf_tensor *deep = given(k, "u8[2,1,1,1,1,1,2,1,1,1,1,2] 0..");
    CHECK_GIVES(k, "u8[2,1,1,1,1,1,2,1,1,1,1,2] 5 4 7 6 1 0 3 2", kerf_flip(ctx, k->out, deep, AXES(0, 11)));
}

static void copies_and_fills(checker *k)
{
    kerf_tensor *out = given(k, "f64[2,3]");
    CHECK_OK(k, kerf_copy(k->ctx, out, given(k, "f64[3] 1..")));
    CHECK_HOLDS(k, out, "f64[2,3] 1 2 3");
    CHECK_OK(k, kerf_fill(k->ctx, out, kerf_of(given(k, "f64[2,1] 4 5"))));
    CHECK_HOLDS(k, out, "f64[2,3] 4 4 4 5 5 5");
    CHECK_OK(k, kerf_copy(k->ctx, permuted(k, out, AXES(1, 0)), given(k, "f64[3,2] 1..")));
    CHECK_HOLDS(k, out, "f64[2,3] 1 3 5 2 4 6");
}

static void stored_scalars_round_once(checker *k)
{
    const struct {
        kerf_value value;
        const char *stored;
    } rows[] = {
        {kerf_float(2049), "f16[3] 2048"},
        {kerf_int(2051), "f16[3] 2052"},
        {kerf_float(65519.9), "f16[3] 65504"},
        {kerf_float(-0x1p-25), "f16[3] -0"},
        {kerf_float(0x1.01p-25), "f16[3] #1"},
        {kerf_lowest(), "f16[3] -65504"},
        {kerf_highest(), "bf16[3] #7f7f"},
        {kerf_float(-NAN), "bf16[3] #ffc0"},
        {kerf_float(464), "f8_e4m3[3] 448"},
        {kerf_float(NAN), "f8_e4m3[3] #7f"},
        {kerf_float(INFINITY), "f8_e5m2[3] #7c"},
        {kerf_highest(), "f8_e5m2[3] 57344"},
        {kerf_uint(UINT64_MAX), "f32[3] #5f800000"},
        {kerf_int((INT64_C(1) << 60) + (INT64_C(1) << 36) + 1), "f32[3] #5d800001"},
        {kerf_lowest(), "i8[3] -128"},
        {kerf_highest(), "u16[3] 65535"},
        {kerf_float(-0x1p63), "i64[3] #8000000000000000"},
        {kerf_complex(3, 0), "u8[3] 3"},
        {kerf_highest(), "bool[3] 1"},
        {kerf_float(1), "bit[3] 1"},
        {kerf_int(2), "c128[3] 2 0"},
    };
    const kerf_condition always = kerf_if_mask(given(k, "bool[3] 1"));
    for (int i = 0; i < COUNT_OF(rows); i++)
        CHECK_GIVES(k, rows[i].stored, kerf_where(k->ctx, k->out, always, rows[i].value, kerf_int(0)));
}

static const example select_examples[] = {
    EXAMPLE(masks_of_dense_tensors),
    EXAMPLE(masks_of_flipped_vectors),
    EXAMPLE(masks_of_other_views),
    EXAMPLE(masks_of_every_dtype),
    EXAMPLE(where_broadcasts_all_three),
    EXAMPLE(six_relations),
    EXAMPLE(comparisons_follow_the_dtype),
    EXAMPLE(triangles),
    EXAMPLE(slices_and_flips),
    EXAMPLE(copies_and_fills),
    EXAMPLE(stored_scalars_round_once),
    {.name = NULL},
};

TEST_EXAMPLES(select_examples)
TEST_EXAMPLES(edge_cases)
