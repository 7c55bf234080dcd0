#include "api/destination.h"
#include "api/steps.h"
#include "core/view.h"
#include "plan/overlap.h"

/* A branch, with the name that the public function gives it. */
typedef struct branch {
    kerf_value value;
    const char *name;
} branch;

typedef struct select_call {
    kerf_tensor *out;
    const char *out_name;
    const kerf_condition *condition;
    branch if_true, if_false;
    bool broadcasts_to_out;
} select_call;

static branch tensor_branch(const kerf_tensor *t, const char *name)
{
    return (branch){{KERF_VALUE_TENSOR, {.tensor = t}}, name};
}

static kerf_status add_branch(const kerf_context *ctx, kf_inputs *inputs, const select_call *call,
                              const branch *b)
{
    if (b->value.kind != KERF_VALUE_TENSOR)
        return kf_check_stored_scalar(b->value, call->out->dtype, b->name);
    TRY(kf_add_input(ctx, inputs, b->value.as.tensor, b->name));
    return kf_check_dtypes(call->out, call->out_name, b->value.as.tensor, b->name);
}

static kerf_status check_call(const kerf_context *ctx, kf_inputs *inputs, const select_call *call)
{
    kf_inputs_init(inputs);
    TRY(kf_check_destination(ctx, call->out, call->out_name));
    if (call->condition)
        TRY(add_branch(ctx, inputs, call, &call->if_false));
    TRY(add_branch(ctx, inputs, call, &call->if_true));
    if (call->condition)
        TRY(kf_add_condition(ctx, inputs, call->condition));
    if (call->broadcasts_to_out && !kf_is_pending(call->out) && !kf_has_shape(call->out, &inputs->shape)) {
        inputs->shape = kf_shape_of(call->out);
        for (int i = 0; i < inputs->count; i++)
            TRY(kf_check_broadcasts_to(inputs->tensors[i], inputs->names[i], &inputs->shape, call->out_name));
    }
    return call->condition ? kf_check_bands(call->condition, inputs->shape.rank) : KERF_OK;
}

static kerf_status run_select(kerf_context *ctx, const select_call *call)
{
    kf_inputs inputs;
    kf_destination d;
    TRY(check_call(ctx, &inputs, call));
    TRY(kf_destination_init(ctx, &d, call->out, &inputs.shape, call->out_name));
    for (int i = 0; i < inputs.count; i++)
        kf_destination_avoid(&d, inputs.tensors[i], true);
    if (d.strategy == KF_STAGED && !call->condition && call->out->dtype != KERF_BIT &&
        kf_mirrored_axes(call->out, call->if_true.value.as.tensor))
        d.strategy = KF_SWAPPED;
    TRY(kf_destination_open(ctx, &d));

    kf_note_inputs(ctx, &inputs);
    kf_start(ctx, d.tensor, d.strategy);
    const kf_select_request request = {d.tensor, call->condition, call->if_true.value, call->if_false.value,
                                       d.strategy};
    const bool is_empty = kf_is_empty(inputs.shape.rank, inputs.shape.extents);
    const kerf_status status = is_empty ? KERF_OK : ctx->backend->engines->select(ctx, &request);
    return kf_destination_close(&d, kf_finish(ctx, status));
}

static kerf_status choose(kerf_context *ctx, kerf_tensor *out, const kerf_condition *c, branch if_true,
                          branch if_false)
{
    const bool only_scalars =
        if_true.value.kind != KERF_VALUE_TENSOR && if_false.value.kind != KERF_VALUE_TENSOR;
    return run_select(ctx, &(select_call){out, "out", c, if_true, if_false, only_scalars});
}

static kerf_status store(kerf_context *ctx, kerf_tensor *out, const char *out_name, branch value,
                         bool broadcasts)
{
    return run_select(ctx, &(select_call){out, out_name, NULL, value, {{0}, NULL}, broadcasts});
}

