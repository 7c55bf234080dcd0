/* Runs tests on each back end. A test's suite is the back end's name, so that a filter can pick the GPU's. */
#ifndef KERF_TESTS_BACKENDS_H
#define KERF_TESTS_BACKENDS_H

#include <criterion/criterion.h>

#include "conform/campaign.h"
#include "conform/checker.h"

#define ASSERT_OK(call) cr_assert((call) == KERF_OK, "%s: %s", #call, kerf_last_error())

/* Where CUDA is unavailable this skips the test, or fails it if KERF_REQUIRE_CUDA is 1. */
kerf_context *open_context(kerf_backend backend);

/* Fails the test if any check of the examples fails, or if they leak memory. */
void expect_examples(kerf_backend backend, const example *examples);

/* Fails the test if any random case differs from the reference, or if the cases lack variety. */
void expect_no_mismatch(campaign plan);

/* Defines three tests that call run(backend). Each is a process and pays for a CUDA context, so it should
   hold many cases. */
#define TEST_ON_EVERY_BACKEND(name, run) \
    Test(reference, name)                \
    {                                    \
        run(KERF_REFERENCE);             \
    }                                    \
    TEST_ON_FAST_BACKENDS(name, run)

#define TEST_ON_FAST_BACKENDS(name, run) \
    Test(cpu, name)                      \
    {                                    \
        run(KERF_CPU);                   \
    }                                    \
    Test(cuda, name)                     \
    {                                    \
        run(KERF_CUDA);                  \
    }

#define TEST_EXAMPLES(examples)                      \
    static void run_##examples(kerf_backend backend) \
    {                                                \
        expect_examples(backend, examples);          \
    }                                                \
    TEST_ON_EVERY_BACKEND(examples, run_##examples)

#endif
