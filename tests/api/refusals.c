/* Bad input gets a status and a message that names the argument, and nothing is written. */
#include <math.h>
#include <string.h>

#include "support/backends.h"

#define BAD_ARGUMENT(words, call) CHECK_REFUSED(k, KERF_ERROR_ARGUMENT, words, call)
#define BAD_SHAPE(words, call) CHECK_REFUSED(k, KERF_ERROR_SHAPE, words, call)
#define BAD_DTYPE(words, call) CHECK_REFUSED(k, KERF_ERROR_DTYPE, words, call)
#define BAD_SCALAR(words, call) CHECK_REFUSED(k, KERF_ERROR_SCALAR, words, call)

static void null_pointers(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "f32[2] 1 2");
    BAD_ARGUMENT("kerf_copy: ctx is NULL", kerf_copy(NULL, x, x));
    BAD_ARGUMENT("kerf_copy: out is NULL", kerf_copy(ctx, NULL, x));
    BAD_ARGUMENT("kerf_flip: x is NULL", kerf_flip(ctx, x, NULL, NULL, 0));
    BAD_ARGUMENT("mask is NULL", kerf_mask_fill(ctx, x, x, NULL, kerf_int(0)));
    BAD_ARGUMENT("value is NULL", kerf_fill(ctx, x, kerf_of(NULL)));
    BAD_ARGUMENT("value is none", kerf_fill(ctx, x, kerf_none()));
    BAD_ARGUMENT("axes is NULL", kerf_flip(ctx, x, x, NULL, 1));
    BAD_ARGUMENT("ranges is NULL", kerf_slice(ctx, x, x, NULL, 1));
    BAD_ARGUMENT("shifts is NULL", kerf_roll(ctx, x, x, NULL, AXES(0)));
    BAD_ARGUMENT("paddings is NULL", kerf_pad(ctx, x, x, NULL, 1, KERF_EDGE, kerf_none()));
    BAD_ARGUMENT("windows is NULL", kerf_window_read(ctx, x, x, NULL, 1, kerf_none()));
    BAD_ARGUMENT("updates is NULL", kerf_dynamic_update(ctx, NULL, 1));
    BAD_ARGUMENT("parts is NULL", kerf_concat(ctx, x, NULL, 1, 0));
    BAD_ARGUMENT("total is NULL", kerf_mask_select(ctx, x, NULL, x, kerf_if_nan(x), 2));
    BAD_ARGUMENT("host is NULL", kerf_upload(ctx, x, NULL));
    BAD_ARGUMENT("host is NULL", kerf_download(ctx, NULL, x));
    BAD_ARGUMENT("view is NULL", kerf_view_flip(NULL, x, NULL, 0));
    BAD_ARGUMENT("t is NULL", kerf_retain(NULL, x));
    BAD_ARGUMENT("explanation is NULL", kerf_explain(ctx, NULL));
    BAD_ARGUMENT("allocator", kerf_context_set_allocator(ctx, NULL));
}

