/* The CPU's band kernel at indices past 2^30, which only a tensor of gigabytes would bring it to. */
#include <stdlib.h>

#include "core/backend.h"
#include "cpu/kernels.h"
#include "support/backends.h"
#include "support/levels.h"

enum { LINES = 3, LENGTH = 40 };

__extension__ typedef __int128 exact;

static bool reaches(const kf_edge *e, const int64_t *values, int line, int k)
{
    const int64_t index = e->index + k * e->slope + line * e->drift;
    return index >= (exact)e->constant + values[line];
}

static void expect_edge(const kf_kernels *kernels, int64_t index, int64_t constant, const int64_t *values)
{
    const kf_edge edge = {index, 1, -1, constant, (const char *)values, sizeof *values, sizeof *values};
    const kf_band_lines lines = {edge, {.constant = INT64_MAX}, LENGTH, 1, LINES, KF_WORD_BITS, 0};
    uint64_t words[LINES + 1] = {0};
    kernels->draw_band(words, &lines);
    for (int line = 0; line < LINES; line++)
        for (int k = 0; k < LENGTH; k++)
            cr_assert_eq(words[line] >> k & 1, reaches(&edge, values, line, k),
                         "%s: index %lld, constant %lld, value %lld, element %d", kernels->name,
                         (long long)index, (long long)constant, (long long)values[line], k);
}

Test(cpu, a_bands_limit_is_exact_at_far_indices)
{
    static const int64_t indices[] = {0, 1 << 30, (1 << 30) + 1, INT64_C(1) << 40, KERF_MAX_SIZE};
    static const int64_t constants[] = {INT64_MIN, INT64_MIN + (1 << 20), -1,
                                        0,         INT64_MAX - (1 << 20), INT64_MAX};
    for (int level = 0; level < COUNT_OF(cpu_levels); level++) {
        cr_assert_eq(setenv("KERF_CPU_LEVEL", cpu_levels[level], 1), 0);
        kerf_context *ctx = open_context(KERF_CPU);
        for (int i = 0; i < 2 * COUNT_OF(indices); i++) {
            const int64_t index = i % 2 ? -indices[i / 2] : indices[i / 2];
            const int64_t values[LINES] = {INT64_MIN, index + LENGTH / 2, INT64_MAX};
            for (int c = 0; c < COUNT_OF(constants); c++)
                expect_edge(ctx->state, index, constants[c], values);
        }
        kerf_context_destroy(ctx);
    }
}
