/* Worked examples of kerf/view.h, and of moving views to and from the host. */
#include <string.h>

#include "support/backends.h"

static void views_borrow(checker *k)
{
    kerf_tensor *x = given(k, "i32[2,3] 0..");
    kerf_tensor view;
    CHECK_OK(k, kerf_view_narrow(&view, x, -1, -2, 2));
    CHECK(k, view.data == (int32_t *)x->data + 1 && view.owner == x->owner && !(view.flags & KERF_OWNING));
    CHECK_HOLDS(k, &view, "i32[2,2] 1 2 4 5");
    CHECK_OK(k, kerf_view_flip(x, x, AXES(0)));
    CHECK(k, (x->flags & KERF_OWNING) && x->strides[0] == -3);
}

static void views_compose(checker *k)
{
    const kerf_tensor *x = given(k, "u8[2,2,3] 0..");
    CHECK_HOLDS(k, permuted(k, x, AXES(-1, 0, 1)), "u8[3,2,2] 0 3 6 9 1 4 7 10 2 5 8 11");
    const kerf_tensor *corner =
        sliced(k, flipped(k, x, AXES(0)), RANGES({0, 1, 1}, {1, 2, 1}, kerf_every(-2)));
    CHECK_HOLDS(k, expanded(k, corner, SHAPE(1, 1, 2, 2)), "u8[1,1,2,2] 11 9 11 9");
    CHECK_HOLDS(k, sliced(k, given(k, "bit[12] 1 0 0"), RANGES({10, 4, -1})), "bit[6] 0 1 0 0 1 0");
}

static void reshaping_never_copies(checker *k)
{
    const kerf_tensor *x = given(k, "i16[2,8] 0..");
    kerf_tensor view;
    CHECK_OK(k, kerf_view_reshape(&view, x, SHAPE(4, -1, 1)));
    CHECK_HOLDS(k, &view, "i16[4,4,1] 0..");
    CHECK_OK(k, kerf_view_reshape(&view, sliced(k, x, RANGES(WHOLE_AXIS, kerf_every(2))), SHAPE(8)));
    CHECK_HOLDS(k, &view, "i16[8] 0 2 4 6 8 10 12 14");
    const kerf_tensor *left = sliced(k, x, RANGES(WHOLE_AXIS, {3, INT64_MIN, -1}));
    CHECK_OK(k, kerf_view_reshape(&view, left, SHAPE(2, 2, 2)));
    CHECK_HOLDS(k, &view, "i16[2,2,2] 3 2 1 0 11 10 9 8");
    CHECK_REFUSED(k, KERF_ERROR_SHAPE, "needs a copy", kerf_view_reshape(&view, left, SHAPE(8)));
    CHECK_OK(k, kerf_view_reshape(&view, given(k, "i16[0,3]"), SHAPE(5, 0)));
    CHECK_HOLDS(k, &view, "i16[5,0]");
    CHECK_OK(k, kerf_view_reshape(&view, &view, SHAPE(0, KERF_MAX_SIZE)));
    CHECK_GIVES(k, "i16[0,1152921504606846976]", kerf_flip(k->ctx, k->out, &view, AXES(1)));
}

static void transfers_follow_the_strides(checker *k)
{
    const kerf_tensor *x = given(k, "i32[2,3] 0");
    kerf_tensor *columns = permuted(k, sliced(k, x, RANGES(WHOLE_AXIS, kerf_every(-2))), AXES(1, 0));
    CHECK_OK(k, kerf_upload(k->ctx, columns, (int32_t[]){1, 2, 3, 4}));
    CHECK_HOLDS(k, x, "i32[2,3] 3 0 1 4 0 2");

    const kerf_tensor *bits = given(k, "bit[8] 1");
    kerf_tensor *middle = sliced(k, bits, RANGES({2, 5, 1}));
    unsigned char host = 0xf2;
    CHECK_OK(k, kerf_upload(k->ctx, middle, &host));
    CHECK_HOLDS(k, bits, "bit[8] 1 1 0 1 0 1 1 1");
    host = 0xa5;
    CHECK_OK(k, kerf_download(k->ctx, &host, middle));
    CHECK(k, host == 0xa2);
}

static void dtypes_have_names_and_sizes(checker *k)
{
    CHECK(k, strcmp(kerf_dtype_name(KERF_BF16), "bf16") == 0 && strcmp(kerf_dtype_name(0), "no dtype") == 0);
    CHECK(k, kerf_dtype_bits(KERF_BIT) == 1 && kerf_dtype_bits(KERF_C128) == 128);
    CHECK(k, kerf_dtype_bits(KERF_BIT + 1) == 0 && kerf_element_count(NULL) == 0);
    CHECK(k, kerf_element_count(given(k, "u8[2,3]")) == 6 && kerf_element_count(given(k, "u8[]")) == 1);
}

static const example view_examples[] = {
    EXAMPLE(views_borrow),
    EXAMPLE(views_compose),
    EXAMPLE(reshaping_never_copies),
    EXAMPLE(transfers_follow_the_strides),
    EXAMPLE(dtypes_have_names_and_sizes),
    {.name = NULL},
};

TEST_EXAMPLES(view_examples)