static void impossible_tensors(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "f32[2] 1 2");
    kerf_tensor t = {.data = NULL};
    const int64_t ones[KERF_MAX_RANK + 1] = {0};
    BAD_SHAPE("rank 13", kerf_alloc(ctx, &t, KERF_F32, KERF_MAX_RANK + 1, ones));
    BAD_SHAPE("rank -1", kerf_wrap(ctx, &t, x->data, KERF_F32, -1, ones, NULL));
    BAD_SHAPE("[2, -1] has a negative extent", kerf_alloc(ctx, &t, KERF_F32, SHAPE(2, -1)));
    BAD_SHAPE("overflows", kerf_alloc(ctx, &t, KERF_U8, SHAPE(INT64_C(1) << 32, INT64_C(1) << 32)));
    BAD_SHAPE("overflows", kerf_alloc(ctx, &t, KERF_C128, SHAPE(KERF_MAX_SIZE)));
    BAD_SHAPE("the span of t", kerf_wrap(ctx, &t, x->data, KERF_F32, SHAPE(2), (int64_t[]){INT64_MIN}));
    BAD_SHAPE("the span of t",
              kerf_wrap(ctx, &t, x->data, KERF_C128, SHAPE(2), (int64_t[]){KERF_MAX_SIZE / 2}));
    BAD_ARGUMENT("the shape of t is NULL", kerf_alloc(ctx, &t, KERF_F32, 1, NULL));
    BAD_ARGUMENT("the data of t", kerf_wrap(ctx, &t, NULL, KERF_F32, SHAPE(2), NULL));
    BAD_ARGUMENT("bit offset", kerf_wrap_bits(ctx, &t, x->data, INT64_MAX, SHAPE(2), NULL));
    BAD_ARGUMENT("bit offset", kerf_wrap_bits(ctx, &t, x->data, KERF_MAX_SIZE - 1, SHAPE(3), NULL));
    BAD_DTYPE("t has no dtype (99)", kerf_alloc(ctx, &t, (kerf_dtype)99, SHAPE(2)));
    CHECK(k, t.data == NULL && t.rank == 0);
    BAD_DTYPE("x has no dtype", kerf_copy(ctx, x, &t));

    t = *x;
    t.device = 7;
    CHECK_REFUSED(k, KERF_ERROR_DEVICE, "x is on CUDA device 7", kerf_copy(ctx, x, &t));
    CHECK_REFUSED(k, KERF_ERROR_DEVICE, "out is on CUDA device 7", kerf_copy(ctx, &t, x));
}

static void no_memory(checker *k)
{
    const kerf_tensor *huge = expanded(k, given(k, "u8[] 1"), SHAPE(KERF_MAX_SIZE / 2));
    kerf_tensor out = kerf_new(KERF_U8);
    kerf_tensor *x = given(k, "u8[2] 1 2");
    CHECK_REFUSED(k, KERF_ERROR_MEMORY, "576460752303423488 bytes", kerf_copy(k->ctx, &out, huge));
    CHECK(k, out.data == NULL && out.owner == NULL);
    CHECK_GIVES(k, "u8[2] 2 1", kerf_flip(k->ctx, k->out, x, AXES(0)));
}

static void shapes_that_do_not_fit(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "f32[2,3] 1..");
    kerf_tensor *row = given(k, "f32[3] 1..");
    kerf_tensor *truths = given(k, "bool[2,3] 0");
    const kerf_tensor *mask = given(k, "bool[2,2] 1");
    BAD_SHAPE("kerf_mask_fill: mask of shape [2, 2] does not broadcast with x of shape [2, 3]: axis -1 is 2, "
              "not 1 or 3",
              kerf_mask_fill(ctx, x, x, mask, kerf_int(0)));
    BAD_SHAPE("out has shape [3], but the result has shape [2, 3]",
              kerf_mask_fill(ctx, row, row, truths, kerf_int(0)));
    BAD_SHAPE("out has shape [2, 3]", kerf_flip(ctx, x, row, AXES(0)));
    BAD_SHAPE("out has shape [2, 3]", kerf_compare(ctx, truths, row, KERF_EQ, kerf_int(0)));
    BAD_SHAPE("out has shape [2, 3]", kerf_slice(ctx, x, x, RANGES({0, 1, 1})));
    BAD_SHAPE("x of shape [2, 3] does not broadcast to out", kerf_copy(ctx, row, x));
    BAD_SHAPE("value of shape [3]", kerf_slice_assign(ctx, x, RANGES(WHOLE_AXIS, {0, 2, 1}), kerf_of(row)));

    const kerf_tensor *one = given(k, "f32[] 1");
    const kerf_tensor *tall = expanded(k, one, SHAPE(INT64_C(1) << 40, 1));
    const kerf_value wide = kerf_of(expanded(k, one, SHAPE(INT64_C(1) << 40)));
    kerf_tensor out = kerf_new(KERF_BIT);
    BAD_SHAPE("the size of the result", kerf_compare(ctx, &out, tall, KERF_EQ, wide));
}

