#include <math.h>

#include "api/inputs.h"

static kerf_status add_mask(const kerf_context *ctx, kf_inputs *inputs, const kerf_tensor *mask)
{
    TRY(kf_add_input(ctx, inputs, mask, "mask"));
    return kf_check_mask_dtype(mask, "mask");
}

__attribute__((cold, noinline)) static kerf_status refuse_order(const kerf_tensor *a, const kerf_value *b,
                                                                const char *use)
{
    return FAIL(KERF_ERROR_DTYPE, "a is %s and b is %s, but complex numbers have only EQ and NE, not %s",
                kerf_dtype_name(a->dtype), kf_scalar_text(*b).text, use);
}

/* ordered_use names what the two sides are for, if that rules complex numbers out. */
KF_ALWAYS_INLINE kerf_status add_sides(const kerf_context *ctx, kf_inputs *inputs, const kerf_tensor *a,
                                       const kerf_value *b, const char *ordered_use)
{
    TRY(kf_add_input(ctx, inputs, a, "a"));
    if (ordered_use && (kf_family_of(a->dtype) == KF_COMPLEX || b->kind == KERF_VALUE_COMPLEX))
        return refuse_order(a, b, ordered_use);
    if (b->kind != KERF_VALUE_TENSOR)
        return b->kind == KERF_VALUE_FLOAT ? KERF_OK : kf_check_scalar(b, a->dtype, "b");
    TRY(kf_add_input(ctx, inputs, b->as.tensor, "b"));
    return kf_check_dtypes(a, "a", b->as.tensor, "b");
}

static kerf_status add_comparison(const kerf_context *ctx, kf_inputs *inputs, const kerf_term *term)
{
    static const char *const ordered[] = {
        [KERF_LT] = "LT", [KERF_LE] = "LE", [KERF_GT] = "GT", [KERF_GE] = "GE"};
    const kerf_relation relation = term->as.compare.relation;
    if ((unsigned)relation > KERF_GE)
        return FAIL(KERF_ERROR_ARGUMENT, "relation %d is unknown", (int)relation);
    return add_sides(ctx, inputs, term->a, &term->as.compare.b, ordered[relation]);
}

/* By the bits, so that a negative denormal is refused whatever the floating-point mode. */
static bool is_tolerance(double value)
{
    const kerf_value as_bits = kerf_float(value);
    return !isnan(value) && as_bits.as.natural <= UINT64_C(1) << 63;
}

static kerf_status add_closeness(const kerf_context *ctx, kf_inputs *inputs, const kerf_term *term)
{
    const kerf_tolerance tolerance = term->as.close.tolerance;
    if (!is_tolerance(tolerance.relative) || !is_tolerance(tolerance.absolute))
        return FAIL(KERF_ERROR_ARGUMENT, "the tolerance, relative %g and absolute %g, is negative or NaN",
                    tolerance.relative, tolerance.absolute);
    return add_sides(ctx, inputs, term->a, &term->as.close.b, "closeness");
}

static kerf_status add_bound(const kerf_context *ctx, kf_inputs *inputs, const kerf_tensor *t,
                             const char *name)
{
    if (!t)
        return KERF_OK;
    TRY(kf_add_input(ctx, inputs, t, name));
    return kf_check_index_dtype(t, name);
}

static kerf_status add_class(const kerf_context *ctx, kf_inputs *inputs, const kerf_term *term)
{
    TRY(kf_add_input(ctx, inputs, term->a, "a"));
    if (term->kind == KERF_TERM_INF && term->as.sign && kf_family_of(term->a->dtype) == KF_COMPLEX)
        return FAIL(KERF_ERROR_DTYPE, "sign is %d, but a is %s, whose infinities have no sign", term->as.sign,
                    kerf_dtype_name(term->a->dtype));
    return KERF_OK;
}

static kerf_status add_term(const kerf_context *ctx, kf_inputs *inputs, const kerf_term *term)
{
    switch (term->kind) {
    case KERF_TERM_MASK:
        return add_mask(ctx, inputs, term->a);
    case KERF_TERM_COMPARE:
        return add_comparison(ctx, inputs, term);
    case KERF_TERM_CLOSE:
        return add_closeness(ctx, inputs, term);
    case KERF_TERM_BAND:
        inputs->has_bands = true;
        TRY(add_bound(ctx, inputs, term->as.band.low.tensor, "the band's low bound"));
        return add_bound(ctx, inputs, term->as.band.high.tensor, "the band's high bound");
    case KERF_TERM_NAN:
    case KERF_TERM_INF:
    case KERF_TERM_FINITE:
        return add_class(ctx, inputs, term);
    case KERF_TERM_BAD_PAST:
        return FAIL(KERF_ERROR_ARGUMENT,
                    "the band's past or lengths is NULL, or is no integer and no tensor");
    default:
        return FAIL(KERF_ERROR_ARGUMENT, "the condition has a term of the unknown kind %d", (int)term->kind);
    }
}

kerf_status kf_add_condition(const kerf_context *ctx, kf_inputs *inputs, const kerf_condition *c)
{
    if (c->count < 1)
        return FAIL(KERF_ERROR_ARGUMENT, "the condition has no terms");
    if (c->count > KERF_MAX_TERMS)
        return FAIL(KERF_ERROR_ARGUMENT, "the condition is too complex: it has more than %d terms",
                    KERF_MAX_TERMS);
    if ((unsigned)c->join >= KERF_JOIN_MIXED)
        return FAIL(KERF_ERROR_ARGUMENT,
                    "the condition is too complex: it mixes AND, OR and XOR; write a part "
                    "of it out with kerf_mask");
    for (int i = 0; i < c->count; i++)
        TRY(add_term(ctx, inputs, &c->terms[i]));
    return KERF_OK;
}

static kerf_status check_band_axis(int axis, int rank)
{
    return kf_check_axis(&axis, rank, "band");
}

kerf_status kf_check_bands(const kerf_condition *c, int rank)
{
    for (int i = 0; i < c->count; i++) {
        const kerf_term *term = &c->terms[i];
        if (term->kind != KERF_TERM_BAND)
            continue;
        TRY(check_band_axis(term->as.band.axis, rank));
        if (term->as.band.low.adds_index)
            TRY(check_band_axis(term->as.band.low.axis, rank));
        if (term->as.band.high.adds_index)
            TRY(check_band_axis(term->as.band.high.axis, rank));
    }
    return KERF_OK;
}
