/* A context says where operations run: the back end, the device, the stream, the threads, the allocator. */
#ifndef KERF_CONTEXT_H
#define KERF_CONTEXT_H

#include <kerf/base.h>

/* One thread at a time may use a context. */
typedef struct kerf_context kerf_context;

/* All three give the same bits. */
typedef enum kerf_backend {
    KERF_REFERENCE = 0, /* scalar and slow: the definition of every result */
    KERF_CPU = 1,
    KERF_CUDA = 2
} kerf_backend;

/* device is a CUDA device's ordinal, and 0 for the other back ends. On failure *ctx is NULL: KERF_CUDA never
   falls back to the CPU. */
KERF_API KERF_MUST_USE kerf_status kerf_context_create(kerf_context **ctx, kerf_backend backend, int device);

/* Ignores NULL. Tensors that the context allocated stay valid. */
KERF_API void kerf_context_destroy(kerf_context *ctx);

/* The device or instruction set in use, in one line. The text lives as long as the context. */
KERF_API const char *kerf_context_describe(const kerf_context *ctx);

/* Queues later work on a cudaStream_t. A new context uses NULL, the legacy default stream, which is also the
   only stream that the other back ends accept. */
KERF_API KERF_MUST_USE kerf_status kerf_context_set_stream(kerf_context *ctx, void *cuda_stream);

/* The most threads that a CPU operation may use. A new context has 0, which means OpenMP's default. */
KERF_API KERF_MUST_USE kerf_status kerf_context_set_threads(kerf_context *ctx, int count);

/* A parallel-for calls task(work, i) once for each i in [0, count), in any order and on any threads, and
   returns when all have finished. */
typedef void (*kerf_task)(void *work, int index);
typedef void (*kerf_parallel_for)(void *state, int count, kerf_task task, void *work);

/* Runs CPU work through the caller's threads, and never through OpenMP. NULL restores OpenMP. */
KERF_API KERF_MUST_USE kerf_status kerf_context_set_parallel_for(kerf_context *ctx, kerf_parallel_for run,
                                                                 void *state);

/* The source of results and scratch memory. On CUDA both calls are in the order of the given stream. */
typedef struct kerf_allocator {
    /* Returns at least 16-byte aligned memory on the context's device, or NULL. bytes is never 0. */
    void *(*allocate)(void *state, size_t bytes, void *stream);
    /* Runs on whichever thread drops the last reference. */
    void (*deallocate)(void *state, void *data, size_t bytes, void *stream);
    /* May be NULL. Called once, when no context and no buffer uses the allocator any more. */
    void (*destroy)(void *state);
    void *state;
} kerf_allocator;
KERF_ASSERT_SIZE(kerf_allocator, 32);

/* Copies *allocator. Existing buffers keep the allocator that made them. On failure destroy is not called. */
KERF_API KERF_MUST_USE kerf_status kerf_context_set_allocator(kerf_context *ctx,
                                                              const kerf_allocator *allocator);

/* Waits for the work on the context's stream. */
KERF_API KERF_MUST_USE kerf_status kerf_synchronize(kerf_context *ctx);

/* Loads every kernel now. CUDA otherwise loads each at its first use, which can wait for running kernels. */
KERF_API KERF_MUST_USE kerf_status kerf_preload(kerf_context *ctx);

/* How an operation ran. The three names are static strings. */
typedef struct kerf_explanation {
    const char *operation; /* such as "kerf_flip" */
    const char *strategy;  /* "read-only", "in place", "staged", "new" or "reused" */
    const char *kernel;    /* the traversal; "none" if there was nothing to do */
    int32_t rank;          /* the axes that were left after merging */
    int32_t element_bytes; /* after widening; 0 for bits */
    int32_t vector_bytes;
    int32_t index_bits;
    int64_t blocks;  /* CUDA: blocks in the grid. CPU: pieces of work */
    int64_t threads; /* CUDA: threads in a block. CPU: threads used */
    char text[256];  /* all of the above and the merged shape, in one line */
} kerf_explanation;
KERF_ASSERT_SIZE(kerf_explanation, 312);

/* Shows what the planner chose for the context's latest operation. An error if that one failed, or if there
   has been none. */
KERF_API KERF_MUST_USE kerf_status kerf_explain(const kerf_context *ctx, kerf_explanation *explanation);

#endif
