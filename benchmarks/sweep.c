/* Random workloads, written in the notation so that any of them can be run again alone. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "job/traffic.h"
#include "workloads.h"

enum { TOP_RANK = 8, LONGEST_ROW = 1 << 22, SIZING_EFFORT = 1 << 15 };

#define ONE_OF(d, choices) (choices)[dice_between(&(d)->dice, 0, sizeof(choices) / sizeof *(choices)-1)]

typedef struct text {
    char chars[MAX_PROGRAM];
    size_t length;
} text;

typedef struct shape {
    int rank;
    long long extents[TOP_RANK];
} shape;

/* A program in the making. */
typedef struct draft {
    dice dice;
    const char *dtype;
    shape shape;
    text definitions, call;
    char name; /* of the next tensor */
} draft;

__attribute__((format(printf, 2, 3))) static void put(text *t, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (t->length < sizeof t->chars)
        t->length += (size_t)vsnprintf(t->chars + t->length, sizeof t->chars - t->length, format, arguments);
    va_end(arguments);
}

static bool chance(draft *d, double probability)
{
    return dice_chance(&d->dice, probability);
}

static int between(draft *d, long long low, long long high)
{
    return (int)dice_between(&d->dice, low, high);
}

static int any_axis(draft *d, int lowest)
{
    return chance(d, 0.4) ? d->shape.rank - 1 : between(d, lowest, d->shape.rank - 1);
}

/* Each octave is as likely as any other, and powers of two are common. */
static long long draw_extent(draft *d, double low, double high)
{
    const double octaves = log2(low) + dice_fraction(&d->dice) * log2(fmax(high / low, 1));
    return llround(exp2(chance(d, 0.3) ? round(octaves) : octaves));
}

static shape draw_shape(draft *d, int lowest_rank, double elements)
{
    static const int ranks[] = {1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, TOP_RANK};
    shape s = {.rank = ONE_OF(d, ranks)};
    s.rank = s.rank < lowest_rank ? lowest_rank : s.rank;
    const double longest = fmin(chance(d, 0.5) ? 1024 : LONGEST_ROW, elements / exp2(s.rank));
    for (int axis = s.rank - 1; axis > 0; axis--) {
        const double even_share = pow(elements, 1.0 / (axis + 1));
        s.extents[axis] = axis == s.rank - 1 ? draw_extent(d, 1, longest)
                                             : draw_extent(d, 2, fmin(even_share * even_share, elements / 2));
        elements /= (double)s.extents[axis];
    }
    s.extents[0] = (long long)ceil(elements);
    return s;
}

/* Defines a tensor, within pattern(..., arguments) if there is a pattern. Returns its name. */
static char define(draft *d, const char *dtype, const shape *s, const char *pattern, const char *arguments)
{
    put(&d->definitions, "%c = %s%s%s", d->name, pattern, *pattern ? "(" : "", dtype);
    for (int axis = 0; axis < s->rank; axis++)
        put(&d->definitions, "%s%lld", axis ? ", " : "[", s->extents[axis]);
    put(&d->definitions, *pattern ? "], %s); " : "]%s; ", arguments);
    return d->name++;
}

/* Widens stored to hold its present shape at a step and with margins, and writes the slice that finds it. */
static void draw_slice(draft *d, shape *stored, text *slice)
{
    const int stepped = chance(d, 0.12) ? any_axis(d, 0) : -1,
              cropped = chance(d, 0.25) ? any_axis(d, 0) : -1;
    const int last = stepped > cropped ? stepped : cropped;
    for (int axis = 0; axis <= last; axis++) {
        const int step = axis == stepped ? between(d, 2, 4) : 1;
        const long long extent = stored->extents[axis] * step, widest = extent < 60 ? extent / 4 + 1 : 15;
        put(slice, axis ? ", " : "[");
        stored->extents[axis] = extent;
        if (axis == cropped) {
            const int margin = between(d, 1, widest);
            stored->extents[axis] += margin;
            put(slice, "%d", margin);
        }
        put(slice, step > 1 ? "::%d" : ":", step);
        if (axis == last)
            put(slice, "]");
    }
}

