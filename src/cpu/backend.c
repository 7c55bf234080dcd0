/* Chooses the instruction set, and gathers the CPU back end's entries. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "core/error.h"
#include "cpu/engines.h"
#include "cpu/kernels.h"
#include "cpu/unplanned.h"
#include "engine/engine.h"

/* A level caps the size of vectors, so each name means something on any processor. */
static kerf_status read_cap(int *vector_bytes)
{
    static const struct {
        const char *name;
        int vector_bytes;
    } levels[] = {{"baseline", 16}, {"neon", 16}, {"avx2", 32}, {"avx512", 64}};

    const char *name = getenv("KERF_CPU_LEVEL");
    *vector_bytes = KF_LINE_BYTES;
    if (!name || !*name)
        return KERF_OK;
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        if (strcasecmp(name, levels[i].name) == 0) {
            *vector_bytes = levels[i].vector_bytes;
            return KERF_OK;
        }
    }
    return FAIL(KERF_ERROR_ARGUMENT, "KERF_CPU_LEVEL is \"%.40s\", not baseline, avx2, avx512 or neon", name);
}

/* The features are those that meson.build compiles each level with. */
static const kf_kernels *best_kernels(int cap)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                          __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                            __builtin_cpu_supports("avx512vpopcntdq");
    if (has_avx512 && kf_avx512_kernels.vector_bytes <= cap)
        return &kf_avx512_kernels;
    if (has_avx2 && kf_avx2_kernels.vector_bytes <= cap)
        return &kf_avx2_kernels;
    return &kf_baseline_kernels;
#else
    (void)cap;
    return &kf_neon_kernels;
#endif
}

static kerf_status open_cpu(kerf_context *ctx)
{
    int cap;
    TRY(read_cap(&cap));
    const kf_kernels *kernels = best_kernels(cap);
    ctx->state = kernels;
    (void)snprintf(ctx->description, sizeof ctx->description, "CPU, %s", kernels->name);
    return KERF_OK;
}

static const kf_executor executor = {
    .select = kf_cpu_select,
    .exchange = kf_cpu_exchange,
    .window = kf_cpu_window,
    .tally = kf_cpu_tally,
    .compact_scratch = kf_cpu_compact_scratch,
    .compact = kf_cpu_compact,
};

static const kf_engines engines = {kf_cpu_select_request, kf_engine_window, kf_engine_reduce,
                                   kf_engine_compact};

const kf_backend kf_cpu_backend = {.engines = &engines, .executor = &executor, .open_host = open_cpu};
