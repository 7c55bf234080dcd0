/* Creating and setting up contexts. */
#include <stdlib.h>
#include <string.h>

#include "support/backends.h"

static void expect_no_context(kerf_backend backend, int device, kerf_status status, const char *words)
{
    kerf_context *ctx = (kerf_context *)&ctx;
    cr_expect_eq(kerf_context_create(&ctx, backend, device), status);
    cr_expect(strstr(kerf_last_error(), words), "%s", kerf_last_error());
    cr_expect_null(ctx);
}

Test(cpu, unknown_back_ends_and_devices_are_refused)
{
    expect_no_context((kerf_backend)3, 0, KERF_ERROR_ARGUMENT, "backend 3");
    expect_no_context(KERF_CPU, 1, KERF_ERROR_ARGUMENT, "device is 1");
    cr_expect_eq(kerf_context_create(NULL, KERF_CPU, 0), KERF_ERROR_ARGUMENT);
    kerf_context_destroy(NULL);
}

Test(cpu, cuda_without_a_device_says_why_and_never_falls_back)
{
    cr_assert_eq(setenv("CUDA_VISIBLE_DEVICES", "", 1), 0);
    expect_no_context(KERF_CUDA, 0, KERF_ERROR_UNAVAILABLE, "CUDA is unavailable: ");
}

Test(cpu, the_level_takes_any_letter_case)
{
    cr_assert_eq(setenv("KERF_CPU_LEVEL", "sse9", 1), 0);
    expect_no_context(KERF_CPU, 0, KERF_ERROR_ARGUMENT, "KERF_CPU_LEVEL is \"sse9\"");
    cr_assert_eq(setenv("KERF_CPU_LEVEL", "BaseLine", 1), 0);
    kerf_context *ctx = open_context(KERF_CPU);
    cr_expect_null(strstr(kerf_context_describe(ctx), "avx"), "%s", kerf_context_describe(ctx));
    kerf_context_destroy(ctx);
}

Test(cpu, bad_settings_are_refused)
{
    kerf_context *ctx = open_context(KERF_CPU);
    kerf_explanation explanation;
    cr_expect_eq(kerf_explain(ctx, &explanation), KERF_ERROR_ARGUMENT);
    cr_expect_eq(kerf_context_set_threads(ctx, -1), KERF_ERROR_ARGUMENT);
    cr_expect_eq(kerf_context_set_stream(ctx, ctx), KERF_ERROR_ARGUMENT);
    cr_expect_eq(kerf_context_set_allocator(ctx, &(kerf_allocator){.state = ctx}), KERF_ERROR_ARGUMENT);
    ASSERT_OK(kerf_context_set_stream(ctx, NULL));
    ASSERT_OK(kerf_preload(ctx));
    kerf_context_destroy(ctx);
}
