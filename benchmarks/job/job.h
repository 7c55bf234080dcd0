/* A job is a workload made ready to run: its tensors, and the arguments of one call to kerf. */
#ifndef KERF_BENCH_JOB_H
#define KERF_BENCH_JOB_H

#include "job/source.h"

enum { MAX_SOURCES = 20, MAX_OPERANDS = 96, MAX_ARGUMENTS = 16 };

/* Every kerf_tensor that a job points to is the view of one of these. */
typedef struct operand {
    kerf_tensor view;
    source *source;
} operand;

typedef enum call_kind {
    CALL_NONE,
    CALL_COPY,        /* values[0] */
    CALL_WHERE,       /* condition ? values[0] : values[1] */
    CALL_MASK,        /* condition */
    CALL_READ,        /* values[0][windows] */
    CALL_WRITE,       /* out[windows] = values[0] */
    CALL_CONCAT,      /* values, along axis */
    CALL_ANY,         /* condition, along axis */
    CALL_COUNT,       /* likewise */
    CALL_NONZERO,     /* condition */
    CALL_MASK_SELECT, /* values[0][condition] */
} call_kind;

enum { EVERY_AXIS = INT32_MIN };

typedef struct call {
    call_kind kind;
    kerf_tensor *out;
    kerf_condition condition;
    kerf_value values[MAX_ARGUMENTS];
    kerf_window windows[KERF_MAX_RANK]; /* their axes are not negative */
    int value_count, window_count, axis;
    kerf_tensor *total; /* the two compactions only */
} call;

/* A condition that kerf_mask wrote out, and that passed the check. It defines the count operations' results.
 */
typedef struct truths {
    const kerf_tensor *mask; /* gives the shape */
    uint64_t *words;
    int64_t *before; /* for each word, the true elements in those before it */
    int64_t total;
} truths;

typedef struct job {
    const machine *machine;
    call call;
    truths truths;
    source sources[MAX_SOURCES];
    operand operands[MAX_OPERANDS];
    int source_count, operand_count;
} job;

/* Returns NULL on failure. The call has an out, and every tensor holds its first data. */
job *job_open(const machine *m, const char *program);
void job_close(job *j);

bool job_run(const job *j, const call *c);

/* Gives the job a tensor of its own, or a view of one. Both return NULL on failure. */
kerf_tensor *job_allocate(job *j, kerf_dtype dtype, int rank, const int64_t *shape);
kerf_tensor *job_view(job *j, const kerf_tensor *x);

static inline source *source_of(const kerf_tensor *view)
{
    return ((const operand *)view)->source;
}

static inline const kerf_tensor *tensor_in(kerf_value v)
{
    return v.kind == KERF_VALUE_TENSOR ? v.as.tensor : NULL;
}

#endif
