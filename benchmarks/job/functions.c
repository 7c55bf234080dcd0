/* The notation's functions and operators. Each gets arguments that match its signature, and leaves its result
   in the first. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "fault.h"
#include "job/notation.h"

typedef struct invocation {
    job *job;
    item *arguments;
    int count;
    int variant; /* tells apart the functions that share code */
} invocation;

kerf_value value_of(const item *it)
{
    return it->kind == ITEM_TENSOR ? kerf_of(it->tensor) : scalar_of(it->number);
}

static int integer(const invocation *v, int i)
{
    return (int)v->arguments[i].number;
}

static bool give_condition(item *result, kerf_condition c)
{
    *result = (item){.kind = ITEM_CONDITION, .condition = c};
    return true;
}

static bool give_call(job *j, item *result, const call *c)
{
    if (j->call.kind != CALL_NONE)
        return fault("a workload is one call to kerf");
    j->call = *c;
    result->kind = ITEM_CALL;
    return true;
}

bool item_to_condition(item *it)
{
    return it->kind == ITEM_TENSOR ? give_condition(it, kerf_if_mask(it->tensor))
                                   : it->kind == ITEM_CONDITION;
}

bool item_to_call(job *j, item *it)
{
    if (it->kind == ITEM_CONDITION)
        return give_call(j, it, &(call){.kind = CALL_MASK, .condition = it->condition});
    if (it->kind == ITEM_TENSOR || it->kind == ITEM_NUMBER)
        return give_call(j, it, &(call){.kind = CALL_COPY, .values = {value_of(it)}, .value_count = 1});
    return it->kind == ITEM_CALL || fault("a boundary or an index is not a result");
}

/* Patterns */

static source *patterned(const invocation *v)
{
    return source_of(v->arguments[0].tensor);
}

static bool random_pattern(const invocation *v)
{
    return source_random(patterned(v), v->arguments[1].number, v->count > 2 ? v->arguments[2].number : 1);
}

static bool integers_pattern(const invocation *v)
{
    return source_integers(patterned(v), integer(v, 1), integer(v, 2));
}

static bool padding_pattern(const invocation *v)
{
    return source_padding(patterned(v));
}

static bool causal_pattern(const invocation *v)
{
    return source_causal(patterned(v));
}

static bool banned_pattern(const invocation *v)
{
    return source_banned(patterned(v), integer(v, 1));
}

/* Views and conditions */

static bool reorder(const invocation *v)
{
    int axes[MAX_ARGUMENTS];
    for (int i = 1; i < v->count; i++)
        axes[i - 1] = integer(v, i);
    kerf_tensor *x = v->arguments[0].tensor = job_view(v->job, v->arguments[0].tensor);
    return x && succeeds((v->variant ? kerf_view_flip : kerf_view_permute)(x, x, axes, v->count - 1));
}

/* Counts the axis from the end, so that it means the same after broadcasting. */
static bool index_along(const invocation *v)
{
    const int rank = v->arguments[0].tensor->rank, axis = integer(v, 1);
    v->arguments[0] = (item){.kind = ITEM_INDEX, .number = axis < 0 ? axis : axis - rank};
    return axis < rank || fault("index: a tensor of rank %d has no axis %d", rank, axis);
}

static bool compare(const invocation *v)
{
    item *a = v->arguments;
    return give_condition(a, kerf_if(a[0].tensor, (kerf_relation)v->variant, value_of(&a[1])));
}

static bool band(const invocation *v)
{
    item *a = v->arguments;
    const kerf_bound open = {.constant = INT64_MIN}, high = {.tensor = a[1].tensor};
    const kerf_condition below = kerf_if_band(integer(v, 0), open, high);
    return give_condition(a, v->variant == KERF_LT ? below : kerf_not(below));
}

static bool negate(const invocation *v)
{
    return give_condition(v->arguments, kerf_not(v->arguments[0].condition));
}

static bool join(const invocation *v)
{
    item *a = v->arguments;
    return give_condition(a, (v->variant ? kerf_or : kerf_and)(a[0].condition, a[1].condition));
}

/* The select engine */

static bool give_where(const invocation *v, kerf_condition c, const item *if_true, const item *if_false)
{
    const call where = {.kind = CALL_WHERE,
                        .condition = c,
                        .values = {value_of(if_true), value_of(if_false)},
                        .value_count = 2};
    return give_call(v->job, v->arguments, &where);
}

