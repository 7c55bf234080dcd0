#include "api/call.h"

#include <inttypes.h>
#include <string.h>

#include "core/buffer.h"
#include "core/scalar.h"
#include "core/trace.h"
#include "plan/overlap.h"

kerf_status kf_enter_with(const kerf_context *ctx, const char *function)
{
    kf_enter(function);
    return ctx ? KERF_OK : FAIL(KERF_ERROR_ARGUMENT, "ctx is NULL");
}

kerf_status kf_begin(kerf_context *ctx, const char *function)
{
    TRY(kf_enter_with(ctx, function));
    ctx->report.operation = function;
    ctx->report.succeeded = false;
    return KERF_OK;
}

const char *kf_strategy_name(kf_strategy strategy)
{
    static const char *const names[] = {
        [KF_READ_ONLY] = "read-only", [KF_IN_PLACE] = "in place", [KF_SWAPPED] = "in place",
        [KF_STAGED] = "staged",       [KF_NEW] = "new",           [KF_REUSED] = "reused"};
    return names[strategy];
}

__attribute__((cold, noinline)) static void open_range(const kerf_context *ctx, const kerf_tensor *out)
{
    const kf_text range = kf_format("%s %s %s %s", ctx->report.operation, kerf_dtype_name(out->dtype),
                                    kf_shape_text(out).text, kf_strategy_name(ctx->report.strategy));
    kf_trace_push(ctx, range.text);
}

void kf_start(kerf_context *ctx, const kerf_tensor *out, kf_strategy strategy)
{
    kf_report *report = &ctx->report;
    report->kernel = "none";
    report->strategy = strategy;
    report->element_bytes = kf_width(out->dtype);
    report->vector_bytes = report->index_bits = report->merged.rank = 0;
    report->blocks = report->threads = 0;
    if (ctx->trace_domain)
        open_range(ctx, out);
}

kerf_status kf_finish(kerf_context *ctx, kerf_status status)
{
    if (ctx->trace_domain)
        kf_trace_pop(ctx);
    ctx->report.succeeded = status == KERF_OK;
    return status;
}

kf_text kf_device_text(int device)
{
    return device == KERF_HOST ? kf_format("the host") : kf_format("CUDA device %d", device);
}

kerf_status kf_check_input(const kerf_context *ctx, const kerf_tensor *t, const char *name)
{
    TRY(kf_check_tensor(t, name));
    if (t->device != ctx->device)
        return FAIL(KERF_ERROR_DEVICE, "%s is on %s, but the context's device is %s", name,
                    kf_device_text(t->device).text, kf_device_text(ctx->device).text);
    return KERF_OK;
}

kerf_status kf_check_output(const kerf_context *ctx, const kerf_tensor *t, const char *name)
{
    TRY(kf_check_input(ctx, t, name));
    if (t->flags & KERF_READ_ONLY)
        return FAIL(KERF_ERROR_ARGUMENT, "%s is read-only", name);
    if (kf_overlaps_itself(t))
        return FAIL(KERF_ERROR_ARGUMENT, "%s of shape %s and strides %s may overlap itself", name,
                    kf_shape_text(t).text, kf_list_text(t->strides, t->rank).text);
    return KERF_OK;
}

kerf_status kf_check_dtypes(const kerf_tensor *a, const char *a_name, const kerf_tensor *b,
                            const char *b_name)
{
    if (kf_dtypes_agree(a->dtype, b->dtype))
        return KERF_OK;
    return FAIL(KERF_ERROR_DTYPE, "%s is %s, but %s is %s", a_name, kerf_dtype_name(a->dtype), b_name,
                kerf_dtype_name(b->dtype));
}

kerf_status kf_check_moved(const kerf_tensor *out, const char *out_name, const kerf_tensor *t,
                           const char *name)
{
    if (out->dtype == KERF_BIT || t->dtype == KERF_BIT)
        return FAIL(KERF_ERROR_DTYPE, "%s is bit, which this call cannot move; kerf_copy unpacks it to bool",
                    t->dtype == KERF_BIT ? name : out_name);
    return kf_check_dtypes(out, out_name, t, name);
}

kerf_status kf_check_mask_dtype(const kerf_tensor *t, const char *name)
{
    if (kf_family_of(t->dtype) < KF_FLOAT)
        return KERF_OK;
    return FAIL(KERF_ERROR_DTYPE, "%s is %s, not bool, bit or an integer", name, kerf_dtype_name(t->dtype));
}

kerf_status kf_check_index_dtype(const kerf_tensor *t, const char *name)
{
    if (t->dtype == KERF_I32 || t->dtype == KERF_I64)
        return KERF_OK;
    return FAIL(KERF_ERROR_DTYPE, "%s is %s, not i32 or i64", name, kerf_dtype_name(t->dtype));
}

