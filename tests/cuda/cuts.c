/* A fill in place does its cut sectors first only if it keeps the device busy many times over. That takes
   more elements than random cases have. */
#include <stdlib.h>

#include "cuda/fixture.h"

enum { HEADS = 64, ROWS = 300, COLUMNS = 1056, DIAGONAL = 333, FILL = 200 };

static unsigned char byte_at(size_t offset)
{
    return (unsigned char)(offset % 199);
}

/* Counts the bytes that are wrong after the elements above the diagonal were filled. */
static size_t count_faults(const unsigned char *bytes, size_t width)
{
    size_t faults = 0;
    for (size_t i = 0; i < (size_t)HEADS * ROWS * COLUMNS * width; i++) {
        const bool above = i / width % COLUMNS > i / width / COLUMNS % ROWS + DIAGONAL;
        faults += bytes[i] != (above ? (i % width ? 0 : FILL) : byte_at(i));
    }
    return faults;
}

/* With no mask, the condition is a band. */
static void expect_triangle(kerf_context *ctx, kerf_dtype dtype, const kerf_tensor *mask, const char *kernel)
{
    const size_t width = (size_t)kerf_dtype_bits(dtype) / 8, size = (size_t)HEADS * ROWS * COLUMNS * width;
    unsigned char *bytes = malloc(size);
    cr_assert_not_null(bytes);
    for (size_t i = 0; i < size; i++)
        bytes[i] = byte_at(i);
    kerf_tensor x;
    kerf_explanation plan;
    ASSERT_OK(kerf_from_host(ctx, &x, bytes, dtype, SHAPE(HEADS, ROWS, COLUMNS)));
    ASSERT_OK(mask ? kerf_mask_fill(ctx, &x, &x, mask, kerf_int(FILL))
                   : kerf_tril(ctx, &x, &x, DIAGONAL, kerf_int(FILL)));
    ASSERT_OK(kerf_explain(ctx, &plan));
    cr_expect_str_eq(plan.kernel, kernel);
    ASSERT_OK(kerf_download(ctx, bytes, &x));
    cr_expect_eq(count_faults(bytes, width), 0, "with elements of %zu bytes", width);
    kerf_release(&x);
    free(bytes);
}

Test(cuda, cut_sectors_are_filled_once_and_keep_their_other_elements)
{
    kerf_context *ctx = open_context(KERF_CUDA);
    kerf_tensor mask = device_tensor(ctx, KERF_BOOL, SHAPE(ROWS, COLUMNS));
    ASSERT_OK(kerf_where(ctx, &mask, kerf_if_tril(DIAGONAL), kerf_int(0), kerf_int(1)));
    static const kerf_dtype dtypes[] = {KERF_U8, KERF_U16, KERF_U32, KERF_U64};
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++)
        expect_triangle(ctx, dtypes[i], &mask, "mask fill rows, cuts first");
    expect_triangle(ctx, KERF_U16, NULL, "band fill rows, cuts first");
    kerf_context_destroy(ctx);
}
