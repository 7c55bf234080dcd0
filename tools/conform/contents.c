/* Fills a case's image: random bytes, and over each operand's span the values that its role calls for. */
#include <string.h>

#include "conform/draft.h"

/* A span as an array of elements, or of the parts of complex ones. */
typedef struct cells {
    unsigned char *image;
    int64_t first_bit, count;
    int bits;
} cells;

static void store(const cells *to, int64_t index, uint64_t value)
{
    store_bits(to->image, to->first_bit + index * to->bits, to->bits, value);
}

/* Runs let kernels skip whole vectors and blocks. */
static int64_t draw_longest_run(random_source *source)
{
    static const int64_t lengths[] = {1, 1, 1, 1, 1, 4, 20, 70, 600, 9000};
    return PICK(source, lengths);
}

/* One element that may differ from all the rest, and so decide an any or an all. */
static void add_needle(random_source *source, const cells *to, uint64_t value)
{
    if (to->count > 0 && chance(source, 60))
        store(to, between(source, 0, to->count - 1), value);
}

static void fill_mask(random_source *source, const cells *to)
{
    static const int per_thousand[] = {0, 1, 10, 100, 500, 500, 500, 900, 990, 999, 1000};
    const int density = PICK(source, per_thousand);
    const int64_t longest = draw_longest_run(source);
    const bool only_ones = chance(source, 50);
    for (int64_t i = 0; i < to->count;) {
        const bool is_true = below(source, 1000) < density;
        for (const int64_t end = smaller(i + between(source, 1, longest), to->count); i < end; i++) {
            /* A lone bit anywhere in the element finds a kernel that looks at only a part of it. */
            const uint64_t truth = only_ones ? 1 : UINT64_C(1) << (random_bits(source) & (to->bits - 1));
            store(to, i, is_true ? truth : 0);
        }
    }
    add_needle(source, to, density < 500);
}

static void fill_compared(random_source *source, const cells *to, uint64_t palette, kerf_dtype dtype)
{
    static const int variety[] = {1, 2, 3, 6, PALETTE_SIZE, PALETTE_SIZE, PALETTE_SIZE};
    const int used = PICK(source, variety);
    uint64_t values[PALETTE_SIZE];
    for (int i = 0; i < used; i++)
        values[i] = palette_bits(palette, dtype, i);
    const int64_t longest = draw_longest_run(source);
    const int random_percent = chance(source, 50) ? 0 : 30;
    for (int64_t i = 0; i < to->count;) {
        const uint64_t value =
            chance(source, random_percent) ? random_bits(source) : values[below(source, used)];
        for (const int64_t end = smaller(i + between(source, 1, longest), to->count); i < end; i++)
            store(to, i, value);
    }
    add_needle(source, to, palette_bits(palette, dtype, below(source, PALETTE_SIZE)));
}

static void fill_positions(random_source *source, const cells *to, int64_t low, int64_t high)
{
    const bool is_tame = chance(source, 50);
    for (int64_t i = 0; i < to->count; i++)
        store(to, i, (uint64_t)(is_tame ? between(source, low, high) : draw_integer(source, low, high)));
}

void case_fill(const random_case *c, unsigned char *image)
{
    random_source source = c->source;
    for (int64_t offset = 0; offset < c->image_bytes; offset += 8) {
        const uint64_t noise = random_bits(&source);
        memcpy(image + offset, &noise, sizeof noise);
    }
    for (int i = 0; i < c->operand_count; i++) {
        const case_operand *operand = &c->operands[i];
        const kerf_dtype dtype = operand->layout.dtype;
        const bit_span span = operand_span(operand);
        const cells to = {image, span.low, (span.high - span.low) / part_bits(dtype), part_bits(dtype)};
        if (operand->content == CONTENT_POSITIONS)
            fill_positions(&source, &to, operand->low, operand->high);
        else if (operand->content == CONTENT_MASK ||
                 (operand->content == CONTENT_COMPARED && is_truth(dtype)))
            fill_mask(&source, &to);
        else if (operand->content == CONTENT_COMPARED)
            fill_compared(&source, &to, c->palette, dtype);
    }
}
