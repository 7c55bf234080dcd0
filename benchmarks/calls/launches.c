#include <stdio.h>

#include "calls/empty.h"
#include "calls/small.h"
#include "fault.h"

enum { GRAPH_CALLS = 200, BLOCK_THREADS = 128 };

/* The legacy stream cannot be captured. */
static cudaStream_t stream;

static bool launch_graph(void *graph)
{
    return cuda_succeeds(cudaGraphLaunch(graph, stream));
}

static bool time_in_graph(const machine *m, bool (*call)(void *), void *state, double *seconds)
{
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    if (!cuda_succeeds(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)))
        return false;
    bool ok = true;
    for (int i = 0; ok && i < GRAPH_CALLS; i++)
        ok = call(state);
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
    ok = ok && cuda_succeeds(ended) && cuda_succeeds(cudaGraphInstantiate(&runnable, graph, 0)) &&
         machine_time(m, launch_graph, runnable, seconds);
    *seconds /= GRAPH_CALLS;
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
    return ok;
}

typedef struct bare_launch {
    cudaLaunchConfig_t config;
    const void *kernel;
} bare_launch;

static bool launch_bare(void *state)
{
    static char parameter[MOST_PARAMETER_BYTES];
    const bare_launch *l = state;
    return cuda_succeeds(cudaLaunchKernelExC(&l->config, l->kernel, (void *[]){parameter}));
}

static bool print_bare_row(const machine *m, int bytes)
{
    cudaLaunchAttribute dependent = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                     .val.programmaticStreamSerializationAllowed = 1};
    bare_launch l = {
        {.gridDim = {1, 1, 1}, .blockDim = {BLOCK_THREADS, 1, 1}, .stream = stream, .attrs = &dependent},
        empty_kernel(bytes)};
    printf("%-12d", (bytes + PARAMETER_STEP - 1) / PARAMETER_STEP * PARAMETER_STEP);
    for (l.config.numAttrs = 0; l.config.numAttrs <= 1; l.config.numAttrs++) {
        double in_stream = 0, in_graph = 0;
        if (!machine_time(m, launch_bare, &l, &in_stream) || !time_in_graph(m, launch_bare, &l, &in_graph))
            return false;
        printf(" %10.0f %10.0f", in_stream * 1e9, in_graph * 1e9);
    }
    putchar('\n');
    return true;
}

static bool print_tables(const machine *m, const int *sizes, int count)
{
    printf("\n%s\n", kerf_context_describe(m->ctx));
    if (!print_small_calls(m, "In a stream", machine_time) ||
        !print_small_calls(m, "In a graph", time_in_graph))
        return false;
    printf("\nAn empty kernel, in nanoseconds a launch (PDL is programmatic dependent launch)\n");
    printf("%-12s %10s %10s %10s %10s\n", "parameters", "stream", "graph", "stream PDL", "graph PDL");
    for (int i = 0; i < count; i++)
        if (!print_bare_row(m, sizes[i]))
            return false;
    return true;
}

bool print_launches(const machine *m, const int *sizes, int count)
{
    if (!cuda_succeeds(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)))
        return false;
    const bool ok = succeeds(kerf_context_set_stream(m->ctx, stream)) && print_tables(m, sizes, count);
    return succeeds(kerf_context_set_stream(m->ctx, NULL)) && cuda_succeeds(cudaStreamDestroy(stream)) && ok;
}