static kerf_status write_mask(kerf_context *ctx, kerf_tensor *out, const kerf_condition *c, bool broadcasts)
{
    if (out && kf_is_dtype(out->dtype))
        TRY(kf_check_mask_output(out));
    const branch one = {{KERF_VALUE_INT, {.integer = 1}}, "1"};
    const branch zero = {{KERF_VALUE_INT, {.integer = 0}}, "0"};
    return run_select(ctx, &(select_call){out, "out", c, one, zero, broadcasts});
}

kerf_status kerf_where(kerf_context *ctx, kerf_tensor *out, kerf_condition c, kerf_value if_true,
                       kerf_value if_false)
{
    TRY(kf_begin(ctx, __func__));
    return choose(ctx, out, &c, (branch){if_true, "if_true"}, (branch){if_false, "if_false"});
}

kerf_status kerf_mask_fill(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x, const kerf_tensor *mask,
                           kerf_value value)
{
    TRY(kf_begin(ctx, __func__));
    const kerf_condition c = kerf_if_mask(mask);
    return choose(ctx, out, &c, (branch){value, "value"}, tensor_branch(x, "x"));
}

kerf_status kerf_mask_where(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                            const kerf_tensor *mask, const kerf_tensor *value)
{
    TRY(kf_begin(ctx, __func__));
    const kerf_condition c = kerf_if_mask(mask);
    return choose(ctx, out, &c, tensor_branch(value, "value"), tensor_branch(x, "x"));
}

kerf_status kerf_tril(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x, int64_t diagonal,
                      kerf_value elsewhere)
{
    TRY(kf_begin(ctx, __func__));
    const kerf_condition c = kerf_if_tril(diagonal);
    return choose(ctx, out, &c, tensor_branch(x, "x"), (branch){elsewhere, "elsewhere"});
}

kerf_status kerf_triu(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x, int64_t diagonal,
                      kerf_value elsewhere)
{
    TRY(kf_begin(ctx, __func__));
    const kerf_condition c = kerf_if_triu(diagonal);
    return choose(ctx, out, &c, tensor_branch(x, "x"), (branch){elsewhere, "elsewhere"});
}

kerf_status kerf_compare(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *a, kerf_relation relation,
                         kerf_value b)
{
    TRY(kf_begin(ctx, __func__));
    const kerf_condition c = kerf_if(a, relation, b);
    return write_mask(ctx, out, &c, false);
}

kerf_status kerf_mask(kerf_context *ctx, kerf_tensor *out, kerf_condition c)
{
    TRY(kf_begin(ctx, __func__));
    return write_mask(ctx, out, &c, true);
}

kerf_status kf_copy(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x)
{
    return store(ctx, out, "out", tensor_branch(x, "x"), true);
}

kerf_status kerf_copy(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x)
{
    TRY(kf_begin(ctx, __func__));
    return kf_copy(ctx, out, x);
}

kerf_status kerf_fill(kerf_context *ctx, kerf_tensor *out, kerf_value value)
{
    TRY(kf_begin(ctx, __func__));
    if (out && kf_is_pending(out))
        return kf_check_tensor(out, "out");
    return store(ctx, out, "out", (branch){value, "value"}, true);
}

kerf_status kerf_slice(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x, const kerf_range *ranges,
                       int count)
{
    TRY(kf_begin(ctx, __func__));
    kerf_tensor part;
    TRY(kf_borrow(&part, x, "x"));
    TRY(kf_slice(&part, ranges, count));
    return store(ctx, out, "out", tensor_branch(&part, "x"), false);
}

kerf_status kerf_flip(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x, const int *axes, int count)
{
    TRY(kf_begin(ctx, __func__));
    kerf_tensor flipped;
    TRY(kf_borrow(&flipped, x, "x"));
    TRY(kf_flip(&flipped, axes, count));
    return store(ctx, out, "out", tensor_branch(&flipped, "x"), false);
}

kerf_status kerf_slice_assign(kerf_context *ctx, kerf_tensor *x, const kerf_range *ranges, int count,
                              kerf_value value)
{
    TRY(kf_begin(ctx, __func__));
    kerf_tensor part;
    TRY(kf_borrow(&part, x, "x"));
    TRY(kf_slice(&part, ranges, count));
    return store(ctx, &part, "x", (branch){value, "value"}, true);
}
