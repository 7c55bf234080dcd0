/* Worked examples of kerf/window.h. */
#include "support/backends.h"

static void every_boundary(checker *k)
{
    static const char *const answers[] = {[KERF_CONSTANT] = "i16[11] 0 0 0 0 1 2 3 0 0 0 0",
                                          [KERF_EDGE] = "i16[11] 1 1 1 1 1 2 3 3 3 3 3",
                                          [KERF_REFLECT] = "i16[11] 1 2 3 2 1 2 3 2 1 2 3",
                                          [KERF_WRAP] = "i16[11] 3 1 2 3 1 2 3 1 2 3 1"};
    const kerf_tensor *x = given(k, "i16[3] 1..");
    const kerf_value starts[] = {kerf_int(-4), kerf_of(given(k, "i32[] -4"))};
    for (int i = 0; i < COUNT_OF(starts); i++) {
        for (kerf_boundary boundary = KERF_CONSTANT; boundary <= KERF_WRAP; boundary++)
            CHECK_GIVES(k, answers[boundary],
                        kerf_dynamic_slice(k->ctx, k->out, x, 0, starts[i], 11, boundary));
        kerf_tensor *out = given(k, "i16[8] 9");
        CHECK_OK(k, kerf_dynamic_slice(k->ctx, out, x, 0, starts[i], 8, KERF_SKIP));
        CHECK_HOLDS(k, out, "i16[8] 9 9 9 9 1 2 3 9");
    }
}

/* The lowest int64 is 1 modulo 3 and 0 modulo 4. The highest is 1 and 3. */
static void positions_at_the_ends_of_int64(checker *k)
{
    const kerf_tensor *x = given(k, "u8[2,3] 1..");
    const kerf_value ends = kerf_of(given(k, "i64[2] #8000000000000000 #7fffffffffffffff"));
    CHECK_GIVES(k, "u8[2,3] 0", kerf_dynamic_slice(k->ctx, k->out, x, 1, ends, 3, KERF_CONSTANT));
    CHECK_GIVES(k, "u8[2,3] 1 1 1 6 6 6", kerf_dynamic_slice(k->ctx, k->out, x, 1, ends, 3, KERF_EDGE));
    CHECK_GIVES(k, "u8[2,3] 2 3 1 5 6 4", kerf_dynamic_slice(k->ctx, k->out, x, 1, ends, 3, KERF_WRAP));
    CHECK_GIVES(k, "u8[2,3] 1 2 3 5 4 5", kerf_dynamic_slice(k->ctx, k->out, x, 1, ends, 3, KERF_REFLECT));
}

static void lengths_and_tails(checker *k)
{
    const kerf_tensor *x = given(k, "f32[2,5] 0..");
    kerf_window window = {.axis = 1,
                          .boundary = KERF_EDGE,
                          .tail = KERF_TAIL_CONSTANT,
                          .size = 4,
                          .start = kerf_int(1),
                          .length = kerf_of(given(k, "i32[2,1] 2 3")),
                          .reverse = kerf_of(given(k, "bit[2,1] 0 1"))};
    CHECK_GIVES(k, "f32[2,4] 1 2 -1 -1 8 7 6 -1",
                kerf_window_read(k->ctx, k->out, x, &window, 1, kerf_int(-1)));
    window.tail = KERF_TAIL_FORWARD;
    CHECK_GIVES(k, "f32[2,4] 1 2 3 4 8 7 6 9", kerf_window_read(k->ctx, k->out, x, &window, 1, kerf_none()));
    window.tail = KERF_TAIL_SKIP;
    kerf_tensor *out = given(k, "f32[2,4] 50");
    CHECK_OK(k, kerf_window_read(k->ctx, out, x, &window, 1, kerf_none()));
    CHECK_HOLDS(k, out, "f32[2,4] 1 2 50 50 8 7 6 50");
}

static void skipping_wins_over_filling(checker *k)
{
    const kerf_window windows[] = {{.axis = 0, .boundary = KERF_SKIP, .size = 2, .start = kerf_int(-1)},
                                   {.axis = 1, .boundary = KERF_CONSTANT, .size = 3}};
    kerf_tensor *out = given(k, "u8[2,3] 9");
    CHECK_OK(k, kerf_window_read(k->ctx, out, given(k, "u8[1,2] 1 2"), windows, 2, kerf_int(7)));
    CHECK_HOLDS(k, out, "u8[2,3] 9 9 9 1 2 7");
}

