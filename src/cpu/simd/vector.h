/* One vector register of the instruction set that this file is compiled for.

   A width is the bytes in a lane, and is always a constant by the time these functions are inlined. Bits
   stand for lanes, the lowest first. Each instruction set's header provides:

     vec_greater     the bits of a > b, for signed lanes of up to 8 bytes; likewise vec_equal
     vec_compare_floats  the bits of KERF_EQ, KERF_GT or KERF_GE, for f32 or f64 in the default mode
     vec_give_sign   magnitudes of one or two bytes, negated where another vector's lanes are negative
     vec_max         of such magnitudes
     vec_blend       a where a bit is set and b elsewhere, ignoring bits past the last lane
     vec_load_part   the first bytes of a vector, touching no others; likewise vec_store_part
     vec_zip         interleaves the low or high halves of each 16 bytes; at width 16, of the whole vectors
     vec_load_part16 one 16-byte part of a vector, replaced from memory
     vec_store_row   the bytes whose bits are set, all unless STORES_GAPS; likewise vec_store_part16
     vec_stream      an aligned store that bypasses the cache if STREAMS, complete after vec_fence

   Where COMPRESSES is not 0:

     vec_compress    the lanes whose bits are set, moved down to the lowest

   Where WINDOW_BYTES is not 0:

     vec_load_window the WINDOW_BYTES that one shuffle can draw on
     vec_pick        fills zero bytes from a window, wherever the index is not KF_NO_BYTE
     vec_store_bytes stores just the bytes whose bits are set. Unless STORES_GAPS, those are the first few

   Where it is 64:

     vec_map16       moves a row of up to 16 bytes by its map */
#ifndef KERF_CPU_SIMD_VECTOR_H
#define KERF_CPU_SIMD_VECTOR_H

#include <string.h>

#include "cpu/kernels.h"

typedef uint8_t vec __attribute__((vector_size(VEC_BYTES)));
typedef uint16_t vec_u16 __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t vec_u32 __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t vec_u64 __attribute__((vector_size(VEC_BYTES)));
typedef int8_t vec_i8 __attribute__((vector_size(VEC_BYTES)));
typedef int16_t vec_i16 __attribute__((vector_size(VEC_BYTES)));
typedef int32_t vec_i32 __attribute__((vector_size(VEC_BYTES)));
typedef int64_t vec_i64 __attribute__((vector_size(VEC_BYTES)));
typedef float vec_f32 __attribute__((vector_size(VEC_BYTES)));
typedef double vec_f64 __attribute__((vector_size(VEC_BYTES)));
typedef vec vec_unaligned __attribute__((aligned(1), may_alias));

KF_ALWAYS_INLINE vec vec_load(const void *from)
{
    return *(const vec_unaligned *)from;
}

KF_ALWAYS_INLINE void vec_store(void *to, vec v)
{
    *(vec_unaligned *)to = v;
}

/* Any address will do, since a prefetch cannot fault. */
KF_ALWAYS_INLINE void prefetch(const char *at, int64_t ahead)
{
    __builtin_prefetch((const void *)((uintptr_t)at + (uintptr_t)ahead)); // NOLINT(performance-no-int-to-ptr)
}

KF_ALWAYS_INLINE void prefetch_run(const char *at, int64_t bytes, int64_t ahead)
{
    for (int64_t i = 0; ahead && i < bytes; i += KF_LINE_BYTES)
        prefetch(at, i + ahead);
}

KF_ALWAYS_INLINE int64_t bytes_to_boundary(const char *address, int alignment)
{
    return (int64_t)(-(uintptr_t)address % alignment);
}

KF_ALWAYS_INLINE vec vec_splat(uint64_t value, int width)
{
    switch (width) {
    case 1:
        return (vec){0} + (uint8_t)value;
    case 2:
        return (vec)((vec_u16){0} + (uint16_t)value);
    case 4:
        return (vec)((vec_u32){0} + (uint32_t)value);
    default:
        return (vec)((vec_u64){0} + value);
    }
}

/* One element of up to 16 bytes, in every lane. */
KF_ALWAYS_INLINE vec vec_load_splat(const char *from, int width)
{
    if (width < 16)
        return vec_splat(kf_load_unsigned(from, width), width);
    vec_u64 v = {0};
    for (int64_t i = 0; i < VEC_BYTES / 8; i++)
        v[i] = kf_load_unsigned(from + i % 2 * 8, 8);
    return (vec)v;
}

KF_ALWAYS_INLINE vec vec_subtract(vec a, vec b, int width)
{
    switch (width) {
    case 1:
        return a - b;
    case 2:
        return (vec)((vec_u16)a - (vec_u16)b);
    case 4:
        return (vec)((vec_u32)a - (vec_u32)b);
    default:
        return (vec)((vec_u64)a - (vec_u64)b);
    }
}

/* All ones in each lane whose top bit is set. */
KF_ALWAYS_INLINE vec vec_signs(vec v, int width)
{
    switch (width) {
    case 1:
        return (vec)((vec_i8)v >> 7);
    case 2:
        return (vec)((vec_i16)v >> 15);
    case 4:
        return (vec)((vec_i32)v >> 31);
    default:
        return (vec)((vec_i64)v >> 63);
    }
}

/* Copies from size to 2 * size bytes, as two moves that may overlap. */
KF_ALWAYS_INLINE void copy_ends(char *to, const char *from, int64_t bytes, int size)
{
    memcpy(to, from, size);
    memcpy(to + bytes - size, from + bytes - size, size);
}

#if VEC_BYTES == 64
#include "cpu/simd/avx512.h"
#else
#include "cpu/simd/maskless.h"
#endif

#endif