static void mixed_dtypes(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "f32[2] 1 2");
    kerf_tensor *truths = given(k, "bool[2] 1 0");
    const kerf_tensor *half = given(k, "f16[2] 1 2");
    const kerf_tensor *bytes = given(k, "u8[2] 1 2");
    const kerf_tensor *z = given(k, "c64[2] 1");
    BAD_DTYPE("out is f32, but x is f16", kerf_copy(ctx, x, half));
    BAD_DTYPE("out is bool, but x is u8", kerf_copy(ctx, truths, bytes));
    BAD_DTYPE("out is f32, but value is f16", kerf_mask_where(ctx, x, x, truths, half));
    BAD_DTYPE("a is f32, but b is f16", kerf_compare(ctx, truths, x, KERF_EQ, kerf_of(half)));
    BAD_DTYPE("mask is f16", kerf_mask_fill(ctx, x, x, half, kerf_int(0)));
    BAD_DTYPE("out is f32, not bool", kerf_compare(ctx, x, x, KERF_EQ, kerf_int(0)));
    BAD_DTYPE("only EQ and NE, not LT", kerf_compare(ctx, truths, z, KERF_LT, kerf_int(0)));
    BAD_DTYPE("not closeness", kerf_mask(ctx, truths, kerf_if_close(z, kerf_int(0), (kerf_tolerance){0})));
    BAD_DTYPE("sign is 1", kerf_mask(ctx, truths, kerf_if_inf(z, 1)));
    BAD_DTYPE("u8, not i32 or i64", kerf_mask(ctx, truths, kerf_if_within(0, bytes)));
}

static void scalars_that_do_not_fit(checker *k)
{
    const struct {
        const char *out;
        kerf_value value;
        const char *words;
    } rows[] = {
        {"u8[2] 1", kerf_int(300), "value is 300, which u8 cannot hold"},
        {"i8[2] 1", kerf_int(128), "128"},
        {"i64[2] 1", kerf_uint(UINT64_MAX), "18446744073709551615"},
        {"u64[2] 1", kerf_float(0x1p64), "u64"},
        {"bool[2] 1", kerf_int(2), "bool"},
        {"bit[2] 1", kerf_int(-1), "bit"},
        {"i32[2] 1", kerf_float(NAN), "nan"},
        {"i32[2] 1", kerf_float(INFINITY), "inf"},
        {"f16[2] 1", kerf_float(65520), "kerf_highest()"},
        {"f8_e4m3[2] 1", kerf_float(-INFINITY), "f8_e4m3"},
        {"f32[2] 1", kerf_complex(1, 1), "(1, 1)"},
        {"c64[2] 1", kerf_complex(0, 1e39), "c64"},
        {"c64[2] 1", kerf_lowest(), "no order"},
    };
    for (int i = 0; i < COUNT_OF(rows); i++) {
        kerf_tensor *out = given(k, rows[i].out);
        BAD_SCALAR(rows[i].words, kerf_fill(k->ctx, out, rows[i].value));
    }
}

