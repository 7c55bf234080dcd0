#include "calls/launch.h"

#include "calls/empty.h"
#include "cuda/driver.h"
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

bool match_launch(contender *bare, size_t *parameter_bytes)
{
    PFN_cuFuncGetParamInfo_v12040 describe = NULL;
    size_t offset = 0;
    if (!cuda_succeeds(cudaGetDriverEntryPointByVersion("cuFuncGetParamInfo", (void **)&describe, 12040,
                                                        cudaEnableDefault, NULL)))
        return false;
    if (!describe || describe(dropped, 0, &offset, parameter_bytes) != CUDA_SUCCESS ||
        *parameter_bytes > MOST_PARAMETER_BYTES)
        return fault("no empty kernel has parameters as large as kerf's");
    *bare = (contender){launch_bare, empty_kernel((int)*parameter_bytes), 0};
    return true;
}
