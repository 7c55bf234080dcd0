#include "calls/launch.h"

#include <stdio.h>

#include "calls/empty.h"
#include "cuda/driver.h"
#include "cuda/executor.h"
#include "fault.h"

enum { GRAPH_CALLS = 200, BLOCK_THREADS = 128 };

/* Destroy the graph even if this fails. */
static bool capture(cudaGraph_t *graph, const contender *c)
{
    if (!cuda_succeeds(cudaStreamBeginCapture(LAUNCH_STREAM, cudaStreamCaptureModeGlobal)))
        return false;
    bool ok = true;
    for (int i = 0; ok && i < GRAPH_CALLS; i++)
        ok = c->call(c->state);
    const cudaError_t ended = cudaStreamEndCapture(LAUNCH_STREAM, graph);
    return ok && cuda_succeeds(ended);
}

static bool launch_graph(void *graph)
{
    return cuda_succeeds(cudaGraphLaunch(graph, LAUNCH_STREAM));
}

bool time_in_graph(const machine *m, const contender *c, double *seconds)
{
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    const bool ok = capture(&graph, c) && cuda_succeeds(cudaGraphInstantiate(&runnable, graph, 0)) &&
                    machine_time(m, launch_graph, runnable, seconds);
    *seconds /= GRAPH_CALLS;
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
    return ok;
}

static bool launch_bare(void *kernel)
{
    static char parameter[MOST_PARAMETER_BYTES];
    const dim3 grid = {1, 1, 1}, block = {BLOCK_THREADS, 1, 1};
    return cuda_succeeds(cudaLaunchKernel(kernel, grid, block, (void *[]){parameter}, 0, LAUNCH_STREAM));
}

static CUfunction dropped;

static CUresult drop_launch(const CUlaunchConfig *config, CUfunction kernel, void **parameters, void **extra)
{
    (void)config;
    (void)parameters;
    (void)extra;
    dropped = kernel;
    return CUDA_SUCCESS;
}

bool time_without_launch(const machine *m, const contender *c, double *seconds)
{
    const PFN_cuLaunchKernelEx_v11060 real = kf_driver.cuLaunchKernelEx;
    kf_driver.cuLaunchKernelEx = drop_launch;
    const bool ok = machine_time(m, c->call, c->state, seconds);
    kf_driver.cuLaunchKernelEx = real;
    return ok;
}

static contender bare_launch(size_t bytes)
{
    return (contender){launch_bare, empty_kernel((int)bytes), 0};
}

bool match_launch(contender *bare, size_t *parameter_bytes)
{
    for (int k = 0; k < KF_KERNEL_COUNT; k++) {
        cudaKernel_t kernel = NULL;
        if (!cuda_succeeds(cudaGetKernel(&kernel, kf_cuda_kernels[k]->function)))
            return false;
        *parameter_bytes = kf_cuda_kernels[k]->block_bytes;
        *bare = bare_launch(*parameter_bytes);
        if ((CUfunction)kernel == dropped)
            return *parameter_bytes <= MOST_PARAMETER_BYTES || fault("kerf's parameters fit no empty kernel");
    }
    return fault("the call launched none of kerf's kernels");
}

bool print_bare_launches(const machine *m)
{
    static const size_t sizes[] = {PARAMETER_STEP, KF_SMALL_BLOCK, KF_MEDIUM_BLOCK, KF_LARGE_BLOCK};
    printf("\nA bare launch takes, in a stream and in a graph:\n\n");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        contender bare = bare_launch(sizes[i]);
        double in_graph = 0;
        if (!machine_race(m, &bare, 1) || !time_in_graph(m, &bare, &in_graph))
            return false;
        printf("- %.0f and %.0f ns with %zu bytes of parameters\n", bare.seconds * 1e9, in_graph * 1e9,
               sizes[i]);
    }
    return true;
}
