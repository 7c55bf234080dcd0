/* A function of the benchmark that fails returns false, and leaves the reason here. */
#ifndef KERF_BENCH_FAULT_H
#define KERF_BENCH_FAULT_H

#include <kerf/kerf.h>

/* Always returns false. */
bool fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether a call to kerf succeeded. */
bool succeeds(kerf_status status);

#ifdef BENCH_HAS_CUDA
#include <cuda_runtime_api.h>

static inline bool cuda_succeeds(cudaError_t error)
{
    return error == cudaSuccess || fault("CUDA: %s", cudaGetErrorString(error));
}
#endif

const char *fault_text(void);

#endif
