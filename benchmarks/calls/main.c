/* Times calls so small that their cost is checking, planning and launching. Prints Markdown. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "calls/small.h"
#include "core/backend.h"
#include "fault.h"
#include "machine.h"
#ifdef BENCH_HAS_CUDA
#include "calls/launch.h"
#endif

static const char *const names[SMALL_CALLS] = {"mask_fill", "compare", "slice", "flip", "threshold"};
static const int shapes[][2] = {{1, 1}, {4, 4}, {8, 1024}, {100, 1000}};

static kerf_status drop_request(kerf_context *ctx, const kf_select_request *request)
{
    (void)ctx;
    (void)request;
    return KERF_OK;
}

/* The CPU makes no plan for its smallest calls, so only the checks can be timed apart. */
static bool time_checks(const machine *m, const contender *c, double *seconds)
{
    const kf_backend *real = m->ctx->backend;
    kf_backend idle = *real;
    idle.engines = &(const kf_engines){.select = drop_request};
    m->ctx->backend = &idle;
    const bool ok = machine_time(m, c->call, c->state, seconds);
    m->ctx->backend = real;
    return ok;
}

enum { FROM_C, FROM_CPP, BARE };

static void print_host_cells(double planning, const contender *race)
{
    printf(" %.0f | %.0f | %.0f |", planning * 1e9, race[FROM_C].seconds * 1e9, race[FROM_CPP].seconds * 1e9);
}

static bool print_cells(const machine *m, contender race[MAX_CONTENDERS])
{
    double planning = 0;
#ifdef BENCH_HAS_CUDA
    if (m->backend == KERF_CUDA) {
        size_t bytes = 0;
        double in_graph = 0, bare_in_graph = 0;
        if (!time_without_launch(m, &race[FROM_C], &planning) || !match_launch(&race[BARE], &bytes) ||
            !machine_race(m, race, 3) || !time_in_graph(m, &race[FROM_C], &in_graph) ||
            !time_in_graph(m, &race[BARE], &bare_in_graph))
            return false;
        print_host_cells(planning, race);
        printf(" %zu | %.0f | %.2f | %.0f | %.0f |", bytes, race[BARE].seconds * 1e9,
               race[FROM_C].seconds / race[BARE].seconds, in_graph * 1e9, bare_in_graph * 1e9);
        return true;
    }
#endif
    if (!time_checks(m, &race[FROM_C], &planning) || !machine_race(m, race, 2))
        return false;
    print_host_cells(planning, race);
    return true;
}

static bool allocate(kerf_context *ctx, kerf_tensor *t, kerf_dtype dtype, int64_t rows, int64_t columns)
{
    return succeeds(kerf_alloc(ctx, t, dtype, 2, (const int64_t[]){rows, columns})) &&
           succeeds(kerf_fill(ctx, t, kerf_int(0)));
}

/* Every other element of the mask is true, and of x above the threshold, so that nothing can be skipped. */
static bool print_shape(const machine *m, int64_t rows, int64_t columns)
{
    operands o = {.ctx = m->ctx};
    const kerf_range alternate[] = {kerf_every(1), kerf_every(2)};
    bool ok = allocate(o.ctx, &o.x, KERF_F32, rows, columns) &&
              allocate(o.ctx, &o.out, KERF_F32, rows, columns) &&
              allocate(o.ctx, &o.wide, KERF_F32, rows, columns + 2) &&
              allocate(o.ctx, &o.flags, KERF_BOOL, rows, columns) &&
              allocate(o.ctx, &o.mask, KERF_BOOL, rows, columns) &&
              succeeds(kerf_slice_assign(o.ctx, &o.mask, alternate, 2, kerf_int(1))) &&
              succeeds(kerf_slice_assign(o.ctx, &o.x, alternate, 2, kerf_int(1)));
    void *cpp = ok ? cpp_open(&o, m->backend, m->ctx->stream) : NULL;
    ok = cpp;
    for (int call = 0; ok && call < SMALL_CALLS; call++) {
        printf("| %s | %d x %d |", names[call], (int)rows, (int)columns);
        ok = print_cells(m, (contender[MAX_CONTENDERS]){{c_calls[call], &o, 0}, {cpp_calls[call], cpp, 0}});
        putchar('\n');
    }
    cpp_close(cpp);
    kerf_release(&o.x);
    kerf_release(&o.wide);
    kerf_release(&o.mask);
    kerf_release(&o.out);
    kerf_release(&o.flags);
    return ok;
}

static bool print_table(machine *m)
{
    const bool cuda = m->backend == KERF_CUDA;
#ifdef BENCH_HAS_CUDA
    if (cuda && !succeeds(kerf_context_set_stream(m->ctx, LAUNCH_STREAM)))
        return false;
#endif
    printf("%s.\n\n| nanoseconds | f32 | %s | from C | from kerf.hpp "
           "|%s\n|---|---|---|---|---|%s\n",
           kerf_context_describe(m->ctx), cuda ? "checking and planning" : "checking",
           cuda ? " parameter bytes | bare launch | C over bare | in a graph | bare in a graph |" : "",
           cuda ? "---|---|---|---|---|" : "");
    m->batch_seconds = 0.005;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (!print_shape(m, shapes[i][0], shapes[i][1]))
            return false;
#ifdef BENCH_HAS_CUDA
    if (cuda)
        return print_bare_launches(m);
#endif
    return true;
}

int main(int argc, char **argv)
{
    const bool cuda = argc == 2 && strcasecmp(argv[1], "cuda") == 0;
    if (!cuda && (argc != 2 || strcasecmp(argv[1], "cpu") != 0)) {
        fputs("Usage: kerf-calls cpu|cuda\nTimes small calls from C and from C++.\n", stderr);
        return 2;
    }
    machine m;
    const bool ok = machine_open(&m, cuda ? KERF_CUDA : KERF_CPU, 0, 1) && print_table(&m);
    machine_close(&m);
    if (!ok)
        fprintf(stderr, "kerf-calls: %s\n", fault_text());
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
