/* What the instruction sets without mask registers have in common. Each of their headers adds:

     vec_top_bits     the bits of a vector whose lanes are all ones or all zeros
     vec_widen_bytes  each byte of a word, eight times over */
#ifndef KERF_CPU_SIMD_MASKLESS_H
#define KERF_CPU_SIMD_MASKLESS_H

#if VEC_BYTES == 32
#include "cpu/simd/avx2.h"
#elif defined(__x86_64__)
#include "cpu/simd/sse2.h"
#else
#include "cpu/simd/neon.h"
#endif

#define COMPRESSES 0
enum { STORES_GAPS = false };

KF_ALWAYS_INLINE uint64_t vec_greater(vec a, vec b, int width)
{
    switch (width) {
    case 1:
        return vec_top_bits((vec)((vec_i8)a > (vec_i8)b), width);
    case 2:
        return vec_top_bits((vec)((vec_i16)a > (vec_i16)b), width);
    case 4:
        return vec_top_bits((vec)((vec_i32)a > (vec_i32)b), width);
    default:
        return vec_top_bits((vec)((vec_i64)a > (vec_i64)b), width);
    }
}

KF_ALWAYS_INLINE uint64_t vec_equal(vec a, vec b, int width)
{
    switch (width) {
    case 1:
        return vec_top_bits((vec)(a == b), width);
    case 2:
        return vec_top_bits((vec)((vec_i16)a == (vec_i16)b), width);
    case 4:
        return vec_top_bits((vec)((vec_i32)a == (vec_i32)b), width);
    default:
        return vec_top_bits((vec)((vec_i64)a == (vec_i64)b), width);
    }
}

KF_ALWAYS_INLINE uint64_t vec_compare_floats(vec a, vec b, kerf_relation relation, int width)
{
    if (width == 4) {
        const vec_f32 x = (vec_f32)a, y = (vec_f32)b;
        return vec_top_bits((vec)(relation == KERF_EQ   ? x == y
                                  : relation == KERF_GT ? x > y
                                                        : x >= y),
                            width);
    }
    const vec_f64 x = (vec_f64)a, y = (vec_f64)b;
    return vec_top_bits((vec)(relation == KERF_EQ ? x == y : relation == KERF_GT ? x > y : x >= y), width);
}

KF_ALWAYS_INLINE vec vec_give_sign(vec magnitudes, vec signs, int width)
{
    return vec_subtract(magnitudes ^ vec_signs(signs, width), vec_signs(signs, width), width);
}

/* All ones in each lane whose bit is set. */
KF_ALWAYS_INLINE vec lanes_of_bits(uint64_t bits, int width)
{
    if (width == 1) {
        const vec own = vec_splat(0x8040201008040201, 8);
        return (vec)((vec_widen_bytes((uint32_t)bits) & own) == own);
    }
    if (width == 2) {
        vec_u16 own = {0};
        for (int i = 0; i < VEC_BYTES / 2; i++)
            own[i] = (uint16_t)(1U << i);
        return (vec)(((vec_u16)vec_splat(bits, 2) & own) == own);
    }
    vec_u32 own = {0};
    for (int i = 0; i < VEC_BYTES / 4; i++)
        own[i] = 1U << (i * 4 / width);
    return (vec)(((vec_u32)vec_splat(bits, 4) & own) == own);
}

KF_ALWAYS_INLINE vec vec_blend(uint64_t bits, vec a, vec b, int width)
{
    return b ^ ((a ^ b) & lanes_of_bits(bits, width));
}

/* Copies 1 to 32 bytes. */
__attribute__((noinline)) static void copy_part(char *to, const char *from, int64_t bytes)
{
    if (VEC_BYTES > 16 && bytes >= 16)
        copy_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        copy_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        copy_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        copy_ends(to, from, bytes, 2);
    else
        *to = *from;
}

KF_ALWAYS_INLINE vec vec_load_part(const char *from, int64_t bytes)
{
    vec v = {0};
    copy_part((char *)&v, from, bytes);
    return v;
}

KF_ALWAYS_INLINE void vec_store_part(char *to, vec v, int64_t bytes)
{
    copy_part(to, (const char *)&v, bytes);
}

#if VEC_BYTES == 16
KF_ALWAYS_INLINE vec vec_load_part16(vec v, int part, const char *from)
{
    (void)v, (void)part;
    return vec_load(from);
}

KF_ALWAYS_INLINE void vec_store_part16(char *to, uint64_t bits, vec v, int part)
{
    (void)bits, (void)part;
    vec_store(to, v);
}
#endif

KF_ALWAYS_INLINE void vec_store_row(char *to, uint64_t bits, vec v)
{
    (void)bits;
    vec_store(to, v);
}

KF_ALWAYS_INLINE void vec_store_bytes(char *to, uint64_t bits, vec v)
{
    vec_store_part(to, v, __builtin_popcountll(bits));
}

#endif
