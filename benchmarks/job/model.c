#include "job/model.h"

int64_t offset_at(const kerf_tensor *view, const point *p)
{
    const int64_t bytes = (const char *)view->data - (const char *)source_of(view)->tensor.data;
    const int bits = kerf_dtype_bits(view->dtype);
    int64_t offset = (bytes * 8 + view->bit_offset) >> __builtin_ctz((unsigned)bits);
    for (int axis = 0; axis < view->rank; axis++)
        if (view->shape[axis] > 1)
            offset += p->at[p->rank - view->rank + axis] * view->strides[axis];
    return offset;
}

static double element_at(const kerf_tensor *view, const point *p)
{
    const source *s = source_of(view);
    return s->levels[offset_at(view, p) % s->period] * s->unit;
}

double value_at(kerf_value v, const point *p)
{
    switch (v.kind) {
    case KERF_VALUE_TENSOR:
        return element_at(v.as.tensor, p);
    case KERF_VALUE_INT:
        return (double)v.as.integer;
    case KERF_VALUE_FLOAT:
        return v.as.real;
    default:
        return 0;
    }
}

static double index_at(int axis, const point *p)
{
    return (double)p->at[axis < 0 ? axis + p->rank : axis];
}

static double bound_at(const kerf_bound *b, const point *p)
{
    return (double)b->constant + (b->tensor ? element_at(b->tensor, p) : 0) +
           (b->adds_index ? index_at(b->axis, p) : 0);
}

static bool term_at(const kerf_term *t, const point *p)
{
    if (t->kind == KERF_TERM_BAND) {
        const double i = index_at(t->as.band.axis, p);
        return bound_at(&t->as.band.low, p) <= i && i < bound_at(&t->as.band.high, p);
    }
    const double a = element_at(t->a, p);
    if (t->kind == KERF_TERM_MASK)
        return a != 0;
    const double b = value_at(t->as.compare.b, p);
    const bool holds[] = {[KERF_EQ] = a == b, [KERF_NE] = a != b,  [KERF_LT] = (a < b),
                          [KERF_LE] = a <= b, [KERF_GT] = (a > b), [KERF_GE] = a >= b};
    return holds[t->as.compare.relation];
}

bool condition_at(const kerf_condition *c, const point *p)
{
    int holding = 0;
    for (int i = 0; i < c->count; i++)
        holding += term_at(&c->terms[i], p) != c->terms[i].negated;
    return c->join == KERF_JOIN_OR ? holding > 0 : holding == c->count;
}

/* Returns -1 for the constant. */
static int64_t bring_inside(int64_t position, int64_t extent, kerf_boundary boundary)
{
    if (position >= 0 && position < extent)
        return position;
    if (boundary == KERF_WRAP)
        return modulo(position, extent);
    if (boundary == KERF_REFLECT && extent > 1) {
        const int64_t phase = modulo(position, 2 * extent - 2);
        return phase < extent ? phase : 2 * extent - 2 - phase;
    }
    if (boundary == KERF_CONSTANT)
        return -1;
    return position < 0 ? 0 : extent - 1;
}

static double read_at(const call *c, const point *p)
{
    const kerf_tensor *x = c->values[0].as.tensor;
    point from = *p;
    for (const kerf_window *w = c->windows; w < c->windows + c->window_count; w++) {
        const int64_t i = p->at[w->axis],
                      given = tensor_in(w->length) ? (int64_t)value_at(w->length, p) : w->size;
        const int64_t length = given < w->size ? given : w->size;
        const int64_t step = i < length && value_at(w->reverse, p) != 0 ? length - 1 - i : i;
        from.at[w->axis] =
            bring_inside((int64_t)value_at(w->start, p) + step, x->shape[w->axis], w->boundary);
        if (from.at[w->axis] < 0)
            return 0;
    }
    return element_at(x, &from);
}

static double write_at(const call *c, const point *p)
{
    point from = *p;
    for (const kerf_window *w = c->windows; w < c->windows + c->window_count; w++) {
        const int64_t step = p->at[w->axis] - (int64_t)value_at(w->start, p);
        from.at[w->axis] = w->boundary == KERF_WRAP ? modulo(step, c->out->shape[w->axis]) : step;
    }
    return value_at(c->values[0], &from);
}

static double concat_at(const call *c, const point *p)
{
    point from = *p;
    const kerf_value *part = c->values;
    for (; from.at[c->axis] >= part->as.tensor->shape[c->axis]; part++)
        from.at[c->axis] -= part->as.tensor->shape[c->axis];
    return value_at(*part, &from);
}

static int64_t trues_before(const truths *t, int64_t offset)
{
    const uint64_t below = (UINT64_C(1) << offset % 64) - 1;
    return t->before[offset / 64] + __builtin_popcountll(t->words[offset / 64] & below);
}

static int64_t count_at(const truths *t, int axis, const point *p)
{
    if (axis == EVERY_AXIS)
        return t->total;
    point first = {.rank = t->mask->rank};
    for (int i = 0; i < p->rank; i++)
        first.at[i < axis ? i : i + 1] = p->at[i];
    const int64_t extent = t->mask->shape[axis], stride = t->mask->strides[axis];
    int64_t offset = offset_at(t->mask, &first), count = 0;
    if (stride == 1)
        return trues_before(t, offset + extent) - trues_before(t, offset);
    for (int64_t i = 0; i < extent; i++, offset += stride)
        count += (int64_t)(t->words[offset / 64] >> offset % 64 & 1);
    return count;
}

static point nth_true(const truths *t, int64_t n)
{
    int64_t low = 0, high = kerf_element_count(t->mask) - 1;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (trues_before(t, middle + 1) > n)
            high = middle;
        else
            low = middle + 1;
    }
    point p = {.rank = t->mask->rank};
    for (int axis = p.rank - 1; axis >= 0; axis--) {
        p.at[axis] = low % t->mask->shape[axis];
        low /= t->mask->shape[axis];
    }
    return p;
}

double result_at(const job *j, const call *c, const point *p)
{
    point found;
    switch (c->kind) {
    case CALL_WHERE:
        return value_at(c->values[!condition_at(&c->condition, p)], p);
    case CALL_MASK:
        return condition_at(&c->condition, p);
    case CALL_READ:
        return read_at(c, p);
    case CALL_WRITE:
        return write_at(c, p);
    case CALL_CONCAT:
        return concat_at(c, p);
    case CALL_ANY:
        return count_at(&j->truths, c->axis, p) > 0;
    case CALL_COUNT:
        return (double)count_at(&j->truths, c->axis, p);
    case CALL_NONZERO:
        return (double)nth_true(&j->truths, p->at[0]).at[p->at[1]];
    case CALL_MASK_SELECT:
        found = nth_true(&j->truths, p->at[0]);
        return value_at(c->values[0], &found);
    default:
        return value_at(c->values[0], p);
    }
}

int64_t result_cost(const job *j, const call *c)
{
    const bool walks = (c->kind == CALL_ANY || c->kind == CALL_COUNT) && c->axis != EVERY_AXIS &&
                       j->truths.mask->strides[c->axis] != 1;
    return walks ? j->truths.mask->shape[c->axis] : 1;
}