/* Defines a tensor, and returns a view of it with the given shape: perhaps sliced, permuted and flipped. */
static text draw_view(draft *d, const char *dtype, shape s, const char *pattern, const char *arguments)
{
    int axes[TOP_RANK] = {0};
    const bool shuffles = chance(d, 0.2), flipped = chance(d, 0.2);
    bool permuted = false;
    for (int axis = 0; axis < s.rank; axis++) {
        const int other = shuffles ? between(d, 0, axis) : axis;
        axes[axis] = axes[other];
        axes[other] = axis;
        permuted |= other != axis;
    }
    shape stored = s;
    for (int axis = 0; axis < s.rank; axis++)
        stored.extents[axes[axis]] = s.extents[axis];
    text slice = {0}, view = {0};
    draw_slice(d, &stored, &slice);
    put(&view, "%s%s%c%s", flipped ? "flip(" : "", permuted ? "perm(" : "",
        define(d, dtype, &stored, pattern, arguments), slice.chars);
    for (int axis = 0; axis < s.rank && permuted; axis++)
        put(&view, axis + 1 < s.rank ? ", %d" : ", %d)", axes[axis]);
    if (flipped) {
        const int axis = any_axis(d, 0);
        put(&view, axis > 0 && chance(d, 0.25) ? ", %d, %d)" : ", %d)", axis, axis - 1);
    }
    return view;
}

static text draw_data(draft *d, shape s)
{
    return draw_view(d, d->dtype, s, "", "");
}

static shape maybe_broadcast(draft *d)
{
    shape s = d->shape;
    const bool broadcasts = chance(d, 0.4);
    for (int axis = 0; axis < s.rank; axis++)
        if (broadcasts && chance(d, 0.5))
            s.extents[axis] = 1;
    return s;
}

/* One position for each index along the first axis. */
static char draw_positions(draft *d, long long low, long long high)
{
    shape s = d->shape;
    for (int axis = 1; axis < s.rank; axis++)
        s.extents[axis] = 1;
    text bounds = {0};
    put(&bounds, "%lld, %lld", low, high);
    return define(d, chance(d, 0.5) ? "i32" : "i64", &s, "integers", bounds.chars);
}

static text draw_mask(draft *d, shape s)
{
    static const char *const dtypes[] = {"bool", "bool", "bool", "bool", "bool", "bit", "bit", "i32"};
    static const double densities[] = {0.001, 0.01, 0.1, 0.5, 0.5, 0.9, 0.99};
    static const int runs[] = {1, 1, 1, 4, 32, 256, 4096};
    text arguments = {0};
    const double density = ONE_OF(d, densities);
    /* A source's block must hold enough runs to show the density. */
    put(&arguments, "%g, %.0f", density, fmin(ONE_OF(d, runs), 16384 * fmin(density, 1 - density)));
    return draw_view(d, ONE_OF(d, dtypes), s, "random", arguments.chars);
}

/* Holds for the 0 that fills write, so that repeating a call in place repeats its work. */
static const char *draw_relation(const draft *d)
{
    return d->dtype[0] == 'c' ? "!= 1" : d->dtype[0] == 'i' || d->dtype[0] == 'u' ? "< 50" : "<= 0.5";
}

static text draw_condition(draft *d, const text *x)
{
    text c = {0};
    const double kind = dice_fraction(&d->dice);
    if (kind < 0.2) {
        put(&c, "%s %s", x->chars, draw_relation(d));
    } else if (kind < 0.3 && d->shape.rank > 1) {
        const int axis = any_axis(d, 1);
        const long long extent = d->shape.extents[axis];
        put(&c, "index(%s, %d) >= %c", x->chars, axis, draw_positions(d, extent / 2, extent));
    } else {
        c = draw_mask(d, maybe_broadcast(d));
        if (kind < 0.4)
            put(&c, " | %s", draw_mask(d, maybe_broadcast(d)).chars);
    }
    return c;
}

/* Sends the call into a view of an existing tensor. */
static void assign_call(draft *d, const char *dtype)
{
    const text value = d->call;
    d->call = (text){0};
    put(&d->call, "assign(%s, %s)", draw_view(d, dtype, d->shape, "", "").chars, value.chars);
}

static void maybe_assign_call(draft *d)
{
    if (chance(d, 0.25))
        assign_call(d, d->dtype);
}

static void draw_copy(draft *d)
{
    put(&d->call, "copy(%s)", draw_data(d, d->shape).chars);
    maybe_assign_call(d);
}

static void draw_flip(draft *d)
{
    const text x = draw_data(d, d->shape);
    put(&d->call, "flip(%s, %d)", x.chars, any_axis(d, 0));
}

