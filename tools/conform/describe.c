/* Prints a case, and the place where two runs of it differ. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "conform/case.h"

static void print_list(FILE *stream, const char *label, const int64_t *values, int count)
{
    fprintf(stream, "%s[", label);
    for (int i = 0; i < count; i++)
        fprintf(stream, "%s%" PRId64, i > 0 ? ", " : "", values[i]);
    fputc(']', stream);
}

static void print_tensor(FILE *stream, const random_case *c, const char *label, const kerf_tensor *t)
{
    if (t)
        fprintf(stream, " %s t%d", label, (int)(t - c->tensors));
}

static void print_value(FILE *stream, const random_case *c, const char *label, kerf_value value)
{
    if (value.kind == KERF_VALUE_TENSOR)
        print_tensor(stream, c, label, value.as.tensor);
    else if (value.kind == KERF_VALUE_FLOAT)
        fprintf(stream, " %s float(%.17g)", label, value.as.real);
    else if (value.kind == KERF_VALUE_INT)
        fprintf(stream, " %s int(%" PRId64 ")", label, value.as.integer);
    else if (value.kind == KERF_VALUE_UINT)
        fprintf(stream, " %s uint(%" PRIu64 ")", label, value.as.natural);
    else if (value.kind == KERF_VALUE_COMPLEX)
        fprintf(stream, " %s complex(%.17g, %.17g)", label, value.as.parts[0], value.as.parts[1]);
    else if (value.kind != KERF_VALUE_NONE)
        fprintf(stream, " %s %s", label, value.kind == KERF_VALUE_LOWEST ? "lowest" : "highest");
}

static void print_bound(FILE *stream, const random_case *c, const char *label, const kerf_bound *bound)
{
    fprintf(stream, " %s %" PRId64, label, bound->constant);
    print_tensor(stream, c, "+", bound->tensor);
    if (bound->adds_index)
        fprintf(stream, " + index(%d)", bound->axis);
}

static void print_term(FILE *stream, const random_case *c, const kerf_term *term)
{
    static const char *const kinds[] = {"", "mask", "compare", "band", "nan", "inf", "finite", "close"};
    static const char *const relations[] = {"==", "!=", "<", "<=", ">", ">="};
    fputs(term->negated ? " not" : "", stream);
    print_tensor(stream, c, kinds[term->kind], term->a);
    if (term->kind == KERF_TERM_COMPARE) {
        print_value(stream, c, relations[term->as.compare.relation], term->as.compare.b);
    } else if (term->kind == KERF_TERM_INF) {
        fprintf(stream, " of sign %d", term->as.sign);
    } else if (term->kind == KERF_TERM_CLOSE) {
        const kerf_tolerance *tolerance = &term->as.close.tolerance;
        print_value(stream, c, "to", term->as.close.b);
        fprintf(stream, " relative %a absolute %a equal_nan %d", tolerance->relative, tolerance->absolute,
                tolerance->equal_nan);
    } else if (term->kind == KERF_TERM_BAND) {
        fprintf(stream, " band along %d", term->as.band.axis);
        print_bound(stream, c, "from", &term->as.band.low);
        print_bound(stream, c, "to", &term->as.band.high);
    }
}

static const char *const boundaries[] = {"skip", "constant", "edge", "reflect", "wrap"};

static void print_windows(FILE *stream, const random_case *c, const kerf_window *windows, int count)
{
    static const char *const tails[] = {"skip", "constant", "forward"};
    for (int i = 0; i < count; i++) {
        const kerf_window *w = &windows[i];
        fprintf(stream, "\n    window along %d: size %" PRId64 " boundary %s tail %s", w->axis, w->size,
                boundaries[w->boundary], tails[w->tail]);
        print_value(stream, c, "start", w->start);
        print_value(stream, c, "length", w->length);
        print_value(stream, c, "reverse", w->reverse);
    }
}

static void print_arguments(FILE *stream, const random_case *c)
{
    static const char *const joins[] = {"and", "or", "xor"};
    const case_arguments *a = &c->arguments;
    print_tensor(stream, c, "out", a->out);
    print_tensor(stream, c, "total", a->total);
    print_tensor(stream, c, "x", a->x);
    print_tensor(stream, c, "with", a->y);
    print_value(stream, c, "value", a->value);
    print_value(stream, c, "else", a->other);
    if (a->number != 0)
        fprintf(stream, " number %" PRId64, a->number);
    if (a->boundary != KERF_SKIP)
        fprintf(stream, " boundary %s", boundaries[a->boundary]);
    if (a->axis_count == KERF_ALL_AXES)
        fputs(" all axes", stream);
    for (int i = 0; i < a->axis_count; i++) {
        fprintf(stream, " axis %d", a->axes[i]);
        if (a->shifts[i] != 0)
            fprintf(stream, " by %" PRId64, a->shifts[i]);
    }
    for (int i = 0; i < a->range_count; i++)
        print_list(stream, " range ", (int64_t[]){a->ranges[i].start, a->ranges[i].stop, a->ranges[i].step},
                   3);
    for (const kerf_padding *p = a->paddings; p < a->paddings + a->padding_count; p++)
        fprintf(stream, " axis %d by [%" PRId64 ", %" PRId64 "]", p->axis, p->before, p->after);
    for (int i = 0; i < a->part_count; i++)
        print_tensor(stream, c, "part", a->parts[i]);
    for (int i = 0; i < a->condition.count; i++) {
        fprintf(stream, "\n  %s", i == 0 ? "if" : joins[a->condition.join]);
        print_term(stream, c, &a->condition.terms[i]);
    }
    if (a->transfer_count == 0)
        print_windows(stream, c, a->windows, a->window_count);
    for (const kerf_transfer *t = a->transfers; t < a->transfers + a->transfer_count; t++) {
        print_tensor(stream, c, "\n  into", t->x);
        print_tensor(stream, c, "from", t->values);
        print_windows(stream, c, t->windows, t->count);
    }
}

void case_describe(FILE *stream, const random_case *c)
{
    fprintf(stream, "case %" PRIu64 ": kerf_%s", c->number, c->operation->name);
    print_arguments(stream, c);
    if (c->destination == DESTINATION_NEW)
        fputs("\n  the result is new, and is then copied to out", stream);
    else if (c->destination != DESTINATION_EXISTING)
        fprintf(stream, "\n  the result may reuse a %sdense copy of t%d, and is then copied to out",
                c->destination == DESTINATION_REUSE_SHARED ? "shared " : "", c->donor);
    for (int i = 0; i < c->operand_count; i++) {
        const case_operand *operand = &c->operands[i];
        const kerf_tensor *t = &operand->layout;
        const int64_t origin = operand->origin - 8 * c->regions[operand->region].offset;
        fprintf(stream, "\n  t%d: %s", i, kerf_dtype_name(t->dtype));
        print_list(stream, " ", t->shape, t->rank);
        print_list(stream, " strides ", t->strides, t->rank);
        fprintf(stream, " at %s %" PRId64 " of region %d", t->dtype == KERF_BIT ? "bit" : "byte",
                t->dtype == KERF_BIT ? origin : origin / 8, operand->region);
    }
    fputc('\n', stream);
}

/* Finds the element of an output that holds a bit of the image, and that element's first bit. */
static bool find_element(const case_operand *operand, int64_t bit, int64_t *index, int64_t *first_bit)
{
    const kerf_tensor *t = &operand->layout;
    const bit_span span = operand_span(operand);
    if (!operand->is_written || bit < span.low || bit >= span.high)
        return false;
    const int bits = kerf_dtype_bits(t->dtype);
    int64_t left = (bit - span.low) / bits;
    *first_bit = span.low + left * bits;
    uint32_t done = 0;
    for (int step = 0; step < t->rank; step++) {
        int axis = -1;
        for (int other = 0; other < t->rank; other++)
            if (!(done >> other & 1U) && (axis < 0 || llabs(t->strides[other]) > llabs(t->strides[axis])))
                axis = other;
        done |= 1U << axis;
        const int64_t stride = llabs(t->strides[axis]);
        const int64_t steps = stride == 0 ? 0 : smaller(left / stride, t->shape[axis] - 1);
        left -= steps * stride;
        index[axis] = t->strides[axis] < 0 ? t->shape[axis] - 1 - steps : steps;
    }
    return left == 0;
}

