/* Public functions in the form in which others use them as steps, without naming themselves in errors. */
#ifndef KERF_API_STEPS_H
#define KERF_API_STEPS_H

#include <kerf/kerf.h>

/* memory gives the data, bit offset, dtype and flags. A message calls the tensor by name. */
kerf_status kf_wrap(const kerf_context *ctx, kerf_tensor *t, const kerf_tensor *memory, int rank,
                    const int64_t *shape, const int64_t *strides, const char *name);
kerf_status kf_alloc(kerf_context *ctx, kerf_tensor *t, kerf_dtype dtype, int rank, const int64_t *shape);
kerf_status kf_copy(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x);
kerf_status kf_window_read(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                           const kerf_window *windows, int count, kerf_value fill);
kerf_status kf_copy_many(kerf_context *ctx, const kerf_transfer *transfers, int count);

#endif
