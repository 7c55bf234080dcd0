/* Times calls so small that their cost is checking, planning and launching. */
#include <stdio.h>
#include <stdlib.h>

#include "calls/empty.h"
#include "calls/small.h"
#include "engine/executor.h"
#include "fault.h"

enum { MOST_SIZES = 64 };

static const char usage[] =
    "Usage: kerf-calls [BYTES]...\n"
    "Times small calls: their checking and planning, on the CPU, and on CUDA beside empty\n"
    "kernels whose parameters take BYTES, from 1 to 4096 (64 512 1024 2048 4096).\n";

static kerf_status drop_plan(kerf_context *ctx, const kf_select_plan *plan)
{
    (void)ctx;
    (void)plan;
    return KERF_OK;
}

static bool time_planning(const machine *m, bool (*call)(void *), void *state, double *seconds)
{
    const kf_backend *real = m->ctx->backend;
    kf_backend idle = *real;
    idle.executor = &(const kf_executor){.select = drop_plan};
    m->ctx->backend = &idle;
    const bool ok = machine_time(m, call, state, seconds);
    m->ctx->backend = real;
    return ok;
}

static bool print_host(void)
{
    machine m;
    const bool ok = machine_open(&m, KERF_CPU, 0, 1) &&
                    print_small_calls(&m, "Checking and planning alone", time_planning) &&
                    print_small_calls(&m, kerf_context_describe(m.ctx), machine_time);
    machine_close(&m);
    return ok;
}

static bool print_device(const int *sizes, int count)
{
    machine m;
    bool ok = true;
    if (!machine_open(&m, KERF_CUDA, 0, 1))
        printf("\nCUDA was skipped: %s\n", fault_text());
#ifdef BENCH_HAS_CUDA
    else
        ok = print_launches(&m, sizes, count);
#else
    (void)sizes;
    (void)count;
#endif
    machine_close(&m);
    return ok;
}

int main(int argc, char **argv)
{
    int sizes[MOST_SIZES] = {64, 512, 1024, 2048, MOST_PARAMETER_BYTES};
    for (int i = 1; i < argc; i++) {
        char *end = NULL;
        const long bytes = strtol(argv[i], &end, 10);
        if (*end || bytes < 1 || bytes > MOST_PARAMETER_BYTES || i > MOST_SIZES) {
            (void)fputs(usage, stderr);
            return 2;
        }
        sizes[i - 1] = (int)bytes;
    }
    if (print_host() && print_device(sizes, argc > 1 ? argc - 1 : 5))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "kerf-calls: %s\n", fault_text());
    return EXIT_FAILURE;
}