static void cache_updates(checker *k)
{
    kerf_tensor *linear = given(k, "bf16[3,4] 0");
    kerf_tensor *ring = given(k, "bf16[3,4] 0");
    const kerf_tensor *values = given(k, "bf16[3,2] 1..");
    const kerf_value starts = kerf_of(given(k, "i64[3] 1 0 3"));
    const kerf_value lengths = kerf_of(given(k, "i32[3] 2 0 2"));
    CHECK_OK(k,
             kerf_dynamic_update(k->ctx, LIST_OF(kerf_update, {linear, values, 1, KERF_SKIP, starts, lengths},
                                                 {ring, values, 1, KERF_WRAP, starts, kerf_none()})));
    CHECK_HOLDS(k, linear, "bf16[3,4] 0 1 2 0 0 0 0 0 0 0 0 5");
    CHECK_HOLDS(k, ring, "bf16[3,4] 0 1 2 0 3 4 0 0 6 0 0 5");
}

static void a_write_that_laps_keeps_its_last(checker *k)
{
    kerf_tensor *x = given(k, "i32[3] 0");
    const kerf_tensor *values = given(k, "i32[7] 1..");
    kerf_window window = {.boundary = KERF_WRAP, .start = kerf_int(1)};
    CHECK_OK(k, kerf_window_write(k->ctx, x, &window, 1, values));
    CHECK_HOLDS(k, x, "i32[3] 6 7 5");
    window.reverse = kerf_int(1);
    CHECK_OK(k, kerf_window_write(k->ctx, x, &window, 1, values));
    CHECK_HOLDS(k, x, "i32[3] 5 7 6");
}

static void crops(checker *k)
{
    const kerf_box box = {1,
                          2,
                          2,
                          2,
                          kerf_of(given(k, "i32[2] 0 2")),
                          kerf_of(given(k, "i32[2] 1 -1")),
                          kerf_of(given(k, "bool[2] 1 0"))};
    CHECK_GIVES(k, "u8[2,2,2] 3 2 6 5 99 16 99 99",
                kerf_crop(k->ctx, k->out, given(k, "u8[2,3,3] 1.."), box, KERF_CONSTANT, kerf_int(99)));

    /* Mirroring keeps the order of a pixel's channels, which here go first. */
    const kerf_box mirrored = {0, 1, 1, 2, .left = kerf_int(1), .mirror = kerf_int(1)};
    kerf_tensor *planes = given(k, "u8[3,1,2]");
    CHECK_OK(k, kerf_crop(k->ctx, permuted(k, planes, AXES(1, 2, 0)), given(k, "u8[1,3,3] 1.."), mirrored,
                          KERF_EDGE, kerf_none()));
    CHECK_HOLDS(k, planes, "u8[3,1,2] 7 4 8 5 9 6");
}

static void reversed_sequences(checker *k)
{
    const kerf_tensor *x = given(k, "f16[3,4] 0..");
    CHECK_GIVES(k, "f16[3,4] 2 1 0 3 4 5 6 7 11 10 9 8",
                kerf_reverse_sequence(k->ctx, k->out, x, given(k, "i64[3] 3 -1 99"), 0, 1));
    CHECK_GIVES(k, "f16[3,4] 8 5 2 3 4 1 6 7 0 9 10 11",
                kerf_reverse_sequence(k->ctx, k->out, x, given(k, "i32[4] 3 2 1 0"), 1, 0));
}