kerf_status kf_check_mask_output(const kerf_tensor *out)
{
    if (kf_family_of(out->dtype) == KF_TRUTH || out->dtype == KERF_U8 || out->dtype == KERF_U32)
        return KERF_OK;
    return FAIL(KERF_ERROR_DTYPE, "out is %s, not bool, u8, u32 or bit", kerf_dtype_name(out->dtype));
}

kerf_status kf_check_scalar(kerf_value scalar, kerf_dtype dtype, const char *name)
{
    if (scalar.kind < KERF_VALUE_FLOAT || scalar.kind > KERF_VALUE_HIGHEST)
        return FAIL(KERF_ERROR_ARGUMENT, "%s is %s, where a scalar is needed", name,
                    kf_scalar_text(scalar).text);
    if (scalar.kind >= KERF_VALUE_LOWEST && kf_family_of(dtype) == KF_COMPLEX)
        return FAIL(KERF_ERROR_SCALAR, "%s is %s, but %s has no order", name, kf_scalar_text(scalar).text,
                    kerf_dtype_name(dtype));
    return KERF_OK;
}

kerf_status kf_check_stored_scalar(kerf_value scalar, kerf_dtype dtype, const char *name)
{
    TRY(kf_check_scalar(scalar, dtype, name));
    kf_element element;
    if (kf_scalar_store(&element, scalar, dtype))
        return KERF_OK;
    return FAIL(KERF_ERROR_SCALAR, "%s is %s, which %s cannot hold%s", name, kf_scalar_text(scalar).text,
                kerf_dtype_name(dtype),
                kf_family_of(dtype) == KF_FLOAT ? "; its finite ends are kerf_lowest() and kerf_highest()"
                                                : "");
}

kerf_status kf_check_broadcasts_to(const kerf_tensor *t, const char *name, const kf_shape *shape,
                                   const char *shape_name)
{
    if (kf_broadcasts_to(t, shape->rank, shape->extents))
        return KERF_OK;
    return FAIL(KERF_ERROR_SHAPE, "%s of shape %s does not broadcast to %s of shape %s", name,
                kf_shape_text(t).text, shape_name, kf_list_text(shape->extents, shape->rank).text);
}

/* Names an earlier input that t disagrees with, along an axis counted from the end. */
static kerf_status refuse_broadcast(const kf_inputs *inputs, const kerf_tensor *t, const char *name, int axis)
{
    int i = 0;
    while (inputs->tensors[i]->rank < -axis ||
           inputs->tensors[i]->shape[inputs->tensors[i]->rank + axis] == 1)
        i++;
    const kerf_tensor *other = inputs->tensors[i];
    return FAIL(KERF_ERROR_SHAPE,
                "%s of shape %s does not broadcast with %s of shape %s: axis %d is %" PRId64
                ", not 1 or %" PRId64,
                name, kf_shape_text(t).text, inputs->names[i], kf_shape_text(other).text, axis,
                t->shape[t->rank + axis], other->shape[other->rank + axis]);
}

/* Broadcasts the shape of the inputs so far with t's. */
__attribute__((noinline)) static kerf_status broadcast_with(kf_inputs *inputs, const kerf_tensor *t,
                                                            const char *name)
{
    kf_shape *shape = &inputs->shape;
    const int old_rank = shape->rank;
    shape->rank = t->rank > old_rank ? t->rank : old_rank;
    bool grew = false;
    for (int axis = -1; axis >= -shape->rank; axis--) {
        const int64_t old = old_rank + axis < 0 ? 1 : shape->extents[old_rank + axis];
        const int64_t own = t->rank + axis < 0 ? 1 : t->shape[t->rank + axis];
        if (old != own && old != 1 && own != 1)
            return refuse_broadcast(inputs, t, name, axis);
        grew |= old == 1 && own != 1;
        shape->extents[shape->rank + axis] = old == 1 ? own : old;
    }
    return grew ? kf_check_shape(shape->rank, shape->extents, "the result") : KERF_OK;
}

kerf_status kf_add_input(const kerf_context *ctx, kf_inputs *inputs, const kerf_tensor *t, const char *name)
{
    TRY(kf_check_input(ctx, t, name));
    inputs->tensors[inputs->count] = t;
    inputs->names[inputs->count++] = name;
    if (inputs->shape.rank > 0)
        return kf_has_shape(t, &inputs->shape) ? KERF_OK : broadcast_with(inputs, t, name);
    inputs->shape.rank = t->rank;
    memcpy(inputs->shape.extents, t->shape, sizeof t->shape);
    return KERF_OK;
}

void kf_note_inputs(const kerf_context *ctx, const kf_inputs *inputs)
{
    for (int i = 0; i < inputs->count; i++)
        kf_note_use(ctx, inputs->tensors[i]);
}
