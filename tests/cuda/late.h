/* A caller's own kernel, as unhelpful as CUDA allows. */
#ifndef KERF_TESTS_CUDA_LATE_H
#define KERF_TESTS_CUDA_LATE_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Queues a kernel that lets its programmatic dependents start at once, idles for some clock cycles, and only
   then copies. Returns the error of the launch. */
cudaError_t copy_late(void *to, const void *from, size_t bytes, long long cycles, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