static void bad_axes_and_ranges(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "f32[2,3] 1..");
    kerf_tensor view = *x;
    BAD_ARGUMENT("axis 2 is out of range for rank 2", kerf_flip(ctx, x, x, AXES(2)));
    BAD_ARGUMENT("axis -3 is out of range", kerf_flip(ctx, x, x, AXES(0, -3)));
    BAD_ARGUMENT("axis 1 is repeated", kerf_flip(ctx, x, x, AXES(1, -1)));
    BAD_ARGUMENT("the count of axes is -1", kerf_flip(ctx, x, x, (int[]){0}, -1));
    BAD_ARGUMENT("ranges[1] has step 0",
                 kerf_slice_assign(ctx, x, RANGES(WHOLE_AXIS, {0, 1, 0}), kerf_int(0)));
    BAD_ARGUMENT("3 ranges are too many", kerf_slice(ctx, x, x, RANGES(WHOLE_AXIS, WHOLE_AXIS, WHOLE_AXIS)));
    BAD_ARGUMENT("step 0", kerf_view_slice(&view, x, RANGES({1, 2, 1}, kerf_interval(0, 1, 0))));
    BAD_ARGUMENT("x has rank 2", kerf_view_permute(&view, x, AXES(0)));
    BAD_ARGUMENT("repeated", kerf_view_permute(&view, x, AXES(0, 0)));
    BAD_ARGUMENT("start 2 and length 2", kerf_view_narrow(&view, x, 1, 2, 2));
    BAD_SHAPE("does not broadcast to shape [4, 3]", kerf_view_expand(&view, x, SHAPE(4, 3)));
    BAD_SHAPE("cannot take the shape [4, -1]", kerf_view_reshape(&view, x, SHAPE(4, -1)));
    BAD_SHAPE("[-1, -1] may have one extent of -1", kerf_view_reshape(&view, x, SHAPE(-1, -1)));
    CHECK(k, view.data == x->data && view.shape[0] == 2 && view.flags == x->flags);
}

static void bad_destinations(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "f32[6] 1..");
    kerf_tensor constant;
    CHECK_OK(k, kerf_wrap_const(ctx, &constant, x->data, KERF_F32, SHAPE(6), NULL));
    kerf_tensor *view_of_constant = flipped(k, &constant, AXES(0));
    kerf_tensor *rows_that_meet = strided(k, x, SHAPE(2, 3), (int64_t[]){2, 1});
    kerf_tensor pending = kerf_new(KERF_F32);
    BAD_ARGUMENT("out is read-only", kerf_fill(ctx, view_of_constant, kerf_int(0)));
    BAD_ARGUMENT("x is read-only", kerf_slice_assign(ctx, &constant, NULL, 0, kerf_int(0)));
    BAD_ARGUMENT("t is read-only", kerf_upload(ctx, &constant, (float[6]){0}));
    BAD_ARGUMENT("strides [2, 1] may overlap itself", kerf_fill(ctx, rows_that_meet, kerf_int(0)));
    BAD_ARGUMENT("out comes from kerf_new", kerf_fill(ctx, &pending, kerf_int(0)));
    BAD_ARGUMENT("x comes from kerf_new", kerf_copy(ctx, x, &pending));
    BAD_ARGUMENT("wrapped memory", kerf_retain(&pending, &constant));
}

static void bad_conditions(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *out = given(k, "bool[3] 0");
    const kerf_tensor *x = given(k, "f32[3] 1..");
    const kerf_condition c = kerf_if_finite(x);
    const kerf_condition two = kerf_and(c, c);
    BAD_ARGUMENT("more than 4 terms", kerf_mask(ctx, out, kerf_and(kerf_and(two, two), c)));
    BAD_ARGUMENT("more than 4 terms", kerf_mask(ctx, out, kerf_not(kerf_and(c, kerf_and(two, two)))));
    BAD_ARGUMENT("too complex: it mixes", kerf_mask(ctx, out, kerf_or(two, c)));
    BAD_ARGUMENT("too complex: it mixes", kerf_mask(ctx, out, kerf_and(c, kerf_not(two))));
    BAD_ARGUMENT("no terms", kerf_mask(ctx, out, kerf_or(c, (kerf_condition){0})));
    BAD_ARGUMENT("relation 6", kerf_mask(ctx, out, kerf_if(x, (kerf_relation)6, kerf_int(0))));
    BAD_ARGUMENT("band: axis -2 is out of range for rank 1", kerf_mask(ctx, out, kerf_if_tril(0)));
    BAD_ARGUMENT("past", kerf_mask(ctx, out, kerf_if_causal(kerf_float(1))));
    BAD_ARGUMENT("lengths is NULL", kerf_mask(ctx, out, kerf_if_within(0, NULL)));
    BAD_ARGUMENT("tolerance",
                 kerf_mask(ctx, out, kerf_if_close(x, kerf_int(0), (kerf_tolerance){.relative = -1})));
    BAD_ARGUMENT("tolerance",
                 kerf_mask(ctx, out, kerf_if_close(x, kerf_int(0), (kerf_tolerance){.absolute = NAN})));
}

