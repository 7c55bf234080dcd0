/* Cases for the operations of kerf/count.h. */
#include "conform/draft.h"

static void draw_reduction(draft *d, kerf_dtype dtype)
{
    case_arguments *a = d->a;
    d->result = draw_shape(d, 0);
    const int rank = d->result.rank;
    a->axis_count = chance(d->source, 25) ? KERF_ALL_AXES : below(d->source, rank + 1);
    const uint32_t reduced =
        a->axis_count == KERF_ALL_AXES ? ~0U : draw_axes(d, a->axes, a->axis_count, rank);
    const bool keeps_axes = chance(d->source, 30);
    shape out = {.rank = 0};
    for (int axis = 0; axis < rank; axis++) {
        if (!(reduced >> axis & 1U))
            out.extents[out.rank++] = d->result.extents[axis];
        else if (keeps_axes)
            out.extents[out.rank++] = 1;
    }
    a->out = draw_output(d, dtype, &out);
    a->condition = draw_condition(d, draw_dtype(d), true);
    if (!keeps_axes)
        draw_destination(d);
}

static void draw_any_or_all(draft *d)
{
    draw_reduction(d, draw_truth_dtype(d));
}

static kerf_status call_any(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    return kerf_any(ctx, out, a->condition, a->axes, a->axis_count);
}

static kerf_status call_all(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    return kerf_all(ctx, out, a->condition, a->axes, a->axis_count);
}

static void draw_count(draft *d)
{
    draw_reduction(d, KERF_I64);
}

static kerf_status call_count(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    return kerf_count(ctx, out, a->condition, a->axes, a->axis_count);
}

static void begin_one_answer(draft *d)
{
    d->result = draw_shape(d, 0);
    d->a->out = draw_output(d, draw_truth_dtype(d), &(shape){.rank = 0});
}

static void draw_all_close(draft *d)
{
    begin_one_answer(d);
    d->a->condition = draw_closeness(d, draw_dtype(d), true);
    draw_destination(d);
}

static kerf_status call_all_close(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    const kerf_term *term = &a->condition.terms[0];
    return kerf_all_close(ctx, out, term->a, term->as.close.b, term->as.close.tolerance);
}

static void draw_contains_nan(draft *d)
{
    begin_one_answer(d);
    d->a->x = draw_input(d, draw_dtype(d), &d->result, CONTENT_COMPARED);
    draw_destination(d);
}

static kerf_status call_contains_nan(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    return kerf_contains_nan(ctx, out, a->x);
}

static void begin_compaction(draft *d, kerf_dtype dtype, bool gives_indices)
{
    d->result = draw_shape(d, 0);
    const int64_t count = shape_count(&d->result);
    const int64_t capacities[] = {0, 1, count / 2, count, count, count + 3, between(d->source, 0, count)};
    d->a->number = PICK(d->source, capacities);
    if (gives_indices)
        d->a->number = smaller(d->a->number, 600000 / (d->result.rank + 1));
    const shape out = {gives_indices ? 2 : 1, {d->a->number, d->result.rank}};
    d->a->out = draw_output(d, dtype, &out);
    d->a->total = draw_output(d, KERF_I64, &(shape){.rank = 0});
}

static void draw_nonzero(draft *d)
{
    begin_compaction(d, KERF_I64, true);
    d->a->condition = draw_condition(d, draw_dtype(d), true);
    draw_destination(d);
}

static kerf_status call_nonzero(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    return kerf_nonzero(ctx, out, a->total, a->condition, a->number);
}

static void draw_mask_select(draft *d)
{
    const kerf_dtype dtype = draw_byte_dtype(d);
    begin_compaction(d, dtype, false);
    d->a->condition = draw_condition(d, dtype, false);
    d->a->x = draw_broadcast(d, dtype, CONTENT_ANY, true);
    draw_destination(d);
}

static kerf_status call_mask_select(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    return kerf_mask_select(ctx, out, a->total, a->x, a->condition, a->number);
}

const case_operation count_operations[] = {
    {"any", 1, draw_any_or_all, call_any},
    {"all", 1, draw_any_or_all, call_all},
    {"count", 3, draw_count, call_count},
    {"all_close", 1, draw_all_close, call_all_close},
    {"contains_nan", 1, draw_contains_nan, call_contains_nan},
    {"nonzero", 3, draw_nonzero, call_nonzero},
    {"mask_select", 3, draw_mask_select, call_mask_select},
    {.name = NULL},
};
