/* A call on CUDA, beside an empty kernel with parameters of the same size. */
#ifndef KERF_BENCH_LAUNCH_H
#define KERF_BENCH_LAUNCH_H

#include <cuda_runtime_api.h>

#include "machine.h"

/* The machine's context must use this stream: the default one cannot be captured. */
#define LAUNCH_STREAM cudaStreamPerThread

/* The seconds that a call takes when the driver's launch is replaced by nothing. */
bool time_without_launch(const machine *m, const contender *c, double *seconds);

/* Finds the bare launch for the kernel that time_without_launch last held back. */
bool match_launch(contender *bare, size_t *parameter_bytes);

/* Shows what each of the sizes of kerf's parameters costs. */
bool print_bare_launches(const machine *m);

/* The seconds that one call takes in a graph of many. */
bool time_in_graph(const machine *m, const contender *c, double *seconds);

#endif
