/* NVTX ranges, one for each operation. With no profiler attached they cost one test of a pointer. */
#ifndef KERF_CORE_TRACE_H
#define KERF_CORE_TRACE_H

#include "core/backend.h"

/* NULL if no profiler is attached, or in a build without NVTX. */
void *kf_trace_domain(void);

/* For a context that has a domain. */
void kf_trace_push(const kerf_context *ctx, const char *text);
void kf_trace_pop(const kerf_context *ctx);

#endif
