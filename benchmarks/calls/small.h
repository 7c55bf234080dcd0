/* Small calls, through the functions that a user would name. peers/small_calls.cpp makes the same ones
   through libtorch. */
#ifndef KERF_BENCH_SMALL_H
#define KERF_BENCH_SMALL_H

#include <kerf/kerf.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MASK_FILL, COMPARE, SLICE, FLIP, THRESHOLD, SMALL_CALLS };

/* All are f32 or bool matrices of one shape, but wide has two more columns. */
typedef struct operands {
    kerf_context *ctx;
    kerf_tensor x, wide, mask, out, flags;
} operands;

/* Each takes operands. */
extern bool (*const c_calls[SMALL_CALLS])(void *state);

/* Each takes what cpp_open returns, which is NULL on failure. */
extern bool (*const cpp_calls[SMALL_CALLS])(void *state);
void *cpp_open(const operands *o, kerf_backend backend, void *stream);
void cpp_close(void *state);

#ifdef __cplusplus
}
#endif

#endif
