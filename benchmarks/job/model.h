/* What a job's tensors held before the call and what its result should hold, one element at a time. */
#ifndef KERF_BENCH_MODEL_H
#define KERF_BENCH_MODEL_H

#include "job/job.h"

/* An index into a result. Tensors of lower rank or with unit axes broadcast to it. */
typedef struct point {
    int rank;
    int64_t at[KERF_MAX_RANK];
} point;

/* The element's place in its source, in elements. */
int64_t offset_at(const kerf_tensor *view, const point *p);

/* An absent value is 0. */
double value_at(kerf_value v, const point *p);
bool condition_at(const kerf_condition *c, const point *p);

/* The number that the call should write at p. */
double result_at(const job *j, const call *c, const point *p);

/* The elements that a call adds up for each of its results. */
int64_t result_cost(const job *j, const call *c);

/* For b > 0. */
static inline int64_t modulo(int64_t a, int64_t b)
{
    return (a % b + b) % b;
}

#endif
