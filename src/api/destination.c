#include "api/destination.h"

#include "core/buffer.h"
#include "plan/overlap.h"

kerf_tensor kerf_new(kerf_dtype dtype)
{
    return (kerf_tensor){.dtype = dtype, .flags = KERF_PENDING};
}

/* A pending destination owns x's reference. It also has x's data, if only the call can rule reuse out. */
kerf_tensor kerf_reuse(kerf_tensor *x, kerf_dtype dtype)
{
    if (!x || !(x->flags & KERF_OWNING))
        return kerf_new(dtype);
    kerf_tensor out = *x;
    out.dtype = dtype;
    out.flags = KERF_PENDING | KERF_OWNING;
    if ((x->flags & KERF_READ_ONLY) || kerf_dtype_bits(x->dtype) != kerf_dtype_bits(dtype) || x->rank < 0 ||
        x->rank > KERF_MAX_RANK || !kf_is_row_major(x))
        out.data = NULL;
    x->flags &= ~(uint32_t)KERF_OWNING;
    return out;
}

kerf_status kf_check_destination(const kerf_context *ctx, const kerf_tensor *out, const char *name)
{
    if (!out || !kf_is_pending(out))
        return kf_check_output(ctx, out, name);
    return kf_check_dtype(out->dtype, name);
}

kerf_status kf_destination_init(const kerf_context *ctx, kf_destination *d, kerf_tensor *out,
                                const kf_shape *shape, const char *name)
{
    d->given = out;
    d->tensor = out;
    d->strategy = KF_READ_ONLY;
    if (!kf_is_pending(out)) {
        d->span = kf_span_of(out);
        if (kf_has_shape(out, shape))
            return KERF_OK;
        return FAIL(KERF_ERROR_SHAPE, "%s has shape %s, but the result has shape %s", name,
                    kf_shape_text(out).text, kf_list_text(shape->extents, shape->rank).text);
    }
    d->made = kf_row_major(out->dtype, ctx->device, shape->rank, shape->extents);
    d->tensor = &d->made;
    const bool reusable = out->data && (out->flags & KERF_OWNING) && out->device == ctx->device &&
                          kf_has_shape(out, shape) && kf_buffer_is_unique(out->owner);
    d->strategy = reusable ? KF_REUSED : KF_NEW;
    if (reusable)
        d->span = kf_span_of(out);
    return KERF_OK;
}

void kf_destination_avoid(kf_destination *d, const kerf_tensor *input, bool elementwise)
{
    if (d->strategy == KF_NEW || d->strategy == KF_STAGED || kf_spans_apart(d->given, d->span, input))
        return;
    kf_strategy needed = KF_STAGED;
    if (elementwise)
        needed = kf_overlap_of(d->given, input);
    else if (kf_are_apart(d->given, input))
        needed = KF_READ_ONLY;

    if (d->strategy == KF_REUSED)
        d->strategy = needed == KF_STAGED ? KF_NEW : KF_REUSED;
    else if (needed > d->strategy)
        d->strategy = needed;
}

kerf_status kf_destination_open(kerf_context *ctx, kf_destination *d)
{
    if (d->strategy == KF_NEW)
        return kf_allocate(ctx, &d->made);
    if (d->strategy == KF_REUSED) {
        d->made.data = d->given->data;
        d->made.bit_offset = d->given->bit_offset;
        d->made.owner = d->given->owner;
        d->made.flags = KERF_OWNING;
    }
    kf_note_use(ctx, d->tensor);
    return KERF_OK;
}

kerf_status kf_destination_close(kf_destination *d, kerf_status status)
{
    if (d->strategy == KF_NEW)
        kerf_release(status == KERF_OK ? d->given : &d->made);
    if (status == KERF_OK && d->tensor != d->given)
        *d->given = d->made;
    return status;
}
