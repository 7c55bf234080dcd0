#ifndef KERF_BENCH_CHECK_H
#define KERF_BENCH_CHECK_H

#include "job/job.h"

/* Runs a call whose tensors hold their first data, and compares stretches of the memory around its result
   with the model: both ends, and others spread over it. */
bool check_call(const job *j, const call *c);

#endif