static void bad_reads(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "f32[2,3] 1..");
    kerf_tensor *bits = given(k, "bit[2,3] 1");
    const kerf_tensor *empty = given(k, "f32[2,0]");
    const kerf_tensor *three = given(k, "i32[3] 0");
    const kerf_value bytes = kerf_of(given(k, "u8[2] 0"));
    const kerf_value zero = kerf_int(0);
    kerf_tensor pending = kerf_new(KERF_F32);
    BAD_ARGUMENT("can skip, so out must exist", kerf_dynamic_slice(ctx, &pending, x, 1, zero, 3, KERF_SKIP));
    BAD_ARGUMENT("boundary 9", kerf_dynamic_slice(ctx, x, x, 1, zero, 3, (kerf_boundary)9));
    BAD_ARGUMENT("start is 0.5", kerf_dynamic_slice(ctx, x, x, 1, kerf_float(0.5), 3, KERF_EDGE));
    BAD_ARGUMENT("start is 18446744073709551615",
                 kerf_dynamic_slice(ctx, x, x, 1, kerf_uint(UINT64_MAX), 3, KERF_EDGE));
    BAD_SHAPE("negative extent", kerf_dynamic_slice(ctx, x, x, 1, zero, -1, KERF_EDGE));
    BAD_SHAPE("is empty", kerf_dynamic_slice(ctx, x, empty, 1, zero, 3, KERF_REFLECT));
    BAD_SHAPE("start of shape [3", kerf_dynamic_slice(ctx, x, x, 1, kerf_of(three), 3, KERF_EDGE));
    BAD_DTYPE("start is u8", kerf_dynamic_slice(ctx, x, x, 1, bytes, 3, KERF_EDGE));
    BAD_DTYPE("x is bit", kerf_dynamic_slice(ctx, bits, bits, 1, zero, 3, KERF_EDGE));
    const kerf_window along_itself = {.axis = 1, .size = 3, .start = kerf_of(three)};
    BAD_SHAPE("extent 1 along the window's axis 1",
              kerf_window_read(ctx, x, x, &along_itself, 1, kerf_none()));
    BAD_ARGUMENT("fill is none",
                 kerf_pad(ctx, x, x, LIST_OF(kerf_padding, {0, 1, -1}), KERF_CONSTANT, kerf_none()));
    BAD_SHAPE("paddings of -2 and -2",
              kerf_pad(ctx, x, x, LIST_OF(kerf_padding, {1, -2, -2}), KERF_EDGE, zero));
    BAD_SHAPE("overflows",
              kerf_pad(ctx, x, x, LIST_OF(kerf_padding, {1, INT64_MAX, INT64_MAX}), KERF_EDGE, zero));
    BAD_SHAPE("lengths has shape [3], not [2]", kerf_reverse_sequence(ctx, x, x, three, 0, 1));
    BAD_ARGUMENT("time_axis: axis 1 is repeated", kerf_reverse_sequence(ctx, x, x, three, 1, 1));
}

