/* The random cases of kerf conform, with a fixed seed. */
#include <stdlib.h>

#include "support/backends.h"

/* A level that the machine lacks runs as the best one that it has. */
static void expect_level(const char *level, uint64_t seed)
{
    cr_assert_eq(setenv("KERF_CPU_LEVEL", level, 1), 0);
    expect_no_mismatch((campaign){.backend = KERF_CPU, .options.seed = seed, .count = 6000, .jobs = 1});
    expect_no_mismatch((campaign){
        .backend = KERF_CPU, .options = {.seed = seed + 1, .exact = true}, .count = 3000, .jobs = 1});
}

Test(cpu, random_cases_with_16_byte_vectors)
{
    expect_level("baseline", 10);
}

Test(cpu, random_cases_with_32_byte_vectors)
{
    expect_level("avx2", 20);
}

Test(cpu, random_cases_with_64_byte_vectors)
{
    expect_level("avx512", 30);
}

Test(cpu, random_cases_on_32_threads_with_a_context_each)
{
    expect_no_mismatch((campaign){.backend = KERF_CPU, .options.seed = 40, .count = 2000, .jobs = 32});
}

Test(cuda, random_cases)
{
    expect_no_mismatch((campaign){.backend = KERF_CUDA, .options.seed = 50, .count = 20000, .jobs = 8});
}

/* Only large cases reach the GPU's tiles and the CPU's threads. */
static void run_large_cases(kerf_backend backend)
{
    const case_options options = {.seed = 70, .elements = 700000};
    expect_no_mismatch((campaign){
        .backend = backend, .options = options, .count = backend == KERF_CUDA ? 600 : 100, .jobs = 8});
}

TEST_ON_FAST_BACKENDS(large_random_cases, run_large_cases)

/* These take 4 GiB of addresses, but touch little of them. */
static void spread_over_4_gib(kerf_backend backend)
{
    expect_no_mismatch(
        (campaign){.backend = backend, .options = {.seed = 60, .wide = true}, .count = 3000, .jobs = 1});
}

TEST_ON_FAST_BACKENDS(random_cases_with_wide_strides, spread_over_4_gib)
