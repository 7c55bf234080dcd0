/* A call on CUDA, beside an empty kernel with parameters of the same size. */
#ifndef KERF_BENCH_LAUNCH_H
#define KERF_BENCH_LAUNCH_H

#include <cuda_runtime_api.h>

#include "machine.h"

/* The machine's context must use this stream: the default one cannot be captured. */
#define LAUNCH_STREAM cudaStreamPerThread

/* Finds the bare launch for a call that launches one kernel. */
bool match_launch(contender *bare, const contender *c, size_t *parameter_bytes);

/* The seconds that one call takes in a graph of many. */
bool time_in_graph(const machine *m, const contender *c, double *seconds);

#endif
