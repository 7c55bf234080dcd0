/* AVX-512 with byte permutes: Ice Lake, Zen 4 and later. vector.h describes these functions. */
#ifndef KERF_CPU_SIMD_AVX512_H
#define KERF_CPU_SIMD_AVX512_H

#include <immintrin.h>

#define WINDOW_BYTES 64
enum { STREAMS = true, STORES_GAPS = true };

ALWAYS_INLINE uint64_t vec_greater(vec a, vec b, int width)
{
    switch (width) {
    case 1:
        return _mm512_cmpgt_epi8_mask((__m512i)a, (__m512i)b);
    case 2:
        return _mm512_cmpgt_epi16_mask((__m512i)a, (__m512i)b);
    case 4:
        return _mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b);
    default:
        return _mm512_cmpgt_epi64_mask((__m512i)a, (__m512i)b);
    }
}

/* A lane of 16 bytes is two of 8. */
ALWAYS_INLINE __mmask8 quadword_mask(uint64_t bits, int width)
{
    return (__mmask8)(width == 8 ? bits : _pdep_u64(bits, 0x55) * 3);
}

ALWAYS_INLINE vec vec_blend(uint64_t bits, vec a, vec b, int width)
{
    switch (width) {
    case 1:
        return (vec)_mm512_mask_blend_epi8(bits, (__m512i)b, (__m512i)a);
    case 2:
        return (vec)_mm512_mask_blend_epi16((__mmask32)bits, (__m512i)b, (__m512i)a);
    case 4:
        return (vec)_mm512_mask_blend_epi32((__mmask16)bits, (__m512i)b, (__m512i)a);
    default:
        return (vec)_mm512_mask_blend_epi64(quadword_mask(bits, width), (__m512i)b, (__m512i)a);
    }
}

ALWAYS_INLINE void vec_overwrite(char *to, uint64_t bits, vec v, int width)
{
    if (width == 1)
        _mm512_mask_storeu_epi8(to, bits, (__m512i)v);
    else if (width == 2)
        _mm512_mask_storeu_epi16(to, (__mmask32)bits, (__m512i)v);
    else if (width == 4)
        _mm512_mask_storeu_epi32(to, (__mmask16)bits, (__m512i)v);
    else
        _mm512_mask_storeu_epi64(to, quadword_mask(bits, width), (__m512i)v);
}

ALWAYS_INLINE void vec_store_bytes(char *to, uint64_t bits, vec v)
{
    vec_overwrite(to, bits, v, 1);
}

ALWAYS_INLINE vec vec_load_part(const char *from, int64_t bytes)
{
    return (vec)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)bytes), from);
}

ALWAYS_INLINE void vec_store_part(char *to, vec v, int64_t bytes)
{
    vec_store_bytes(to, _bzhi_u64(UINT64_MAX, (unsigned)bytes), v);
}

ALWAYS_INLINE vec vec_zip(vec first, vec second, bool high, int width)
{
    const __m512i a = (__m512i)first, b = (__m512i)second;
    switch (width) {
    case 1:
        return (vec)(high ? _mm512_unpackhi_epi8(a, b) : _mm512_unpacklo_epi8(a, b));
    case 2:
        return (vec)(high ? _mm512_unpackhi_epi16(a, b) : _mm512_unpacklo_epi16(a, b));
    case 4:
        return (vec)(high ? _mm512_unpackhi_epi32(a, b) : _mm512_unpacklo_epi32(a, b));
    case 8:
        return (vec)(high ? _mm512_unpackhi_epi64(a, b) : _mm512_unpacklo_epi64(a, b));
    default:
        return (vec)_mm512_permutex2var_epi64(
            a, (__m512i)((vec_u64){0, 1, 8, 9, 2, 3, 10, 11} + (uint64_t)(high ? 4 : 0)), b);
    }
}

ALWAYS_INLINE void vec_stream(char *to, vec v)
{
    _mm512_stream_si512((void *)to, (__m512i)v);
}

ALWAYS_INLINE void vec_fence(void)
{
    _mm_sfence();
}

ALWAYS_INLINE vec vec_load_window(const char *from)
{
    return vec_load(from);
}

ALWAYS_INLINE vec vec_pick(vec v, vec window, vec indices)
{
    const __mmask64 picked = _mm512_testn_epi8_mask((__m512i)indices, (__m512i)vec_splat(KF_NO_BYTE, 1));
    return (vec)_mm512_mask_permutexvar_epi8((__m512i)v, picked, (__m512i)indices, (__m512i)window);
}

#endif
