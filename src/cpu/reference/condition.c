#include "cpu/reference/condition.h"

#include <math.h>

static const kerf_value *right_side(const kerf_term *term)
{
    if (term->kind == KERF_TERM_COMPARE)
        return &term->as.compare.b;
    return term->kind == KERF_TERM_CLOSE ? &term->as.close.b : NULL;
}

void kf_evaluator_open(kf_evaluator *evaluator, const kerf_condition *condition)
{
    evaluator->condition = condition;
    for (int i = 0; condition && i < condition->count; i++) {
        const kerf_value *b = right_side(&condition->terms[i]);
        if (b && b->kind != KERF_VALUE_TENSOR)
            evaluator->scalars[i] = kf_number_as_compared(*b, condition->terms[i].a->dtype);
    }
    (void)fegetenv(&evaluator->callers_environment);
    (void)fesetenv(FE_DFL_ENV);
}

void kf_evaluator_close(const kf_evaluator *evaluator)
{
    (void)fesetenv(&evaluator->callers_environment);
}

static kf_complex_number number_at(const kerf_tensor *t, const kf_index *index)
{
    return kf_number_of_element(kf_raw_at(t, index), t->dtype);
}

static kf_exact_int index_along(int axis, const kf_index *index)
{
    return index->at[kf_index_axis(axis, index->rank)];
}

static kf_exact_int bound_at(const kerf_bound *bound, const kf_index *index)
{
    kf_exact_int sum = bound->constant;
    if (bound->tensor)
        sum += kf_position_at(bound->tensor, index);
    if (bound->adds_index)
        sum += index_along(bound->axis, index);
    return sum;
}

static bool is_in_band(const kerf_term *term, const kf_index *index)
{
    const kf_exact_int i = index_along(term->as.band.axis, index);
    return bound_at(&term->as.band.low, index) <= i && i < bound_at(&term->as.band.high, index);
}

static bool has_part(kf_complex_number number, kf_number_kind kind)
{
    return number.re.kind == kind || number.im.kind == kind;
}

static bool is_close(double a, double b, kerf_tolerance tolerance)
{
    if (isnan(a) || isnan(b))
        return tolerance.equal_nan && isnan(a) && isnan(b);
    if (a == b)
        return true;
    return isfinite(b) && fabs(a - b) <= tolerance.absolute + tolerance.relative * fabs(b);
}

static bool term_holds(const kerf_term *term, const kf_complex_number *scalar, const kf_index *index)
{
    if (term->kind == KERF_TERM_BAND)
        return is_in_band(term, index);
    if (term->kind == KERF_TERM_MASK)
        return kf_raw_at(term->a, index).low != 0;

    const kf_complex_number a = number_at(term->a, index);
    if (term->kind == KERF_TERM_NAN)
        return has_part(a, KF_NUMBER_NAN);
    if (term->kind == KERF_TERM_INF)
        return has_part(a, KF_NUMBER_INFINITE) &&
               (term->as.sign == 0 || a.re.negative == (term->as.sign < 0));
    if (term->kind == KERF_TERM_FINITE)
        return !has_part(a, KF_NUMBER_NAN) && !has_part(a, KF_NUMBER_INFINITE);

    const kerf_value *side = term->kind == KERF_TERM_COMPARE ? &term->as.compare.b : &term->as.close.b;
    const kf_complex_number b = side->kind == KERF_VALUE_TENSOR ? number_at(side->as.tensor, index) : *scalar;
    if (term->kind == KERF_TERM_COMPARE)
        return kf_numbers_relate(a, term->as.compare.relation, b);
    return is_close(kf_number_to_double(a.re), kf_number_to_double(b.re), term->as.close.tolerance);
}

bool kf_evaluator_holds(const kf_evaluator *evaluator, const kf_index *index)
{
    const kerf_condition *condition = evaluator->condition;
    if (!condition)
        return true;
    int holding = 0;
    for (int i = 0; i < condition->count; i++)
        holding +=
            term_holds(&condition->terms[i], &evaluator->scalars[i], index) != condition->terms[i].negated;
    if (condition->join == KERF_JOIN_AND)
        return holding == condition->count;
    return condition->join == KERF_JOIN_OR ? holding > 0 : holding % 2 == 1;
}
