/* The steps that every operation takes: begin, check the inputs, settle the destination, run, finish. */
#ifndef KERF_API_CALL_H
#define KERF_API_CALL_H

#include "core/backend.h"
#include "core/error.h"
#include "core/geometry.h"
#include "core/operands.h"

/* Enters a public function that takes a context. An operation does so with kf_begin. */
kerf_status kf_enter_with(const kerf_context *ctx, const char *function);
kerf_status kf_begin(kerf_context *ctx, const char *function);

/* Brackets the work of a checked operation, with its NVTX range and its report. kf_finish returns status. */
void kf_start(kerf_context *ctx, const kerf_tensor *out, kf_strategy strategy);
kerf_status kf_finish(kerf_context *ctx, kerf_status status);

const char *kf_strategy_name(kf_strategy strategy);
kf_text kf_device_text(int device);

/* A valid tensor on the context's device. */
kerf_status kf_check_input(const kerf_context *ctx, const kerf_tensor *t, const char *name);

/* The same, and fit to be written. */
kerf_status kf_check_output(const kerf_context *ctx, const kerf_tensor *t, const char *name);

/* Their dtypes are equal, or are bool and bits. */
kerf_status kf_check_dtypes(const kerf_tensor *a, const char *a_name, const kerf_tensor *b,
                            const char *b_name);

/* The same, where bits cannot take part. */
kerf_status kf_check_moved(const kerf_tensor *out, const char *out_name, const kerf_tensor *t,
                           const char *name);

kerf_status kf_check_mask_dtype(const kerf_tensor *t, const char *name);
kerf_status kf_check_index_dtype(const kerf_tensor *t, const char *name);

/* One that a condition may be written into. */
kerf_status kf_check_mask_output(const kerf_tensor *out);

kerf_status kf_check_scalar(kerf_value scalar, kerf_dtype dtype, const char *name);
kerf_status kf_check_stored_scalar(kerf_value scalar, kerf_dtype dtype, const char *name);

kerf_status kf_check_broadcasts_to(const kerf_tensor *t, const char *name, const kf_shape *shape,
                                   const char *shape_name);

/* The tensors that a call reads, and the shape that they broadcast to. */
typedef struct kf_inputs {
    int count;
    const kerf_tensor *tensors[KF_MAX_INPUTS];
    const char *names[KF_MAX_INPUTS];
    kf_shape shape;
} kf_inputs;

static inline void kf_inputs_init(kf_inputs *inputs)
{
    inputs->count = 0;
    inputs->shape.rank = 0;
}

kerf_status kf_add_input(const kerf_context *ctx, kf_inputs *inputs, const kerf_tensor *t, const char *name);

/* Checks a condition, and adds its tensors. Its bands wait for the rank of the result. */
kerf_status kf_add_condition(const kerf_context *ctx, kf_inputs *inputs, const kerf_condition *c);
kerf_status kf_check_bands(const kerf_condition *c, int rank);

void kf_note_inputs(const kerf_context *ctx, const kf_inputs *inputs);

#endif
