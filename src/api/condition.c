#include <kerf/condition.h>

#include "core/portable.h"
#include "core/scalar.h"

enum { ROW = -2, COLUMN = -1 };

static const kerf_bound no_low = {.constant = INT64_MIN};
static const kerf_bound no_high = {.constant = INT64_MAX};

static kerf_condition single(kerf_term term)
{
    return (kerf_condition){1, KERF_JOIN_AND, {term}};
}

/* The two commonest are built where they are returned, and set only what is read. Copying or clearing the
 * rest would cost a tenth of a small call. */
KF_ALWAYS_INLINE void start_single(kerf_condition *c, kerf_term_kind kind, const kerf_tensor *a)
{
    c->count = 1;
    c->join = KERF_JOIN_AND;
    c->terms[0].kind = kind;
    c->terms[0].negated = false;
    c->terms[0].a = a;
}

kerf_condition kerf_if_mask(const kerf_tensor *mask)
{
    kerf_condition c;
    start_single(&c, KERF_TERM_MASK, mask);
    return c;
}

kerf_condition kerf_if(const kerf_tensor *a, kerf_relation relation, kerf_value b)
{
    kerf_condition c;
    start_single(&c, KERF_TERM_COMPARE, a);
    c.terms[0].as.compare.b.kind = b.kind;
    c.terms[0].as.compare.b.as.natural = b.as.natural;
    c.terms[0].as.compare.b.as.parts[1] = b.as.parts[1];
    c.terms[0].as.compare.relation = relation;
    return c;
}

kerf_condition kerf_if_nan(const kerf_tensor *a)
{
    return single((kerf_term){.kind = KERF_TERM_NAN, .a = a});
}

kerf_condition kerf_if_inf(const kerf_tensor *a, int sign)
{
    return single((kerf_term){.kind = KERF_TERM_INF, .a = a, .as.sign = sign});
}

kerf_condition kerf_if_finite(const kerf_tensor *a)
{
    return single((kerf_term){.kind = KERF_TERM_FINITE, .a = a});
}

kerf_condition kerf_if_close(const kerf_tensor *a, kerf_value b, kerf_tolerance tolerance)
{
    return single((kerf_term){.kind = KERF_TERM_CLOSE, .a = a, .as.close = {b, tolerance}});
}

kerf_condition kerf_if_band(int axis, kerf_bound low, kerf_bound high)
{
    return single((kerf_term){.kind = KERF_TERM_BAND, .as.band = {low, high, axis}});
}

static kerf_bound row_plus(int64_t constant, const kerf_tensor *tensor)
{
    return (kerf_bound){constant, tensor, ROW, true};
}

kerf_condition kerf_if_tril(int64_t diagonal)
{
    return kerf_if_band(COLUMN, no_low, row_plus(kf_saturating_add(diagonal, 1), NULL));
}

kerf_condition kerf_if_triu(int64_t diagonal)
{
    return kerf_if_band(COLUMN, row_plus(diagonal, NULL), no_high);
}

/* row + past + 1, where a causal band ends. */
static bool bound_after(kerf_bound *bound, kerf_value past)
{
    if (past.kind == KERF_VALUE_TENSOR) {
        *bound = row_plus(1, past.as.tensor);
        return past.as.tensor != NULL;
    }
    *bound = row_plus(kf_saturating_add(past.as.integer, 1), NULL);
    return kf_is_integer(past);
}

static kerf_condition bad_band(void)
{
    return single((kerf_term){.kind = KERF_TERM_BAD_PAST});
}

kerf_condition kerf_if_causal(kerf_value past)
{
    kerf_bound high;
    return bound_after(&high, past) ? kerf_if_band(COLUMN, no_low, high) : bad_band();
}

kerf_condition kerf_if_sliding_window(kerf_value past, int64_t size)
{
    kerf_bound high;
    if (!bound_after(&high, past))
        return bad_band();
    const int64_t constant_past = high.tensor ? 0 : past.as.integer;
    return kerf_if_band(COLUMN, row_plus(kf_saturating_add(constant_past, 1 - kf_max(size, 0)), high.tensor),
                        high);
}

kerf_condition kerf_if_within(int axis, const kerf_tensor *lengths)
{
    return lengths ? kerf_if_band(axis, no_low, (kerf_bound){.tensor = lengths}) : bad_band();
}

kerf_condition kerf_not(kerf_condition c)
{
    if (c.count > KERF_MAX_TERMS) /* will be refused, and some of its terms were never set */
        return c;
    const int negated = c.join == KERF_JOIN_XOR ? 1 : c.count;
    for (int i = 0; i < negated; i++)
        c.terms[i].negated = !c.terms[i].negated;
    if (c.count > 1 && c.join <= KERF_JOIN_OR)
        c.join = c.join == KERF_JOIN_AND ? KERF_JOIN_OR : KERF_JOIN_AND;
    return c;
}

static kerf_condition join(kerf_condition a, kerf_join how, const kerf_condition *b)
{
    const bool mixed = (a.count > 1 && a.join != how) || (b->count > 1 && b->join != how);
    a.join = mixed ? KERF_JOIN_MIXED : how;
    if (a.count < 1 || b->count < 1)
        a.count = 0;
    else if (a.count > KERF_MAX_TERMS - b->count)
        a.count = KERF_MAX_TERMS + 1;
    else
        for (int i = 0; i < b->count; i++)
            a.terms[a.count++] = b->terms[i];
    return a;
}

kerf_condition kerf_and(kerf_condition a, kerf_condition b)
{
    return join(a, KERF_JOIN_AND, &b);
}

kerf_condition kerf_or(kerf_condition a, kerf_condition b)
{
    return join(a, KERF_JOIN_OR, &b);
}

kerf_condition kerf_xor(kerf_condition a, kerf_condition b)
{
    return join(a, KERF_JOIN_XOR, &b);
}