static void draw_spread(draft *d)
{
    put(&d->call, "%s", chance(d, 0.5) ? "1" : draw_data(d, maybe_broadcast(d)).chars);
    assign_call(d, d->dtype);
}

static void draw_swap(draft *d)
{
    const text x = draw_data(d, d->shape);
    put(&d->call, "flip_(%s, %d)", x.chars, any_axis(d, 0));
}

static void draw_fill(draft *d)
{
    const text x = draw_data(d, d->shape), condition = draw_condition(d, &x);
    const bool in_place = chance(d, 0.4);
    put(&d->call, "fill%s(%s, %s, 0)", in_place ? "_" : "", x.chars, condition.chars);
    if (!in_place)
        maybe_assign_call(d);
}

static void draw_where(draft *d)
{
    const text x = draw_data(d, d->shape), condition = draw_condition(d, &x);
    put(&d->call, "where(%s, %s, %s)", condition.chars, x.chars, draw_data(d, maybe_broadcast(d)).chars);
    maybe_assign_call(d);
}

static void draw_compare(draft *d)
{
    shape a = d->shape, b = maybe_broadcast(d);
    const bool outer = chance(d, 0.2);
    for (int axis = 0; axis < a.rank; axis++)
        if (outer && b.extents[axis] > 1 && chance(d, 0.7))
            a.extents[axis] = 1;
    put(&d->call, "%s", draw_data(d, a).chars);
    if (outer || chance(d, 0.7))
        put(&d->call, " %s %s", d->dtype[0] == 'c' ? "==" : ">", draw_data(d, b).chars);
    else
        put(&d->call, " %s", draw_relation(d));
    if (chance(d, 0.3))
        assign_call(d, chance(d, 0.5) ? "bit" : "bool");
}

static void draw_tril(draft *d)
{
    const long long *end = d->shape.extents + d->shape.rank;
    const text x = draw_data(d, d->shape);
    put(&d->call, "tril%s(%s, %lld, 0)", chance(d, 0.5) ? "_" : "", x.chars, (end[-1] - end[-2]) / 2);
}

static void draw_pad_or_roll(draft *d)
{
    static const char *const modes[] = {"constant", "edge", "reflect", "wrap"};
    const bool pads = chance(d, 0.6);
    put(&d->call, "%s(%s", pads ? "pad" : "roll", draw_data(d, d->shape).chars);
    if (pads)
        put(&d->call, ", '%s'", ONE_OF(d, modes));
    const int last = any_axis(d, 0);
    for (int axis = last > 0 && chance(d, 0.5) ? last - 1 : last; axis <= last; axis++) {
        const double most = (double)d->shape.extents[axis] / 4;
        put(&d->call, ", %d, %lld", axis, draw_extent(d, 1, most));
        if (pads)
            put(&d->call, ", %lld", draw_extent(d, 1, most));
    }
    put(&d->call, ")");
}

static void draw_crop(draft *d)
{
    const int axis = between(d, 1, d->shape.rank - 2);
    const long long *box = d->shape.extents + axis;
    shape image = d->shape;
    image.extents[axis] += box[0] / 4 + 1;
    image.extents[axis + 1] += box[1] / 4 + 1;
    put(&d->call, "crop(%s, %d, %lld, %lld", draw_data(d, image).chars, axis, box[0], box[1]);
    put(&d->call, ", %c", draw_positions(d, 0, box[0] / 4 + 1));
    put(&d->call, ", %c", draw_positions(d, 0, box[1] / 4 + 1));
    put(&d->call, ", %c)", draw_positions(d, 0, 1));
    maybe_assign_call(d);
}

static void draw_reverse(draft *d)
{
    const int axis = between(d, 1, d->shape.rank - 1);
    const long long extent = d->shape.extents[axis];
    put(&d->call, "reverse(%s, %d", draw_data(d, d->shape).chars, axis);
    put(&d->call, ", %c)", draw_positions(d, extent / 2, extent));
}

static void draw_update(draft *d)
{
    const int axis = between(d, 1, d->shape.rank - 1);
    const bool ring = chance(d, 0.4);
    shape cache = d->shape;
    cache.extents[axis] *= 2;
    put(&d->call, "update(%s, '%s', %d", draw_data(d, cache).chars, ring ? "wrap" : "skip", axis);
    put(&d->call, ", %c", draw_positions(d, 0, d->shape.extents[axis] * (ring ? 2 : 1)));
    put(&d->call, ", %s)", draw_data(d, d->shape).chars);
}

