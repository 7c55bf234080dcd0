/* References, allocators, and the strategy that each destination leads to. */
#include <string.h>

#include "support/backends.h"
#include "support/ledger.h"

#define CHECK_STRATEGY(k, name, call) (void)(CHECK_OK(k, call) && CHECK(k, ran_as(k, name)))

static bool ran_as(const checker *k, const char *strategy)
{
    kerf_explanation explanation;
    return kerf_explain(k->ctx, &explanation) == KERF_OK && strcmp(explanation.strategy, strategy) == 0;
}

static kerf_tensor *reusing(checker *k, kerf_tensor *x, kerf_dtype dtype)
{
    kerf_tensor *out = spare(k);
    *out = kerf_reuse(x, dtype);
    return out;
}

static void overlap_decides_the_strategy(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "i32[2,4] 0..");
    kerf_tensor *left = sliced(k, x, RANGES(WHOLE_AXIS, {0, 2, 1}));
    kerf_tensor *middle = sliced(k, x, RANGES(WHOLE_AXIS, {1, 3, 1}));
    kerf_tensor *right = sliced(k, x, RANGES(WHOLE_AXIS, {2, 4, 1}));
    kerf_tensor *even = sliced(k, x, RANGES(WHOLE_AXIS, {0, 4, 2}));
    kerf_tensor *odd = sliced(k, x, RANGES(WHOLE_AXIS, {1, 4, 2}));
    CHECK_STRATEGY(k, "read-only", kerf_copy(ctx, left, right));
    CHECK_STRATEGY(k, "read-only", kerf_copy(ctx, even, odd));
    CHECK_HOLDS(k, x, "i32[2,4] 3 3 3 3 7 7 7 7");
    CHECK_STRATEGY(k, "in place", kerf_tril(ctx, x, x, 0, kerf_int(0)));
    CHECK_STRATEGY(k, "staged", kerf_copy(ctx, middle, left));
    CHECK_STRATEGY(k, "in place", kerf_flip(ctx, x, x, AXES(1)));
    CHECK_HOLDS(k, x, "i32[2,4] 0 0 3 3 0 7 7 7");
    /* Overlap is judged after slicing. */
    CHECK_STRATEGY(k, "read-only", kerf_slice(ctx, left, x, RANGES(WHOLE_AXIS, {2, 4, 1})));
}

static void a_sole_owner_is_reused(checker *k)
{
    kerf_tensor *x = given(k, "f32[2,2] -1 2 -3 4");
    const void *data = x->data;
    kerf_tensor *out = reusing(k, x, KERF_F32);
    CHECK(k, !(x->flags & KERF_OWNING));
    CHECK_STRATEGY(k, "reused",
                   kerf_where(k->ctx, out, kerf_if(x, KERF_LT, kerf_int(0)), kerf_int(0), kerf_of(x)));
    CHECK_HOLDS(k, out, "f32[2,2] 0 2 0 4");

    kerf_tensor *mask = reusing(k, out, KERF_U32);
    CHECK_STRATEGY(k, "reused", kerf_compare(k->ctx, mask, out, KERF_GT, kerf_int(2)));
    CHECK_HOLDS(k, mask, "u32[2,2] 0 0 0 1");
    CHECK(k, mask->data == data && mask->flags == KERF_OWNING);
}

static void a_shared_buffer_is_left_alone(checker *k)
{
    kerf_tensor *x = given(k, "i16[2,2] 1..");
    kerf_tensor *second = spare(k);
    CHECK_OK(k, kerf_retain(second, flipped(k, x, AXES(0))));
    kerf_tensor *out = reusing(k, x, KERF_I16);
    CHECK_STRATEGY(k, "new", kerf_tril(k->ctx, out, x, 0, kerf_int(0)));
    CHECK_HOLDS(k, out, "i16[2,2] 1 0 3 4");
    CHECK_HOLDS(k, second, "i16[2,2] 3 4 1 2");

    /* x's reference is gone, so the other is the only one. */
    CHECK_OK(k, kerf_view_flip(second, second, AXES(0)));
    CHECK_STRATEGY(k, "reused", kerf_triu(k->ctx, reusing(k, second, KERF_I16), second, 0, kerf_int(0)));
}

