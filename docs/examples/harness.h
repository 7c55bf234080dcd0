/* What decode.c, augment.c and sequences.c share: data, a clock, and a check against the reference. */
#ifndef KERF_EXAMPLE_HARNESS_H
#define KERF_EXAMPLE_HARNESS_H

#include <kerf/kerf.h>

/* A rank and its extents, as two arguments. */
#define SHAPE(...) (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), ((int64_t[]){__VA_ARGS__})

/* One run of a program, on one back end. */
typedef struct example {
    kerf_context *ctx;
    kerf_backend backend;
    bool full; /* the size that is timed, and not the one that is checked */
} example;

/* Runs the program at its small size, and compares all its tensors with the reference's; or, with --full,
   times it. Returns the exit status. */
int example_main(int argc, char **argv, void (*program)(example *e));

/* Exits on a failure. */
void check(kerf_status status);

/* The example owns these tensors. Random ones hold numbers from low to high, which for a 16-bit float are bit
   patterns. */
kerf_tensor *example_zeros(example *e, const char *name, kerf_dtype dtype, int rank, const int64_t *shape);
kerf_tensor *example_upload(example *e, const char *name, kerf_dtype dtype, int rank, const int64_t *shape,
                            const void *host);
kerf_tensor *example_random(example *e, const char *name, kerf_dtype dtype, int rank, const int64_t *shape,
                            int64_t low, int64_t high);

/* Calls step(job, i) for each i below count. At full size it does so six times, and prints the time of one
   step: the median of the last five rounds. */
void example_repeat(example *e, int count, void (*step)(void *job, int index), void *job);

#endif