static bool where(const invocation *v)
{
    return give_where(v, v->arguments[0].condition, &v->arguments[1], &v->arguments[2]);
}

static bool fill(const invocation *v)
{
    return give_where(v, v->arguments[1].condition, &v->arguments[2], &v->arguments[0]);
}

static bool tril(const invocation *v)
{
    return give_where(v, kerf_if_tril(integer(v, 1)), &v->arguments[0], &v->arguments[2]);
}

static bool copy(const invocation *v)
{
    return item_to_call(v->job, v->arguments);
}

static bool write_into(job *j, kerf_tensor *out, item *result)
{
    if (!item_to_call(j, result))
        return false;
    if (j->call.out || j->call.kind >= CALL_ANY)
        return fault("only a select, a window's read or a concat can be assigned");
    j->call.out = out;
    return true;
}

static bool assign(const invocation *v)
{
    kerf_tensor *out = v->arguments[0].tensor;
    v->arguments[0] = v->arguments[1];
    return write_into(v->job, out, v->arguments);
}

/* The window engine */

static call reading(const invocation *v)
{
    return (call){.kind = CALL_READ, .values = {value_of(v->arguments)}, .value_count = 1};
}

/* Adds a window that spans an axis of the first argument. Returns NULL on failure. */
static kerf_window *add_window(call *c, const invocation *v, int axis, kerf_boundary boundary)
{
    const kerf_tensor *x = v->arguments[0].tensor;
    if (axis < 0 || axis >= x->rank) {
        fault("a window's axis must be from 0 to %d, not %d", x->rank - 1, axis);
        return NULL;
    }
    kerf_window *w = &c->windows[c->window_count++];
    *w = (kerf_window){.axis = axis, .boundary = boundary, .size = x->shape[axis]};
    return w;
}

static bool pad(const invocation *v)
{
    call c = reading(v);
    for (int i = 2; i < v->count; i += 3) {
        kerf_window *w = add_window(&c, v, integer(v, i), (kerf_boundary)integer(v, 1));
        if (!w)
            return false;
        w->start = kerf_int(-integer(v, i + 1));
        w->size += (int64_t)integer(v, i + 1) + integer(v, i + 2);
    }
    return give_call(v->job, v->arguments, &c);
}

static bool roll(const invocation *v)
{
    call c = reading(v);
    for (int i = 1; i < v->count; i += 2) {
        kerf_window *w = add_window(&c, v, integer(v, i), KERF_WRAP);
        if (!w)
            return false;
        w->start = kerf_int(-integer(v, i + 1));
    }
    return give_call(v->job, v->arguments, &c);
}

static bool crop(const invocation *v)
{
    call c = reading(v);
    for (int i = 0; i < 2; i++) {
        kerf_window *w = add_window(&c, v, integer(v, 1) + i, KERF_CONSTANT);
        if (!w)
            return false;
        w->size = integer(v, 2 + i);
        w->start = value_of(&v->arguments[4 + i]);
    }
    c.windows[1].reverse = value_of(&v->arguments[6]);
    return give_call(v->job, v->arguments, &c);
}

static bool reverse(const invocation *v)
{
    call c = reading(v);
    kerf_window *w = add_window(&c, v, integer(v, 1), KERF_CONSTANT);
    if (!w)
        return false;
    w->length = value_of(&v->arguments[2]);
    w->reverse = kerf_int(1);
    w->tail = KERF_TAIL_FORWARD;
    return give_call(v->job, v->arguments, &c);
}

static bool update(const invocation *v)
{
    const kerf_tensor *values = v->arguments[4].tensor;
    call c = {
        .kind = CALL_WRITE, .out = v->arguments[0].tensor, .values = {kerf_of(values)}, .value_count = 1};
    kerf_window *w = add_window(&c, v, integer(v, 2), (kerf_boundary)integer(v, 1));
    if (!w)
        return false;
    if (values->rank != c.out->rank || values->shape[w->axis] > w->size)
        return fault("update: the values must have the tensor's rank, and fit in it");
    w->size = values->shape[w->axis];
    w->start = value_of(&v->arguments[3]);
    return give_call(v->job, v->arguments, &c);
}

static bool concat(const invocation *v)
{
    call c = {.kind = CALL_CONCAT, .axis = integer(v, 0)};
    for (int i = 1; i < v->count; i++)
        c.values[c.value_count++] = value_of(&v->arguments[i]);
    return c.axis >= 0 ? give_call(v->job, v->arguments, &c) : fault("concat: the axis is negative");
}

