/* Worked examples: calls on small tensors, with literal expected values (literal.h), on any back end. */
#ifndef KERF_CONFORM_CHECKER_H
#define KERF_CONFORM_CHECKER_H

#include <stdio.h>

#include <kerf/kerf.h>

#include "conform/random.h"

/* A list and its length, as two arguments. */
#define LIST_OF(type, ...) (const type[]){__VA_ARGS__}, COUNT_OF(((const type[]){__VA_ARGS__}))
#define AXES(...) LIST_OF(int, __VA_ARGS__)
#define RANGES(...) LIST_OF(kerf_range, __VA_ARGS__)
#define SHAPE(...)                                                \
    COUNT_OF(((const int64_t[]){__VA_ARGS__})), (const int64_t[]) \
    {                                                             \
        __VA_ARGS__                                               \
    }

#define WHOLE_AXIS      \
    {                   \
        0, INT64_MAX, 1 \
    }

enum { MAX_CHECKER_TENSORS = 512 };

typedef struct checker {
    kerf_context *ctx;
    kerf_tensor *out; /* the destination inside CHECK_GIVES */
    FILE *complaints;
    int checks, failures;
    const char *example;
    int tensor_count;
    kerf_tensor tensors[MAX_CHECKER_TENSORS];
    uint64_t digest; /* of the owned tensors, before a call that is to be refused */
} checker;

typedef struct example {
    const char *name;
    void (*run)(checker *k);
} example;

#define EXAMPLE(function)   \
    {                       \
#function, function \
    }

typedef struct example_result {
    int checks, failures;
} example_result;

/* Runs a list that ends with a zeroed entry, and writes a line to complaints for each failed check. */
example_result run_examples(kerf_context *ctx, const example *examples, FILE *complaints);

/* The inputs that broke other libraries, but for those that need gigabytes, threads or CUDA's own API. */
extern const example edge_cases[];

/* The tensors below last until the example ends. One that cannot be made is a failure, and is zeroed. */

kerf_tensor *spare(checker *k); /* zeroed, for a call to fill in */
kerf_tensor *given(checker *k, const char *text);
kerf_tensor *sliced(checker *k, const kerf_tensor *x, const kerf_range *ranges, int count);
kerf_tensor *flipped(checker *k, const kerf_tensor *x, const int *axes, int count);
kerf_tensor *permuted(checker *k, const kerf_tensor *x, const int *axes, int count);
kerf_tensor *expanded(checker *k, const kerf_tensor *x, int rank, const int64_t *shape);
kerf_tensor *strided(checker *k, const kerf_tensor *x, int rank, const int64_t *shape,
                     const int64_t *strides);

typedef struct site {
    const char *file;
    int line;
} site;

#define HERE ((site){__FILE__, __LINE__})

/* Each of these returns whether it passed. */
#define CHECK(k, condition) check_that(k, HERE, condition, #condition)
#define CHECK_OK(k, call) check_ok(k, HERE, call)

/* t has the dtype, shape and bits of the text. */
#define CHECK_HOLDS(k, t, text) check_holds(k, HERE, t, text)

/* The call fails with this status and these words in its message, and no tensor from given changes. Make the
   call's tensors beforehand. */
#define CHECK_REFUSED(k, status, words, call) (note_contents(k), check_refused(k, HERE, call, status, words))

/* Makes a call that writes k->out twice, into a poisoned tensor and into kerf_new, and checks both. */
#define CHECK_GIVES(k, text, call)                         \
    for (int pass = 0; prepare_out(k, text, pass); pass++) \
    (void)(CHECK_OK(k, call) && CHECK_HOLDS(k, (k)->out, text))

bool check_that(checker *k, site where, bool holds, const char *text);
bool check_ok(checker *k, site where, kerf_status status);
bool check_holds(checker *k, site where, const kerf_tensor *t, const char *text);
bool check_refused(checker *k, site where, kerf_status status, kerf_status expected, const char *words);
void note_contents(checker *k);
bool prepare_out(checker *k, const char *text, int pass);

#endif