static void an_unfit_buffer_is_not_reused(checker *k)
{
    kerf_context *ctx = k->ctx;
    kerf_tensor *x = given(k, "i16[2,2] 1..");
    CHECK_STRATEGY(k, "new", kerf_compare(ctx, reusing(k, x, KERF_BOOL), x, KERF_EQ, kerf_int(1)));
    x = given(k, "i16[2] 1..");
    CHECK_STRATEGY(k, "new",
                   kerf_mask_fill(ctx, reusing(k, x, KERF_I16), x, given(k, "bool[2,2] 1"), kerf_int(0)));
    x = given(k, "i16[2,2] 1..");
    CHECK_OK(k, kerf_view_permute(x, x, AXES(1, 0)));
    CHECK_STRATEGY(k, "new", kerf_copy(ctx, reusing(k, x, KERF_I16), x));
    x = sliced(k, given(k, "i16[2] 1.."), NULL, 0);
    CHECK_STRATEGY(k, "new", kerf_copy(ctx, reusing(k, x, KERF_I16), x));

    x = given(k, "i16[3] 1..");
    kerf_tensor *out = reusing(k, x, KERF_I16);
    CHECK_STRATEGY(k, "new", kerf_flip(ctx, out, x, AXES(0)));
    CHECK_HOLDS(k, out, "i16[3] 3 2 1");
}

static void a_failed_call_leaves_the_reference_in_out(checker *k)
{
    kerf_tensor *x = given(k, "u8[2,2] 1..");
    kerf_tensor *out = reusing(k, x, KERF_U8);
    CHECK_REFUSED(k, KERF_ERROR_SCALAR, "300", kerf_tril(k->ctx, out, x, 0, kerf_int(300)));
    CHECK_STRATEGY(k, "reused", kerf_tril(k->ctx, out, x, 0, kerf_int(30)));
    CHECK_HOLDS(k, out, "u8[2,2] 1 30 3 4");
    /* One that is never used again is released like any tensor. */
    CHECK(k, reusing(k, given(k, "u8[2] 1"), KERF_U8)->flags & KERF_OWNING);
}

static void only_owners_release(checker *k)
{
    kerf_tensor *x = given(k, "f64[3] 1..");
    kerf_tensor *view = sliced(k, x, RANGES({1, 3, 1}));
    kerf_release(view);
    kerf_release(NULL);
    CHECK_OK(k, kerf_retain(view, view));
    CHECK_OK(k, kerf_retain(view, view));
    kerf_release(x);
    CHECK(k, x->data == NULL && x->owner == NULL && x->dtype == 0 && x->flags == 0);
    kerf_release(x);
    CHECK_HOLDS(k, view, "f64[2] 2 3");
}

static const example ownership[] = {
    EXAMPLE(overlap_decides_the_strategy),
    EXAMPLE(a_sole_owner_is_reused),
    EXAMPLE(a_shared_buffer_is_left_alone),
    EXAMPLE(an_unfit_buffer_is_not_reused),
    EXAMPLE(a_failed_call_leaves_the_reference_in_out),
    EXAMPLE(only_owners_release),
    {.name = NULL},
};

TEST_EXAMPLES(ownership)

static void outlive_the_context(kerf_backend backend)
{
    static ledger first;
    static ledger second;
    kerf_context *ctx = open_context(backend);
    kerf_tensor tensors[3];
    ASSERT_OK(kerf_from_host(ctx, &tensors[0], "ab", KERF_U8, SHAPE(2)));
    ledger_install(&first, ctx, backend);
    ASSERT_OK(kerf_from_host(ctx, &tensors[1], "cd", KERF_U8, SHAPE(2)));
    ledger_install(&second, ctx, backend);
    ASSERT_OK(kerf_from_host(ctx, &tensors[2], "ef", KERF_U8, SHAPE(2)));
    kerf_context_destroy(ctx);
    cr_assert(first.live == 1 && second.live == 1 && !first.destroyed && !second.destroyed);

    ctx = open_context(backend);
    char text[7] = "";
    for (size_t i = 0; i < 3; i++) {
        ASSERT_OK(kerf_download(ctx, &text[2 * i], &tensors[i]));
        kerf_release(&tensors[i]);
    }
    cr_assert_str_eq(text, "abcdef");
    cr_assert(first.live == 0 && second.live == 0 && first.destroyed == 1 && second.destroyed == 1);
    kerf_context_destroy(ctx);
}

TEST_ON_FAST_BACKENDS(a_buffer_keeps_its_allocator_alive, outlive_the_context)