/* The count engine */

static bool tally(const invocation *v)
{
    const call c = {.kind = (call_kind)v->variant,
                    .condition = v->arguments[0].condition,
                    .axis = v->count > 1 ? integer(v, 1) : EVERY_AXIS};
    return v->count == 1 || c.axis >= 0 ? give_call(v->job, v->arguments, &c) : fault("the axis is negative");
}

static bool mask_select(const invocation *v)
{
    const call c = {.kind = CALL_MASK_SELECT,
                    .condition = v->arguments[1].condition,
                    .values = {value_of(v->arguments)},
                    .value_count = 1};
    return give_call(v->job, v->arguments, &c);
}

/* A signature has a letter for each argument: an item_kind, n for an integer, v for a tensor or a number, or
   ? for anything. The group after a * comes any number of times. */
static const struct function {
    const char *name, *signature;
    bool (*apply)(const invocation *v);
    int variant;
} functions[] = {
    {"random", "tr", random_pattern, 0},
    {"random", "trr", random_pattern, 0},
    {"integers", "tnn", integers_pattern, 0},
    {"padding", "t", padding_pattern, 0},
    {"causal", "t", causal_pattern, 0},
    {"banned", "tn", banned_pattern, 0},
    {"perm", "t*n", reorder, false},
    {"flip", "t*n", reorder, true},
    {"index", "tn", index_along, 0},
    {"==", "tv", compare, KERF_EQ},
    {"!=", "tv", compare, KERF_NE},
    {"<", "tv", compare, KERF_LT},
    {"<=", "tv", compare, KERF_LE},
    {">", "tv", compare, KERF_GT},
    {">=", "tv", compare, KERF_GE},
    {"<", "it", band, KERF_LT},
    {">=", "it", band, KERF_GE},
    {"~", "c", negate, 0},
    {"&", "cc", join, false},
    {"|", "cc", join, true},
    {"where", "cvv", where, 0},
    {"fill", "tcv", fill, 0},
    {"tril", "tnv", tril, 0},
    {"copy", "t", copy, 0},
    {"assign", "t?", assign, 0},
    {"pad", "tb*nnn", pad, 0},
    {"roll", "t*nn", roll, 0},
    {"crop", "tnnnvvv", crop, 0},
    {"reverse", "tnt", reverse, 0},
    {"update", "tbnvt", update, 0},
    {"concat", "nt*t", concat, 0},
    {"any", "c", tally, CALL_ANY},
    {"any", "cn", tally, CALL_ANY},
    {"count", "c", tally, CALL_COUNT},
    {"count", "cn", tally, CALL_COUNT},
    {"nonzero", "c", tally, CALL_NONZERO},
    {"mask_select", "tc", mask_select, 0},
};

static bool fits(item *it, char letter)
{
    switch (letter) {
    case 'n':
        return it->kind == ITEM_NUMBER && it->number == floor(it->number) && fabs(it->number) <= INT32_MAX;
    case 'v':
        return it->kind == ITEM_NUMBER || it->kind == ITEM_TENSOR;
    case ITEM_CONDITION:
        return item_to_condition(it);
    default:
        return letter == '?' || letter == (char)it->kind;
    }
}

static bool matches(const char *signature, item *items, int count)
{
    const char *group = strchr(signature, '*'), *letter = signature;
    for (int i = 0; i < count; i++) {
        if (group && (letter == group || !*letter))
            letter = group + 1;
        if (!fits(&items[i], *letter++))
            return false;
    }
    return !*letter || letter == group;
}

bool apply_function(job *j, const char *name, item *items, int count)
{
    /* f_(x, ...) is assign(x, f(x, ...)). */
    const bool in_place = name[strlen(name) - 1] == '_' && items[0].kind == ITEM_TENSOR;
    const size_t length = strlen(name) - in_place;
    kerf_tensor *first = items[0].tensor;
    for (const struct function *f = functions; f < functions + sizeof functions / sizeof *f; f++)
        if (strlen(f->name) == length && strncmp(f->name, name, length) == 0 &&
            matches(f->signature, items, count))
            return f->apply(&(invocation){j, items, count, f->variant}) &&
                   (!in_place || write_into(j, first, items));
    return fault("there is no %s that takes these %d arguments", name, count);
}
