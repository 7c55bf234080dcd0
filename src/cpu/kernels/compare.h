/* Comparisons, from rows of elements to rows of bits. */
#ifndef KERF_CPU_KERNELS_COMPARE_H
#define KERF_CPU_KERNELS_COMPARE_H

#include "cpu/simd/vector.h"

typedef enum test_kind { OUTSIDE, EQUAL, ORDER } test_kind;

/* The first three members are constants, so each combination compiles to a loop of its own. */
typedef struct test {
    test_kind kind;
    bool is_float;
    int width;
    uint64_t invert; /* ORDER: all ones to turn a > b into a <= b */
    vec mask;        /* the bits of a float that count, or those to toggle in an integer */
    vec offset;      /* OUTSIDE: moves the range's first key to the lowest signed value */
    vec limit;       /* OUTSIDE: the last key, moved. Otherwise the largest magnitude that is no NaN */
} test;

ALWAYS_INLINE uint64_t sign_bit(int width)
{
    return UINT64_C(1) << (8 * width - 1);
}

ALWAYS_INLINE uint64_t outside_bits(const test *t, vec a)
{
    if (t->is_float) {
        a &= t->mask;
        a ^= vec_signs(a, t->width) & vec_splat(sign_bit(t->width) - 1, t->width);
    }
    return vec_greater(vec_subtract(a, t->offset, t->width), t->limit, t->width);
}

/* An integer that orders as the element does, with both zeros alike. */
ALWAYS_INLINE vec ordered(const test *t, vec v)
{
    if (!t->is_float)
        return t->kind == EQUAL ? v : v ^ t->mask;
    const vec signs = vec_signs(v, t->width);
    return vec_subtract((v & t->mask) ^ signs, signs, t->width);
}

ALWAYS_INLINE uint64_t test_bits(const test *t, vec a, vec b)
{
    if (t->kind == OUTSIDE)
        return outside_bits(t, a);
    const int width = t->width;
    const vec sign = vec_splat(sign_bit(width), width);
    const vec x = ordered(t, a), y = ordered(t, b);
    const uint64_t bits = t->kind == EQUAL
                              ? vec_greater(vec_splat(sign_bit(width) + 1, width), x ^ y ^ sign, width)
                              : vec_greater(x, y, width) ^ (t->invert & kf_low_bits(VEC_BYTES / width));
    if (!t->is_float)
        return bits;
    const vec room = vec_subtract(t->limit, a & t->mask, width) | vec_subtract(t->limit, b & t->mask, width);
    return bits & vec_greater(room, ~(vec){0}, width);
}

ALWAYS_INLINE uint64_t test_word(const test *t, const char *a, const char *b, int64_t count)
{
    const int64_t bytes = count * t->width;
    uint64_t word = 0;
    int64_t at = 0;
    for (; at + VEC_BYTES <= bytes; at += VEC_BYTES)
        word |= test_bits(t, vec_load(a + at), vec_load(b + at)) << (at / t->width);
    if (at < bytes)
        word |= test_bits(t, vec_load_part(a + at, bytes - at), vec_load_part(b + at, bytes - at))
                << (at / t->width);
    return word;
}

ALWAYS_INLINE void test_rows(const kf_bit_rows *rows, kf_rows a, kf_rows b, test t)
{
    const kf_bit_rows bits = *rows;
    for (int64_t row = 0; row < bits.count; row++) {
        uint64_t *word = bits.words + row * bits.pitch;
        const char *x = a.first + row * a.pitch;
        const char *y = t.kind == OUTSIDE ? x : b.first + row * b.pitch;
        int64_t i = 0;
        for (; i + KF_WORD_BITS <= bits.length; i += KF_WORD_BITS)
            *word++ = test_word(&t, x + i * t.width, y + i * t.width, KF_WORD_BITS);
        if (i < bits.length)
            *word = test_word(&t, x + i * t.width, y + i * t.width, bits.length - i);
    }
}

ALWAYS_INLINE void outside_of_width(const kf_bit_rows *bits, const kf_rows *a, const kf_key_range *range,
                                    int width)
{
    const uint64_t offset = range->first - sign_bit(width);
    test t = {OUTSIDE, .width = width, .mask = vec_splat(range->kept, width),
              .offset = vec_splat(offset, width), .limit = vec_splat(range->last - offset, width)};
    if (range->is_float) {
        t.is_float = true;
        test_rows(bits, *a, *a, t);
        return;
    }
    test_rows(bits, *a, *a, t);
}

static void test_outside(const kf_bit_rows *bits, const kf_rows *a, const kf_key_range *range)
{
    if (range->width == 1)
        outside_of_width(bits, a, range, 1);
    else if (range->width == 2)
        outside_of_width(bits, a, range, 2);
    else if (range->width == 4)
        outside_of_width(bits, a, range, 4);
    else
        outside_of_width(bits, a, range, 8);
}

ALWAYS_INLINE void compare_as(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b,
                              kerf_relation relation, test t)
{
    if (relation == KERF_EQ) {
        t.kind = EQUAL;
        test_rows(bits, *a, *b, t);
        return;
    }
    t.kind = ORDER;
    t.invert = relation == KERF_LE ? UINT64_MAX : 0;
    test_rows(bits, relation == KERF_LE ? *a : *b, relation == KERF_LE ? *b : *a, t);
}

ALWAYS_INLINE void compare_of_width(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b,
                                    kerf_relation relation, const kf_dtype_info *dtype, int width)
{
    if (dtype->family >= KF_FLOAT) {
        const test floats = {.is_float = true,
                             .width = width,
                             .mask = vec_splat(sign_bit(width) - 1, width),
                             .limit = vec_splat(dtype->largest + dtype->has_infinity, width)};
        compare_as(bits, a, b, relation, floats);
    } else {
        const uint64_t toggled = dtype->family == KF_SIGNED ? 0 : sign_bit(width);
        compare_as(bits, a, b, relation, (test){.width = width, .mask = vec_splat(toggled, width)});
    }
}

static void test_compare(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, kerf_relation relation,
                         const kf_dtype_info *dtype)
{
    const int width = dtype->family == KF_COMPLEX ? dtype->width / 2 : dtype->width;
    if (width == 1)
        compare_of_width(bits, a, b, relation, dtype, 1);
    else if (width == 2)
        compare_of_width(bits, a, b, relation, dtype, 2);
    else if (width == 4)
        compare_of_width(bits, a, b, relation, dtype, 4);
    else
        compare_of_width(bits, a, b, relation, dtype, 8);
}

#endif
