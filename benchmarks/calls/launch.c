#include "calls/launch.h"

#include "calls/empty.h"
#include "fault.h"

enum { GRAPH_CALLS = 200, BLOCK_THREADS = 128 };

/* Destroy the graph even if this fails. */
static bool capture(cudaGraph_t *graph, const contender *c, int calls)
{
    if (!cuda_succeeds(cudaStreamBeginCapture(LAUNCH_STREAM, cudaStreamCaptureModeGlobal)))
        return false;
    bool ok = true;
    for (int i = 0; ok && i < calls; i++)
        ok = c->call(c->state);
    const cudaError_t ended = cudaStreamEndCapture(LAUNCH_STREAM, graph);
    return ok && cuda_succeeds(ended);
}

static bool find_parameter_bytes(const contender *c, size_t *bytes)
{
    cudaGraph_t graph = NULL;
    cudaGraphNode_t node = NULL;
    struct cudaKernelNodeParams kernel;
    const bool ok = capture(&graph, c, 1) && cuda_succeeds(cudaGraphGetNodes(graph, &node, &(size_t){1})) &&
                    cuda_succeeds(cudaGraphKernelNodeGetParams(node, &kernel));
    size_t offset = 0, size = 0;
    *bytes = 0;
    for (size_t i = 0; ok && cudaFuncGetParamInfo(kernel.func, i, &offset, &size) == cudaSuccess; i++)
        *bytes = offset + size;
    cudaGraphDestroy(graph);
    return ok && (*bytes > 0 || fault("the kernel's parameters could not be found"));
}

static bool launch_graph(void *graph)
{
    return cuda_succeeds(cudaGraphLaunch(graph, LAUNCH_STREAM));
}

bool time_in_graph(const machine *m, const contender *c, double *seconds)
{
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    const bool ok = capture(&graph, c, GRAPH_CALLS) &&
                    cuda_succeeds(cudaGraphInstantiate(&runnable, graph, 0)) &&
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

bool match_launch(contender *bare, const contender *c, size_t *parameter_bytes)
{
    const bool ok = find_parameter_bytes(c, parameter_bytes);
    *bare = (contender){launch_bare, empty_kernel((int)*parameter_bytes), 0};
    return ok;
}
