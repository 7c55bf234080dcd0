/* The bytes that a job must move, in whole sectors. Reads that the condition discards are left out and, in
   place, so are the sectors that it keeps. A partly written sector is also read. */
#ifndef KERF_BENCH_TRAFFIC_H
#define KERF_BENCH_TRAFFIC_H

#include "job/job.h"

typedef struct traffic {
    double moved;     /* read plus written */
    double footprint; /* with a sector that is both counted once */
} traffic;

/* Dense tensors are counted exactly. For each of the others, about effort elements are looked at. */
traffic traffic_of(const job *j, int64_t effort);

#endif
