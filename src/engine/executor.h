/* The two fast back ends share the engines in this folder, which settle overlap, take scratch memory and make
   plans. An executor only runs the plans, and notes in the context's report how it did. */
#ifndef KERF_ENGINE_EXECUTOR_H
#define KERF_ENGINE_EXECUTOR_H

#include "core/backend.h"
#include "plan/count.h"
#include "plan/select.h"
#include "plan/window.h"

typedef struct kf_executor {
    kerf_status (*select)(kerf_context *ctx, const kf_select_plan *plan);
    /* Swaps the elements of two operands that have one width, of whole bytes, and are apart. */
    kerf_status (*exchange)(kerf_context *ctx, const kf_layout *layout);
    /* May be NULL. Copies the output's own mirror image into it, if it can do so better than by exchanges. */
    kerf_status (*mirror)(kerf_context *ctx, const kf_select_request *request, bool *done);
    /* Runs requests whose destinations are apart from each other and from every input. It calls
       kf_plan_window on one at a time, so that a long list needs no memory. */
    kerf_status (*window)(kerf_context *ctx, const kf_window_request *requests, int count);
    kerf_status (*tally)(kerf_context *ctx, const kf_tally_plan *plan);
    kerf_status (*direct_tally)(kerf_context *ctx, const kf_direct_tally_plan *plan); /* may be NULL */
    /* The bytes of scratch memory that a compaction takes. */
    size_t (*compact_scratch)(const kf_compact_plan *plan);
    kerf_status (*compact)(kerf_context *ctx, const kf_compact_plan *plan);
    bool transposes_bits; /* nearly as fast as it copies them */
} kf_executor;

extern const kf_engines kf_planned_engines;

#endif
