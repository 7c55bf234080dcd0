/* Draws dtypes and scalars. */
#include <float.h>
#include <math.h>

#include "conform/draft.h"

kerf_dtype draw_dtype(draft *d)
{
    static const kerf_dtype common[] = {KERF_U8, KERF_F16, KERF_BF16, KERF_F32, KERF_BOOL, KERF_BIT};
    return chance(d->source, 30) ? PICK(d->source, common)
                                 : (kerf_dtype)between(d->source, KERF_BOOL, KERF_BIT);
}

kerf_dtype draw_byte_dtype(draft *d)
{
    const kerf_dtype dtype = draw_dtype(d);
    return dtype == KERF_BIT ? KERF_U8 : dtype;
}

kerf_dtype draw_mask_dtype(draft *d)
{
    if (chance(d->source, 25))
        return (kerf_dtype)between(d->source, KERF_I8, KERF_U64);
    return chance(d->source, 60) ? KERF_BOOL : KERF_BIT;
}

kerf_dtype draw_truth_dtype(draft *d)
{
    static const kerf_dtype dtypes[] = {KERF_BOOL, KERF_BOOL, KERF_BOOL, KERF_BIT,
                                        KERF_BIT,  KERF_U8,   KERF_U32};
    return PICK(d->source, dtypes);
}

kerf_dtype draw_agreeing(draft *d, kerf_dtype dtype)
{
    if (!is_truth(dtype) || chance(d->source, 65))
        return dtype;
    return dtype == KERF_BOOL ? KERF_BIT : KERF_BOOL;
}

static int64_t wild_integer(random_source *source)
{
    static const int powers[] = {7, 8, 15, 16, 24, 31, 31, 32, 32, 53, 60, 61, 62, 63, 63, 63, 63};
    if (chance(source, 15))
        return (int64_t)random_bits(source);
    const uint64_t power = UINT64_C(1) << PICK(source, powers);
    const uint64_t offset = (uint64_t)between(source, -2, 2);
    return (int64_t)((chance(source, 50) ? power : -power) + offset);
}

int64_t draw_integer(random_source *source, int64_t low, int64_t high)
{
    return chance(source, 8) ? wild_integer(source) : between(source, low, high);
}

static uint64_t notable_float(random_source *source, kerf_dtype dtype)
{
    const uint64_t largest = largest_bits(dtype);
    const uint64_t magnitudes[] = {0,
                                   0,
                                   largest,
                                   largest + 1,
                                   largest + 1,
                                   sign_bit(dtype) - 1,
                                   encode_float(dtype, 0.1),
                                   encode_float(dtype, 1),
                                   encode_float(dtype, below(source, 400)),
                                   random_bits(source) % largest};
    const uint64_t magnitude = PICK(source, magnitudes);
    return chance(source, 40) ? magnitude | sign_bit(dtype) : magnitude;
}

uint64_t palette_bits(uint64_t palette, kerf_dtype dtype, int index)
{
    random_source source = random_stream(palette, (uint64_t)index / 3);
    uint64_t centre;
    if (is_floating(dtype))
        centre = notable_float(&source, dtype);
    else if (is_truth(dtype) || chance(&source, 35))
        centre = (uint64_t)between(&source, -1, 2);
    else
        centre = chance(&source, 30) ? sign_bit(dtype) : (uint64_t)wild_integer(&source);
    return truncated(dtype, centre + (uint64_t)(index % 3) - 1);
}

static uint64_t from_palette(draft *d, kerf_dtype dtype)
{
    return palette_bits(d->c->palette, dtype, below(d->source, PALETTE_SIZE));
}

/* One of the dtype's values; or the tie above it, or a double just to one side of that tie. */
static double draw_float(draft *d, kerf_dtype dtype, bool may_overflow)
{
    const uint64_t bits = from_palette(d, dtype);
    const double value = decode_float(dtype, bits);
    const bool is_largest = (bits & ~sign_bit(dtype)) == largest_bits(dtype);
    if (!isfinite(value) || (is_largest && !may_overflow) || chance(d->source, 55))
        return value;
    const double gap =
        is_largest ? value - decode_float(dtype, bits - 1) : decode_float(dtype, bits + 1) - value;
    const double tie = value + gap / 2;
    if (chance(d->source, 40))
        return tie;
    return nextafter(tie, chance(d->source, 50) || part_bits(dtype) == 64 ? value : 2 * tie);
}

/* The same number as a value of any kind that holds it. An integer may then move by one, to a number that no
   double holds. */
static kerf_value of_any_kind(draft *d, double value, bool may_move)
{
    if (value != floor(value) || fabs(value) >= 0x1p63 || chance(d->source, 50))
        return kerf_float(value);
    const int64_t integer =
        (int64_t)value + (may_move && fabs(value) > 0x1p53 ? between(d->source, -1, 1) : 0);
    return integer >= 0 && chance(d->source, 30) ? kerf_uint((uint64_t)integer) : kerf_int(integer);
}

static kerf_value draw_near_palette(draft *d, kerf_dtype dtype, bool may_overflow)
{
    if (is_complex(dtype) && chance(d->source, 75)) {
        const double re = draw_float(d, dtype, may_overflow);
        return kerf_complex(re, draw_float(d, dtype, may_overflow));
    }
    if (!is_complex(dtype) && chance(d->source, 8))
        return chance(d->source, 50) ? kerf_lowest() : kerf_highest();
    if (is_floating(dtype))
        return of_any_kind(d, draw_float(d, dtype, may_overflow), true);
    const uint64_t bits = is_truth(dtype) ? random_bits(d->source) & 1U : from_palette(d, dtype);
    if (!is_signed(dtype))
        return bits < UINT64_C(1) << 53 ? of_any_kind(d, (double)bits, false) : kerf_uint(bits);
    const int64_t integer = sign_extended(dtype, bits);
    return fabs((double)integer) < 0x1p53 ? of_any_kind(d, (double)integer, false) : kerf_int(integer);
}

static kerf_value wild_scalar(random_source *source)
{
    static const double reals[] = {0,     0.1,  0.5,    2.5,    255.5,   464,      65520,        1e9, 0x1p53,
                                   1e-46, 1e39, 0x1p63, 0x1p64, DBL_MAX, INFINITY, DBL_TRUE_MIN, NAN};
    if (chance(source, 30))
        return chance(source, 70) ? kerf_int(wild_integer(source))
                                  : kerf_uint((uint64_t)wild_integer(source));
    const double magnitude = chance(source, 25) ? (double)wild_integer(source) : PICK(source, reals);
    return kerf_float(chance(source, 50) ? magnitude : -magnitude);
}

kerf_value draw_stored_scalar(draft *d, kerf_dtype dtype)
{
    if (!chance(d->source, 2))
        return draw_near_palette(d, dtype, false);
    if (d->c->expectation == EXPECT_SUCCESS)
        d->c->expectation = EXPECT_EITHER;
    return wild_scalar(d->source);
}

kerf_value draw_compared_scalar(draft *d, kerf_dtype dtype)
{
    if (chance(d->source, 18))
        return wild_scalar(d->source);
    if (!is_floating(dtype) && chance(d->source, 15)) {
        const uint64_t bits = from_palette(d, dtype);
        const double whole = is_signed(dtype) ? (double)sign_extended(dtype, bits) : (double)bits;
        return kerf_float(whole + (chance(d->source, 50) ? 0.5 : -0.5));
    }
    return draw_near_palette(d, dtype, true);
}
