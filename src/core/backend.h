/* What a back end provides, and the context that it works in. */
#ifndef KERF_CORE_BACKEND_H
#define KERF_CORE_BACKEND_H

#include "core/request.h"

/* Each takes all the scratch memory that it needs before it writes anything. */
typedef struct kf_engines {
    kerf_status (*select)(kerf_context *ctx, const kf_select_request *request);
    /* The destinations are apart from each other. Each may overlap any request's inputs. */
    kerf_status (*window)(kerf_context *ctx, const kf_window_request *requests, int count);
    kerf_status (*reduce)(kerf_context *ctx, const kf_reduce_request *request);
    kerf_status (*compact)(kerf_context *ctx, const kf_compact_request *request);
} kf_engines;

/* A device with memory and a queue of its own. */
typedef struct kf_device {
    /* Sets the context's device, state, allocator and description. */
    kerf_status (*open)(kerf_context *ctx, int ordinal);
    void (*close)(kerf_context *ctx);
    kerf_status (*check_reach)(const kerf_context *ctx, const void *first, const void *last);
    /* Queues a copy in either direction. */
    kerf_status (*copy)(kerf_context *ctx, void *to, const void *from, size_t bytes);
    kerf_status (*synchronize)(kerf_context *ctx);
    kerf_status (*preload)(kerf_context *ctx);
    /* After an allocation has failed on this thread: the error, if it was not for want of memory. May be
     * NULL. */
    kerf_status (*allocation_error)(void);
} kf_device;

typedef struct kf_backend {
    const kf_engines *engines;
    const struct kf_executor *executor; /* runs the plans of src/engine; NULL for the reference */
    const kf_device *device;            /* NULL on the host */
    /* On the host: sets the context's state and description. */
    kerf_status (*open_host)(kerf_context *ctx);
} kf_backend;

extern const kf_backend kf_reference_backend, kf_cpu_backend, kf_cuda_backend;

/* What kerf_explain shows. Each layer fills in what it chose. */
typedef struct kf_report {
    bool succeeded;
    const char *operation;
    const char *kernel;
    kf_strategy strategy;
    int element_bytes, vector_bytes, index_bits;
    int64_t blocks, threads;
    kf_shape merged; /* innermost axis first */
} kf_report;

struct kerf_context {
    const kf_backend *backend;
    const void *state; /* the back end's own */
    int device;        /* a CUDA ordinal, or KERF_HOST */
    void *stream;
    int threads; /* 0 is the default */
    kerf_parallel_for parallel_for;
    void *parallel_state;
    struct kf_allocator *allocator;
    kf_report report;
    void *trace_domain; /* NULL unless a profiler is attached */
    char description[160];
};

#endif