static void draw_concat(draft *d)
{
    const int axis = any_axis(d, 0), parts = between(d, 2, 4);
    put(&d->call, "concat(%d", axis);
    for (int i = 0; i < parts; i++) {
        shape part = d->shape;
        part.extents[axis] = between(d, 1, 2 * d->shape.extents[axis] / parts + 1);
        put(&d->call, ", %s", draw_data(d, part).chars);
    }
    put(&d->call, ")");
}

/* any could stop at the first true element, so its condition has none. */
static void draw_tally(draft *d)
{
    if (chance(d, 0.3))
        put(&d->call, "any(%s == 112", draw_data(d, d->shape).chars);
    else if (chance(d, 0.5))
        put(&d->call, "count(%s %s", draw_data(d, d->shape).chars, draw_relation(d));
    else
        put(&d->call, "count(%s", draw_mask(d, d->shape).chars);
    if (d->shape.rank > 1 && chance(d, 0.7))
        put(&d->call, ", %d", any_axis(d, 0));
    put(&d->call, ")");
}

static void draw_compaction(draft *d)
{
    const text mask = draw_mask(d, d->shape);
    if (chance(d, 0.4))
        put(&d->call, "nonzero(%s)", mask.chars);
    else
        put(&d->call, "mask_select(%s, %s)", draw_data(d, d->shape).chars, mask.chars);
}

/* An operation is listed as often as it should be drawn. */
static const struct operation {
    void (*draw)(draft *d);
    int lowest_rank;
} operations[] = {
    {draw_copy, 1},        {draw_copy, 1},        {draw_copy, 2},   {draw_flip, 1},    {draw_flip, 2},
    {draw_spread, 1},      {draw_swap, 1},        {draw_fill, 1},   {draw_fill, 1},    {draw_fill, 1},
    {draw_fill, 2},        {draw_where, 1},       {draw_where, 2},  {draw_compare, 1}, {draw_compare, 1},
    {draw_compare, 2},     {draw_tril, 2},        {draw_crop, 3},   {draw_reverse, 2}, {draw_update, 2},
    {draw_pad_or_roll, 1}, {draw_pad_or_roll, 2}, {draw_concat, 1}, {draw_tally, 1},   {draw_compaction, 1},
};

/* The result's shape holds about the given bytes of the program's dtype. */
static void write_program(char program[MAX_PROGRAM], dice seed, double bytes)
{
    static const kerf_dtype dtypes[] = {KERF_U8,   KERF_U8,  KERF_I8,  KERF_F8_E4M3, KERF_F16, KERF_F16,
                                        KERF_BF16, KERF_I16, KERF_F32, KERF_F32,     KERF_F32, KERF_I32,
                                        KERF_F64,  KERF_I64, KERF_C64, KERF_C128};
    draft d = {.dice = seed, .name = 'a'};
    const struct operation operation = ONE_OF(&d, operations);
    const kerf_dtype dtype = ONE_OF(&d, dtypes);
    d.dtype = kerf_dtype_name(dtype);
    d.shape = draw_shape(&d, operation.lowest_rank, bytes * 8 / kerf_dtype_bits(dtype));
    operation.draw(&d);
    put(&d.definitions, "%s", d.call.chars);
    (void)snprintf(program, MAX_PROGRAM, "%s", d.definitions.chars);
}

void draw_program(char program[MAX_PROGRAM], const machine *m, uint64_t seed, int index, scale s)
{
    /* A little over the promise, since sizing takes few samples. */
    static const double goals[] = {[SCALE_FULL] = 208e6, [SCALE_SIXTEENTH] = 13e6, [SCALE_CACHE] = 1e5};
    dice seeds = splitmix_next(&seed) + (uint64_t)index;
    seeds = splitmix_next(&seeds);
    /* A program grows until it moves enough. One that would take too much memory gives way to another. */
    for (;;) {
        const dice candidate = splitmix_next(&seeds);
        for (double bytes = 0.55 * goals[s]; bytes < 8 * goals[s];) {
            write_program(program, candidate, bytes);
            job *j = job_open(m, program);
            const double moved = j ? traffic_of(j, SIZING_EFFORT).moved : INFINITY;
            job_close(j);
            if (moved >= goals[s])
                return;
            bytes *= 1.1 * goals[s] / (moved + 1);
        }
    }
}
