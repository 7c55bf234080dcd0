/* Comparisons, from rows of elements to rows of bits. */
#ifndef KERF_CPU_KERNELS_COMPARE_H
#define KERF_CPU_KERNELS_COMPARE_H

#include "cpu/simd/float_mode.h"
#include "cpu/simd/vector.h"

/* Integers need no NOT_BELOW, which is the opposite of ABOVE with the operands swapped. */
typedef enum test_kind { OUTSIDE, EQUAL, ABOVE, NOT_BELOW } test_kind;

/* The first four members are constants, so each combination compiles to a loop of its own. */
typedef struct test {
    test_kind kind;
    bool is_float;
    bool has_uniform_b;
    int width;
    bool has_pairs; /* of parts, which a uniform b repeats together */
    vec toggled;    /* the bits whose toggling in both operands makes them signed, and a the larger */
    vec mask;       /* the bits of a float that count */
    vec offset;     /* OUTSIDE: moves the range's first key to the lowest signed value */
    vec limit;      /* OUTSIDE: the last key, moved. Otherwise the smallest magnitude that is a NaN */
} test;

KF_ALWAYS_INLINE uint64_t sign_bit(int width)
{
    return UINT64_C(1) << (8 * width - 1);
}

KF_ALWAYS_INLINE uint64_t outside_bits(const test *t, vec a)
{
    if (t->is_float) {
        a &= t->mask;
        a ^= vec_signs(a, t->width) & vec_splat(sign_bit(t->width) - 1, t->width);
    }
    return vec_greater(vec_subtract(a, t->offset, t->width), t->limit, t->width);
}

/* For floats that the processor cannot compare. Magnitudes that are given their signs order as the values do,
   with both zeros alike. */
KF_ALWAYS_INLINE uint64_t small_float_bits(const test *t, vec a, vec b)
{
    const int width = t->width;
    const vec x = vec_give_sign(a & t->mask, a, width), y = vec_give_sign(b & t->mask, b, width);
    const uint64_t are_numbers = vec_greater(t->limit, vec_max(a & t->mask, b & t->mask, width), width);
    if (t->kind == EQUAL)
        return are_numbers & vec_equal(x, y, width);
    return are_numbers &
           vec_greater(x, t->kind == ABOVE ? y : vec_subtract(y, vec_splat(1, width), width), width);
}

KF_ALWAYS_INLINE uint64_t test_bits(const test *t, vec a, vec b)
{
    if (t->kind == OUTSIDE)
        return outside_bits(t, a);
    if (t->kind != EQUAL && (t->has_uniform_b || !t->is_float)) {
        a ^= t->toggled;
        b ^= t->toggled;
    }
    if (!t->is_float)
        return t->kind == EQUAL ? vec_equal(a, b, t->width) : vec_greater(a, b, t->width);
    if (t->width < 4)
        return small_float_bits(t, a, b);
    return vec_compare_floats(a, b,
                              t->kind == EQUAL   ? KERF_EQ
                              : t->kind == ABOVE ? KERF_GT
                                                 : KERF_GE,
                              t->width);
}

/* One row of each operand. */
typedef struct row_pair {
    const char *a, *b;
    vec uniform_b;
} row_pair;

KF_ALWAYS_INLINE uint64_t test_vector(const test *t, row_pair rows, int64_t at, int64_t bytes)
{
    const bool is_whole = bytes == VEC_BYTES;
    const vec a = is_whole ? vec_load(rows.a + at) : vec_load_part(rows.a + at, bytes);
    if (t->has_uniform_b)
        return test_bits(t, a, rows.uniform_b);
    return test_bits(t, a, is_whole ? vec_load(rows.b + at) : vec_load_part(rows.b + at, bytes));
}

KF_ALWAYS_INLINE uint64_t test_word(const test *t, row_pair rows, int64_t first, int64_t bytes)
{
    uint64_t word = 0;
    int64_t at = 0;
    for (; at + VEC_BYTES <= bytes; at += VEC_BYTES)
        word |= test_vector(t, rows, first + at, VEC_BYTES) << (at / t->width);
    if (at < bytes)
        word |= test_vector(t, rows, first + at, bytes - at) << (at / t->width);
    return word;
}

/* The bits of a vector that are whole bytes go straight to memory, which spares the vector ports. */
KF_ALWAYS_INLINE void test_whole_word(uint64_t *word, const test *t, row_pair rows, int64_t first)
{
    const int64_t bytes = VEC_BYTES / t->width / 8;
    if (bytes == 0) {
        *word = test_word(t, rows, first, (int64_t)KF_WORD_BITS * t->width);
        return;
    }
    for (int64_t i = 0; i * bytes < 8; i++) {
        const uint64_t bits = test_vector(t, rows, first + i * VEC_BYTES, VEC_BYTES);
        memcpy((char *)word + i * bytes, &bits, bytes);
    }
}