static void print_bits(FILE *stream, const char *label, const unsigned char *image, int64_t first_bit,
                       int bits)
{
    fprintf(stream, "%s 0x", label);
    if (bits == 1)
        fprintf(stream, "%d", image[first_bit / 8] >> first_bit % 8 & 1);
    for (int i = bits / 8 - 1; i >= 0; i--)
        fprintf(stream, "%02x", image[first_bit / 8 + i]);
}

static void describe_difference(FILE *stream, const random_case *c, int64_t offset,
                                const unsigned char *expected, const unsigned char *actual)
{
    const int64_t bit = 8 * offset + __builtin_ctz(expected[offset] ^ actual[offset]);
    int64_t index[KERF_MAX_RANK];
    int64_t first_bit = 0;
    int found = 0;
    while (found < c->operand_count && !find_element(&c->operands[found], bit, index, &first_bit))
        found++;

    int bits = 8;
    if (found < c->operand_count) {
        bits = kerf_dtype_bits(c->operands[found].layout.dtype);
        fprintf(stream, "  the first wrong element is t%d", found);
        print_list(stream, "", index, c->operands[found].layout.rank);
    } else {
        int region = c->region_count - 1;
        while (c->regions[region].offset > offset)
            region--;
        first_bit = 8 * offset;
        fprintf(stream, "  memory outside the output changed, at byte %" PRId64 " of region %d",
                offset - c->regions[region].offset, region);
    }
    print_bits(stream, ": expected", expected, first_bit, bits);
    print_bits(stream, ", found", actual, first_bit, bits);
    fputc('\n', stream);
}

bool case_images_match(FILE *stream, const random_case *c, const unsigned char *expected,
                       const unsigned char *actual)
{
    if (memcmp(expected, actual, (size_t)c->image_bytes) == 0)
        return true;
    int64_t offset = 0;
    while (expected[offset] == actual[offset])
        offset++;
    describe_difference(stream, c, offset, expected, actual);
    return false;
}
