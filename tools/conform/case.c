/* Draws a whole case, and lays its regions out in the image. */
#include <stddef.h>
#include <string.h>

#include "conform/draft.h"

enum { GUARD_BYTES = 128, ALLOCATION_ALIGNMENT = 16 };

const case_operation *case_operation_at(int index)
{
    const case_operation *const lists[] = {select_operations, window_operations, count_operations};
    for (int i = 0; i < COUNT_OF(lists); i++)
        for (const case_operation *operation = lists[i]; operation->name; operation++)
            if (index-- == 0)
                return operation;
    return NULL;
}

static const case_operation *draw_operation(random_source *source)
{
    const case_operation *chosen = NULL;
    int total = 0;
    for (int i = 0; case_operation_at(i); i++) {
        const case_operation *operation = case_operation_at(i);
        total += operation->weight;
        if (below(source, total) < operation->weight)
            chosen = operation;
    }
    return chosen;
}

/* The reference takes most of a run's time, and the last two classes take over half of that. They are the
   ones that reach threads, streaming stores and grids of many blocks. */
static int64_t draw_budget(random_source *source)
{
    static const struct {
        int per_thousand;
        int64_t least, most;
    } classes[] = {{200, 1, 20},      {400, 20, 400},       {310, 400, 5000},
                   {77, 5000, 40000}, {12, 100000, 300000}, {1, 500000, 2000000}};
    int i = 0;
    for (int left = below(source, 1000); left >= classes[i].per_thousand; i++)
        left -= classes[i].per_thousand;
    return between(source, classes[i].least, classes[i].most);
}

static int64_t round_down(int64_t value, int64_t multiple)
{
    return value - (value % multiple + multiple) % multiple;
}

static int64_t round_up(int64_t value, int64_t multiple)
{
    return -round_down(-value, multiple);
}

/* The whole bytes that a region's operands may touch. Bits are written in aligned 32-bit words. */
static bit_span region_span(const random_case *c, int region)
{
    bit_span all = {INT64_MAX, INT64_MIN};
    for (int i = 0; i < c->operand_count; i++) {
        const case_operand *operand = &c->operands[i];
        const bit_span span = operand_span(operand);
        if (operand->region != region || span.low == span.high)
            continue;
        const int64_t unit = operand->is_written && operand->layout.dtype == KERF_BIT ? 32 : 8;
        all.low = smaller(all.low, round_down(span.low, unit));
        all.high = larger(all.high, round_up(span.high, unit));
    }
    return all.low < all.high ? all : (bit_span){0, 0};
}

/* An exact region keeps its misalignment, so up to 15 bytes before it are inside its allocation. */
static void lay_out(random_case *c, bool exact)
{
    const int64_t guard = exact ? 0 : GUARD_BYTES;
    for (int region = 0; region < c->region_count; region++) {
        const bit_span span = region_span(c, region);
        const int64_t start = round_down(span.low / 8, exact ? ALLOCATION_ALIGNMENT : GUARD_BYTES) - guard;
        c->regions[region] = (case_region){c->image_bytes, span.high / 8 + guard - start};
        for (int i = 0; i < c->operand_count; i++)
            if (c->operands[i].region == region)
                c->operands[i].origin += 8 * (c->image_bytes - start);
        c->image_bytes += round_up(c->regions[region].bytes, GUARD_BYTES);
    }
}

void case_generate(random_case *c, const case_options *options, uint64_t number)
{
    static const int wildness[] = {0, 0, 12, 12, 25, 25, 45, 70};
    static const int aliasing[] = {0, 0, 0, 40, 90};
    memset(c, 0, offsetof(random_case, operands));
    c->number = number;
    c->source = random_stream(options->seed, number);
    c->palette = random_bits(&c->source);
    c->operation = draw_operation(&c->source);
    if (options->operation)
        c->operation = options->operation;

    draft d = {.c = c, .a = &c->arguments, .source = &c->source, .budget = draw_budget(&c->source)};
    if (options->elements > 0)
        d.budget = between(d.source, (options->elements + 1) / 2, options->elements);
    d.wildness = PICK(d.source, wildness);
    d.aliasing = PICK(d.source, aliasing);
    d.order = chance(d.source, 10) ? random_bits(d.source) : 0;
    c->operation->draw(&d);
    lay_out(c, options->exact);
}