static void pads(checker *k)
{
    kerf_context *ctx = k->ctx;
    const kerf_tensor *x = given(k, "i8[2,3] 1..");
    const kerf_padding both[] = {{0, 1, 0}, {-1, 0, 2}};
    CHECK_GIVES(k, "i8[3,5] -1 -1 -1 -1 -1 1 2 3 -1 -1 4 5 6 -1 -1",
                kerf_pad(ctx, k->out, x, both, 2, KERF_CONSTANT, kerf_int(-1)));
    CHECK_GIVES(k, "i8[3,5] 1 2 3 3 3 1 2 3 3 3 4 5 6 6 6",
                kerf_pad(ctx, k->out, x, both, 2, KERF_EDGE, kerf_none()));
    CHECK_GIVES(k, "i8[3,5] 4 5 6 5 4 1 2 3 2 1 4 5 6 5 4",
                kerf_pad(ctx, k->out, x, both, 2, KERF_REFLECT, kerf_none()));
    CHECK_GIVES(k, "i8[3,5] 4 5 6 4 5 1 2 3 1 2 4 5 6 4 5",
                kerf_pad(ctx, k->out, x, both, 2, KERF_WRAP, kerf_none()));
    const kerf_padding crop_first = {1, -1, 2};
    CHECK_GIVES(k, "i8[2,4] 2 3 2 3 5 6 5 6",
                kerf_pad(ctx, k->out, x, &crop_first, 1, KERF_WRAP, kerf_none()));
    CHECK_GIVES(k, "i8[2,1] 7",
                kerf_pad(ctx, k->out, given(k, "i8[2,0]"), &crop_first, 1, KERF_CONSTANT, kerf_int(7)));
}

static void rolls(checker *k)
{
    kerf_tensor *x = given(k, "u32[2,3] 0..");
    CHECK_GIVES(k, "u32[2,3] 2 0 1 5 3 4", kerf_roll(k->ctx, k->out, x, (int64_t[]){1}, AXES(1)));
    CHECK_GIVES(k, "u32[2,3] 2 0 1 5 3 4", kerf_roll(k->ctx, k->out, x, (int64_t[]){INT64_MIN}, AXES(1)));
    CHECK_OK(k, kerf_roll(k->ctx, x, x, (int64_t[]){-4, 1}, AXES(-1, 0)));
    CHECK_HOLDS(k, x, "u32[2,3] 4 5 3 1 2 0");
}

static void lists_read_before_they_write(checker *k)
{
    kerf_tensor *a = given(k, "i64[3] 1..");
    kerf_tensor *b = given(k, "i64[3] 7..");
    CHECK_OK(k, kerf_copy_many(k->ctx, LIST_OF(kerf_transfer, {.x = a, .values = b}, {.x = b, .values = a})));
    CHECK_HOLDS(k, a, "i64[3] 7..");
    CHECK_HOLDS(k, b, "i64[3] 1..");
    CHECK_OK(k, kerf_copy_many(k->ctx, NULL, 0));
}

static void a_long_list_of_interleaved_columns(checker *k)
{
    enum { COLUMNS = 200 };
    kerf_tensor *matrix = given(k, "i16[2,200]");
    const kerf_tensor *source = given(k, "i16[2,200] 0..");
    kerf_transfer transfers[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        transfers[i] = (kerf_transfer){.x = sliced(k, matrix, RANGES(WHOLE_AXIS, {i, i + 1, 1})),
                                       .values = sliced(k, source, RANGES(WHOLE_AXIS, {i, i + 1, 1}))};
    CHECK_OK(k, kerf_copy_many(k->ctx, transfers, COLUMNS));
    CHECK_HOLDS(k, matrix, "i16[2,200] 0..");
    transfers[150].x = transfers[20].x;
    CHECK_REFUSED(k, KERF_ERROR_ARGUMENT, "items 20 and 150", kerf_copy_many(k->ctx, transfers, COLUMNS));
}

static void concatenation(checker *k)
{
    const kerf_tensor *parts[] = {given(k, "f32[2,1] 1 2"), given(k, "f32[2,0]"), given(k, "f32[2,2] 3..")};
    CHECK_GIVES(k, "f32[2,3] 1 3 4 2 5 6", kerf_concat(k->ctx, k->out, parts, 3, -1));
    CHECK_GIVES(k, "f32[2,1] 1 2", kerf_concat(k->ctx, k->out, parts, 1, 0));
}

static const example window_examples[] = {
    EXAMPLE(every_boundary),
    EXAMPLE(positions_at_the_ends_of_int64),
    EXAMPLE(lengths_and_tails),
    EXAMPLE(skipping_wins_over_filling),
    EXAMPLE(cache_updates),
    EXAMPLE(a_write_that_laps_keeps_its_last),
    EXAMPLE(crops),
    EXAMPLE(reversed_sequences),
    EXAMPLE(pads),
    EXAMPLE(rolls),
    EXAMPLE(lists_read_before_they_write),
    EXAMPLE(a_long_list_of_interleaved_columns),
    EXAMPLE(concatenation),
    {.name = NULL},
};

TEST_EXAMPLES(window_examples)
