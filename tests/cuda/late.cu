#include "cuda/late.h"

#include <cuda_runtime.h>

/* Few enough that all blocks are resident at once, with room left for a dependent kernel. */
enum { BLOCKS = 8, THREADS = 256 };

static __global__ void idle_then_copy(char *to, const char *from, size_t bytes, long long cycles)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    for (const long long start = clock64(); clock64() - start < cycles;)
        __nanosleep(500);
    __threadfence();
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < bytes; i += BLOCKS * THREADS)
        to[i] = from[i];
}

cudaError_t copy_late(void *to, const void *from, size_t bytes, long long cycles, cudaStream_t stream)
{
    void *arguments[] = {&to, &from, &bytes, &cycles};
    return cudaLaunchKernel(idle_then_copy, BLOCKS, THREADS, arguments, 0, stream);
}