static void bad_writes(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "f32[2,3] 1..");
    kerf_tensor *y = given(k, "f32[2,3] 7..");
    const kerf_tensor *half = given(k, "f16[2,3] 0");
    const kerf_tensor *pair = given(k, "f32[2] 0");
    BAD_ARGUMENT("only skip or wrap",
                 kerf_window_write(ctx, x, LIST_OF(kerf_window, {.boundary = KERF_EDGE}), y));
    BAD_ARGUMENT("tail is 1",
                 kerf_window_write(ctx, x, LIST_OF(kerf_window, {.tail = KERF_TAIL_CONSTANT}), y));
    const kerf_tensor *endless = expanded(k, given(k, "f32[] 0"), SHAPE(KERF_MAX_SIZE / 3, 1));
    BAD_SHAPE("the size of the window",
              kerf_window_write(ctx, x, LIST_OF(kerf_window, {.boundary = KERF_WRAP}), endless));
    BAD_SHAPE("values of shape [2]", kerf_window_write(ctx, x, NULL, 0, pair));
    BAD_DTYPE("values is f16 (item 1 of the list)",
              kerf_copy_many(ctx, LIST_OF(kerf_transfer, {.x = x, .values = y}, {.x = y, .values = half})));
    BAD_ARGUMENT(
        "items 0 and 1 may overlap",
        kerf_dynamic_update(ctx, LIST_OF(kerf_update, {.x = x, .values = y}, {.x = x, .values = y})));
    BAD_SHAPE("the part of shape [2]", kerf_concat(ctx, x, (const kerf_tensor *[]){y, pair}, 2, 0));
    BAD_ARGUMENT("the count of parts is 0", kerf_concat(ctx, x, NULL, 0, 0));
}

static void bad_counts(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "i64[3] 1..");
    kerf_tensor *total = given(k, "i64[] 0");
    kerf_tensor *narrow = given(k, "i32[] 0");
    kerf_tensor *inside = strided(k, x, 0, NULL, NULL);
    const kerf_condition c = kerf_if_mask(x);
    BAD_DTYPE("out is i32, not i64", kerf_count(ctx, narrow, c, NULL, KERF_ALL_AXES));
    BAD_DTYPE("out is i64, not bool", kerf_any(ctx, total, c, NULL, KERF_ALL_AXES));
    BAD_DTYPE("total is i32", kerf_mask_select(ctx, x, narrow, x, c, 3));
    BAD_ARGUMENT("axis 1 is out of range", kerf_count(ctx, total, c, AXES(1)));
    BAD_ARGUMENT("capacity is -1", kerf_mask_select(ctx, x, total, x, c, -1));
    BAD_ARGUMENT("total overlaps out", kerf_mask_select(ctx, x, inside, x, c, 3));
    BAD_SHAPE("the result has shape [3, 1]", kerf_nonzero(ctx, x, total, c, 3));
    BAD_SHAPE("capacity", kerf_nonzero(ctx, x, total, c, INT64_MAX));
}

static void explaining_follows_the_latest_operation(checker *k)
{
    kerf_tensor *x = given(k, "f32[2] 1 2");
    kerf_explanation explanation;
    CHECK_OK(k, kerf_flip(k->ctx, x, x, AXES(0)));
    CHECK_HOLDS(k, x, "f32[2] 2 1");
    if (CHECK_OK(k, kerf_explain(k->ctx, &explanation)))
        CHECK(k, strstr(explanation.text, "kerf_flip: in place, kernel ") == explanation.text);
    BAD_ARGUMENT("axis 1", kerf_flip(k->ctx, x, x, AXES(1)));
    BAD_ARGUMENT("its latest one failed", kerf_explain(k->ctx, &explanation));
}

static const example refusals[] = {
    EXAMPLE(null_pointers),
    EXAMPLE(impossible_tensors),
    EXAMPLE(no_memory),
    EXAMPLE(shapes_that_do_not_fit),
    EXAMPLE(mixed_dtypes),
    EXAMPLE(scalars_that_do_not_fit),
    EXAMPLE(bad_axes_and_ranges),
    EXAMPLE(bad_destinations),
    EXAMPLE(bad_conditions),
    EXAMPLE(bad_reads),
    EXAMPLE(bad_writes),
    EXAMPLE(bad_counts),
    EXAMPLE(explaining_follows_the_latest_operation),
    {.name = NULL},
};

TEST_EXAMPLES(refusals)
