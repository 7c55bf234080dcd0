/* Turns the caller's out, which may be kerf_new or kerf_reuse, into a tensor to write. out itself changes
   only when the operation has succeeded. */
#ifndef KERF_API_DESTINATION_H
#define KERF_API_DESTINATION_H

#include "api/call.h"

typedef struct kf_destination {
    kerf_tensor *given;
    const kerf_tensor *tensor; /* what the operation writes */
    kf_strategy strategy;
    kf_span span; /* of the memory that out brings, if it may be written */
    kerf_tensor made;
} kf_destination;

static inline bool kf_is_pending(const kerf_tensor *out)
{
    return out->flags & KERF_PENDING;
}

/* Checks what does not depend on the result's shape. After it, out's dtype can be used. */
kerf_status kf_check_destination(const kerf_context *ctx, const kerf_tensor *out, const char *name);

/* Checks the shape, and takes the best strategy that out allows. */
kerf_status kf_destination_init(const kerf_context *ctx, kf_destination *d, kerf_tensor *out,
                                const kf_shape *shape, const char *name);

/* Adapts the strategy to an input. Only an elementwise one, which is read where the result is written, can be
   used in place. */
void kf_destination_avoid(kf_destination *d, const kerf_tensor *input, bool elementwise);

/* Allocates, if that is the strategy. On success, kf_destination_close must follow. */
kerf_status kf_destination_open(kerf_context *ctx, kf_destination *d);

/* Hands the result to the caller, or frees it. Returns status. */
kerf_status kf_destination_close(kf_destination *d, kerf_status status);

#endif