KF_ALWAYS_INLINE void test_rows(const kf_bit_rows *rows, kf_rows a, kf_rows b, test t)
{
    const kf_bit_rows bits = *rows;
    const int64_t bytes = bits.length * t.width, word_bytes = (int64_t)KF_WORD_BITS * t.width;
    for (int64_t row = 0; row < bits.count; row++) {
        uint64_t *word = bits.words + row * bits.pitch;
        row_pair pair = {a.first + row * a.pitch, b.first + row * b.pitch, {0}};
        if (t.has_uniform_b)
            pair.uniform_b =
                t.has_pairs ? vec_load_splat(pair.b, 2 * t.width) : vec_load_splat(pair.b, t.width);
        int64_t at = 0;
        for (; at + word_bytes <= bytes; at += word_bytes) {
            prefetch_run(pair.a + at, word_bytes, a.ahead);
            prefetch_run(pair.b + at, word_bytes, t.has_uniform_b ? 0 : b.ahead);
            test_whole_word(word++, &t, pair, at);
        }
        if (at < bytes) {
            prefetch_run(pair.a + at, bytes - at, a.ahead);
            prefetch_run(pair.b + at, bytes - at, t.has_uniform_b ? 0 : b.ahead);
            *word = test_word(&t, pair, at, bytes - at);
        }
    }
}

KF_ALWAYS_INLINE test test_of_range(const kf_key_range *range, bool is_float, int width)
{
    const uint64_t offset = range->first - sign_bit(width);
    return (test){OUTSIDE,
                  is_float,
                  .has_uniform_b = true,
                  .width = width,
                  .mask = vec_splat(range->kept, width),
                  .offset = vec_splat(offset, width),
                  .limit = vec_splat(range->last - offset, width)};
}

KF_ALWAYS_INLINE void outside_of_width(const kf_bit_rows *bits, const kf_rows *a, const kf_key_range *range,
                                       int width)
{
    if (range->is_float)
        test_rows(bits, *a, *a, test_of_range(range, true, width));
    else
        test_rows(bits, *a, *a, test_of_range(range, false, width));
}

__attribute__((noinline)) static void outside_in_rows(const kf_bit_rows *bits, const kf_rows *a,
                                                      const kf_key_range *range)
{
    KF_WITH_LANE_WIDTH(range->width, outside_of_width, bits, a, range);
}

KF_ALWAYS_INLINE void outside_in_one_vector(const kf_bit_rows *bits, const kf_rows *a,
                                            const kf_key_range *range, int width)
{
    const test t = test_of_range(range, range->is_float, width);
    *bits->words = outside_bits(&t, vec_load_part(a->first, bits->length * width));
}

static void test_outside(const kf_bit_rows *bits, const kf_rows *a, const kf_key_range *range)
{
    if (bits->count == 1 && bits->length * range->width <= VEC_BYTES)
        KF_WITH_LANE_WIDTH(range->width, outside_in_one_vector, bits, a, range);
    else
        outside_in_rows(bits, a, range);
}

KF_ALWAYS_INLINE void compare_rows(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, test t)
{
    if (b->uniform) {
        t.has_uniform_b = true;
        test_rows(bits, *a, *b, t);
        return;
    }
    test_rows(bits, *a, *b, t);
}

KF_ALWAYS_INLINE void compare_as(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b,
                                 kerf_relation relation, test t)
{
    const bool is_less = relation == KERF_LT || relation == KERF_LE;
    const kf_rows *first = is_less && !b->uniform ? b : a, *second = is_less && !b->uniform ? a : b;
    /* Inverting every bit reverses the order of integers, and inverting the sign that of floats. */
    if (is_less && b->uniform)
        t.toggled ^= ~t.mask;
    if (relation == KERF_EQ) {
        t.kind = EQUAL;
        compare_rows(bits, first, second, t);
    } else if (!t.is_float || relation == KERF_GT || relation == KERF_LT) {
        t.kind = ABOVE;
        compare_rows(bits, first, second, t);
    } else {
        t.kind = NOT_BELOW;
        compare_rows(bits, first, second, t);
    }
}

KF_ALWAYS_INLINE void compare_of_width(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b,
                                       kerf_relation relation, const kf_dtype_info *dtype, int width)
{
    if (dtype->family >= KF_FLOAT) {
        const test floats = {.is_float = true,
                             .width = width,
                             .has_pairs = width >= 4 && dtype->family == KF_COMPLEX,
                             .mask = vec_splat(sign_bit(width) - 1, width),
                             .limit = vec_splat(dtype->largest + dtype->has_infinity + 1, width)};
        compare_as(bits, a, b, relation, floats);
    } else {
        const uint64_t toggled = dtype->family == KF_SIGNED ? 0 : sign_bit(width);
        compare_as(bits, a, b, relation, (test){.width = width, .toggled = vec_splat(toggled, width)});
    }
}

/* Not inlined, so that its comparisons cannot be moved past a change of mode. */
__attribute__((noinline)) static void compare_reals(const kf_bit_rows *bits, const kf_rows *a,
                                                    const kf_rows *b, kerf_relation relation,
                                                    const kf_dtype_info *dtype)
{
    const int width = dtype->family == KF_COMPLEX ? dtype->width / 2 : dtype->width;
    KF_WITH_LANE_WIDTH(width, compare_of_width, bits, a, b, relation, dtype);
}

static void test_compare(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, kerf_relation relation,
                         const kf_dtype_info *dtype)
{
    if (dtype->family < KF_FLOAT || dtype->width < 4) {
        compare_reals(bits, a, b, relation, dtype);
        return;
    }
    const float_mode callers = enter_default_mode();
    compare_reals(bits, a, b, relation, dtype);
    restore_mode(callers);
}

#endif
