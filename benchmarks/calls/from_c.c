#include "calls/small.h"
#include "fault.h"

static bool mask_fill(void *state)
{
    operands *o = state;
    return succeeds(kerf_mask_fill(o->ctx, &o->out, &o->x, &o->mask, kerf_float(0)));
}

static bool compare(void *state)
{
    operands *o = state;
    return succeeds(kerf_compare(o->ctx, &o->flags, &o->x, KERF_GT, kerf_float(0.5)));
}

static bool slice(void *state)
{
    operands *o = state;
    return succeeds(
        kerf_slice(o->ctx, &o->out, &o->wide, (const kerf_range[]){kerf_every(1), {1, -1, 1}}, 2));
}

static bool flip(void *state)
{
    operands *o = state;
    return succeeds(kerf_flip(o->ctx, &o->out, &o->x, (const int[]){1}, 1));
}

static bool threshold(void *state)
{
    operands *o = state;
    const kerf_condition low = kerf_if(&o->x, KERF_LE, kerf_float(0.5));
    return succeeds(kerf_where(o->ctx, &o->out, low, kerf_float(0), kerf_of(&o->x)));
}

bool (*const c_calls[SMALL_CALLS])(void *state) = {mask_fill, compare, slice, flip, threshold};
