/* One workload's figures, and the two forms in which they are written. */
#ifndef KERF_BENCH_MEASURE_H
#define KERF_BENCH_MEASURE_H

#include <stdio.h>

#include "workloads.h"

enum { NAMED_EFFORT = 1 << 19, SWEEP_EFFORT = 1 << 17 };

typedef struct measurement {
    workload workload;
    char fault[512]; /* empty if the rest is valid */
    double seconds, limit_seconds, bytes;
    kerf_explanation plan;
} measurement;

/* Checks the workload's result, times it, and finds its limit from about effort elements of each tensor. */
measurement measure(machine *m, const workload *w, int64_t effort);

/* Infinite for a failure. */
double over_limit(const measurement *r);

void write_heading(FILE *file, const machine *m);
/* in_full adds the plan, and the option that runs the workload again. */
void write_row(FILE *file, const measurement *r, bool in_full);
void write_summary(FILE *file, const measurement *results, int count);
void write_json(FILE *file, const machine *m, const measurement *r);

#endif
