/* Small calls, through the public functions that a user would name. torch_calls.cpp makes the same ones. */
#ifndef KERF_BENCH_SMALL_H
#define KERF_BENCH_SMALL_H

#include "machine.h"

/* A way to time a call, as machine_time does. */
typedef bool (*call_timer)(const machine *m, bool (*call)(void *state), void *state, double *seconds);

/* Prints the nanoseconds that each call takes on each shape. */
bool print_small_calls(const machine *m, const char *title, call_timer timer);

/* Prints the same for CUDA, in a stream and in a graph, beside empty kernels with parameters of these sizes.
 */
bool print_launches(const machine *m, const int *sizes, int count);

#endif
