/* Kernels that do nothing, with parameters of many sizes. */
#ifndef KERF_BENCH_EMPTY_H
#define KERF_BENCH_EMPTY_H

enum { PARAMETER_STEP = 64, MOST_PARAMETER_BYTES = 5120 };

/* The kernel whose one parameter has this size, rounded up to a multiple of PARAMETER_STEP. */
#ifdef __cplusplus
extern "C"
#endif
    void *
    empty_kernel(int bytes);

#endif
