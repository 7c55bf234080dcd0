/* The workloads' notation, a small part of Python's that docs/benchmarks.md describes:

       x = f16[64, 2048]; m = random(bool[64, 1], 0.25); fill(x[:, ::-1], m, -inf) */
#ifndef KERF_BENCH_NOTATION_H
#define KERF_BENCH_NOTATION_H

#include "job/job.h"

enum { MAX_PROGRAM = 1024 };

/* Allocates the program's tensors and describes its call, in a zeroed job. */
bool parse_program(job *j, const char *program);

/* Each is also a letter in the functions' signatures. */
typedef enum item_kind {
    ITEM_NUMBER = 'r',
    ITEM_TENSOR = 't',
    ITEM_CONDITION = 'c',
    ITEM_BOUNDARY = 'b',
    ITEM_INDEX = 'i',
    ITEM_CALL = '!' /* the job's call */
} item_kind;

/* The value of an expression. */
typedef struct item {
    item_kind kind;
    double number; /* also a boundary, or an index's axis */
    kerf_tensor *tensor;
    kerf_condition condition;
} item;

/* Applies a named function to the first count items, and leaves its result in the first. */
bool apply_function(job *j, const char *name, item *items, int count);

/* Turns a tensor, a number or a condition into the call that writes it out. */
bool item_to_call(job *j, item *it);

/* Turns a tensor into the condition that it is non-zero. */
bool item_to_condition(item *it);

kerf_value value_of(const item *it);

#endif
