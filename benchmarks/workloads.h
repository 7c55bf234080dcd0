/* The named workloads of workloads.txt, and the sweep's random ones. */
#ifndef KERF_BENCH_WORKLOADS_H
#define KERF_BENCH_WORKLOADS_H

#include "job/notation.h"

typedef enum scale { SCALE_FULL, SCALE_SIXTEENTH, SCALE_CACHE } scale;

typedef struct workload {
    char name[48];
    char groups[48]; /* separated by spaces */
    char program[MAX_PROGRAM];
} workload;

int named_workload_count(void);
workload named_workload(int index, scale s);

/* Reads "name groups: program", and picks the numbers of one scale. */
workload workload_from_line(const char *line, scale s);

/* filter is a list of groups and parts of names, separated by commas. Everything is in the group "all". */
bool workload_matches(const workload *w, const char *filter);

/* Writes a random program that moves at least 200 MB at full scale. */
void draw_program(char program[MAX_PROGRAM], const machine *m, uint64_t seed, int index, scale s);

#endif
