/* Compares, masks, slices and flips a small matrix: on the GPU if there is one, and on the CPU otherwise. */
#include <kerf/kerf.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2, COLUMNS = 4 };

static void check(kerf_status status)
{
    if (status != KERF_OK) {
        (void)fprintf(stderr, "%s\n", kerf_last_error());
        exit(EXIT_FAILURE);
    }
}

static void show(kerf_context *ctx, const char *title, const kerf_tensor *t)
{
    float values[ROWS * COLUMNS];
    check(kerf_download(ctx, values, t));
    printf("%-22s", title);
    for (int64_t i = 0; i < kerf_element_count(t); i++)
        printf("%s%3g", i > 0 && i % t->shape[1] == 0 ? "  |" : "", values[i]);
    printf("\n");
}

int main(void)
{
    kerf_context *ctx = NULL;
    if (kerf_context_create(&ctx, KERF_CUDA, 0) == KERF_OK) {
        printf("Running on the GPU: %s\n", kerf_context_describe(ctx));
    } else {
        printf("No GPU: %s\n", kerf_last_error());
        check(kerf_context_create(&ctx, KERF_CPU, 0));
        printf("Running on the CPU: %s\n", kerf_context_describe(ctx));
    }

    const float values[ROWS][COLUMNS] = {{3, -1, 4, -1}, {-5, 9, 2, -6}};
    kerf_tensor x;
    check(kerf_from_host(ctx, &x, values, KERF_F32, 2, (const int64_t[]){ROWS, COLUMNS}));
    show(ctx, "x", &x);

    kerf_tensor negative = kerf_new(KERF_BOOL), masked = kerf_new(KERF_F32);
    check(kerf_compare(ctx, &negative, &x, KERF_LT, kerf_float(0)));
    check(kerf_mask_fill(ctx, &masked, &x, &negative, kerf_float(0)));
    show(ctx, "masked where x < 0", &masked);

    kerf_tensor sliced = kerf_new(KERF_F32);
    check(kerf_slice(ctx, &sliced, &masked, (const kerf_range[]){kerf_every(1), {1, 4, 1}}, 2));
    show(ctx, "sliced [:, 1:4]", &sliced);

    kerf_tensor flipped = kerf_new(KERF_F32);
    check(kerf_flip(ctx, &flipped, &sliced, (const int[]){1}, 1));
    show(ctx, "flipped along axis 1", &flipped);

    kerf_release(&flipped);
    kerf_release(&sliced);
    kerf_release(&masked);
    kerf_release(&negative);
    kerf_release(&x);
    kerf_context_destroy(ctx);
    return EXIT_SUCCESS;
}
