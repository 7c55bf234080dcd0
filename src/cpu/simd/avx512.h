/* AVX-512 with byte permutes: Ice Lake, Zen 4 and later. vector.h describes these functions. */
#ifndef KERF_CPU_SIMD_AVX512_H
#define KERF_CPU_SIMD_AVX512_H

#include <immintrin.h>

#define WINDOW_BYTES 64
#define COMPRESSES 1
enum { STREAMS = true, STORES_GAPS = true };

KF_ALWAYS_INLINE uint64_t vec_greater(vec a, vec b, int width)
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

KF_ALWAYS_INLINE uint64_t vec_equal(vec a, vec b, int width)
{
    switch (width) {
    case 1:
        return _mm512_cmpeq_epi8_mask((__m512i)a, (__m512i)b);
    case 2:
        return _mm512_cmpeq_epi16_mask((__m512i)a, (__m512i)b);
    case 4:
        return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
    default:
        return _mm512_cmpeq_epi64_mask((__m512i)a, (__m512i)b);
    }
}

KF_ALWAYS_INLINE uint64_t vec_compare_floats(vec a, vec b, kerf_relation relation, int width)
{
    if (width == 4)
        return relation == KERF_EQ   ? _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_EQ_OQ)
               : relation == KERF_GT ? _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_GT_OQ)
                                     : _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_GE_OQ);
    return relation == KERF_EQ   ? _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_EQ_OQ)
           : relation == KERF_GT ? _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_GT_OQ)
                                 : _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_GE_OQ);
}

KF_ALWAYS_INLINE vec vec_give_sign(vec magnitudes, vec signs, int width)
{
    const __m512i v = (__m512i)magnitudes, zero = _mm512_setzero_si512();
    return (vec)(width == 1 ? _mm512_mask_sub_epi8(v, _mm512_movepi8_mask((__m512i)signs), zero, v)
                            : _mm512_mask_sub_epi16(v, _mm512_movepi16_mask((__m512i)signs), zero, v));
}

KF_ALWAYS_INLINE vec vec_max(vec a, vec b, int width)
{
    return (vec)(width == 1 ? _mm512_max_epu8((__m512i)a, (__m512i)b)
                            : _mm512_max_epi16((__m512i)a, (__m512i)b));
}

/* A lane of 16 bytes is two of 8. */
KF_ALWAYS_INLINE __mmask8 quadword_mask(uint64_t bits, int width)
{
    return (__mmask8)(width == 8 ? bits : _pdep_u64(bits, 0x55) * 3);
}

KF_ALWAYS_INLINE vec vec_blend(uint64_t bits, vec a, vec b, int width)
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

KF_ALWAYS_INLINE vec vec_compress(uint64_t bits, vec v, int width)
{
    switch (width) {
    case 1:
        return (vec)_mm512_mask_compress_epi8((__m512i)v, bits, (__m512i)v);
    case 2:
        return (vec)_mm512_mask_compress_epi16((__m512i)v, (__mmask32)bits, (__m512i)v);
    case 4:
        return (vec)_mm512_mask_compress_epi32((__m512i)v, (__mmask16)bits, (__m512i)v);
    default:
        return (vec)_mm512_mask_compress_epi64((__m512i)v, quadword_mask(bits, width), (__m512i)v);
    }
}

KF_ALWAYS_INLINE void vec_store_bytes(char *to, uint64_t bits, vec v)
{
    /* A store that reaches into a second cache line is slow even if it writes nothing there. */
    if (bits <= UINT16_MAX)
        _mm_mask_storeu_epi8(to, (__mmask16)bits, _mm512_castsi512_si128((__m512i)v));
    else
        _mm512_mask_storeu_epi8(to, bits, (__m512i)v);
}

KF_ALWAYS_INLINE vec vec_load_part(const char *from, int64_t bytes)
{
    return (vec)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)bytes), from);
}

KF_ALWAYS_INLINE void vec_store_part(char *to, vec v, int64_t bytes)
{
    _mm512_mask_storeu_epi8(to, _bzhi_u64(UINT64_MAX, (unsigned)bytes), (__m512i)v);
}

KF_ALWAYS_INLINE vec vec_load_part16(vec v, int part, const char *from)
{
    const __m128i quarter = _mm_loadu_si128((const void *)from);
    switch (part) {
    case 0:
        return (vec)_mm512_castsi128_si512(quarter);
    case 1:
        return (vec)_mm512_inserti32x4((__m512i)v, quarter, 1);
    case 2:
        return (vec)_mm512_inserti32x4((__m512i)v, quarter, 2);
    default:
        return (vec)_mm512_inserti32x4((__m512i)v, quarter, 3);
    }
}

KF_ALWAYS_INLINE void vec_store_row(char *to, uint64_t bits, vec v)
{
    _mm512_mask_storeu_epi8(to, bits, (__m512i)v);
}

KF_ALWAYS_INLINE void vec_store_part16(char *to, uint64_t bits, vec v, int part)
{
    const __m512i whole = (__m512i)v;
    _mm_mask_storeu_epi8(to, (__mmask16)bits,
                         part == 0   ? _mm512_castsi512_si128(whole)
                         : part == 1 ? _mm512_extracti32x4_epi32(whole, 1)
                         : part == 2 ? _mm512_extracti32x4_epi32(whole, 2)
                                     : _mm512_extracti32x4_epi32(whole, 3));
}

KF_ALWAYS_INLINE vec vec_zip(vec first, vec second, bool high, int width)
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

KF_ALWAYS_INLINE void vec_stream(char *to, vec v)
{
    _mm512_stream_si512((void *)to, (__m512i)v);
}

KF_ALWAYS_INLINE void vec_fence(void)
{
    _mm_sfence();
}

KF_ALWAYS_INLINE vec vec_load_window(const char *from)
{
    return vec_load(from);
}

KF_ALWAYS_INLINE vec vec_pick(vec v, vec window, vec indices)
{
    const __mmask64 picked = _mm512_testn_epi8_mask((__m512i)indices, (__m512i)vec_splat(KF_NO_BYTE, 1));
    return (vec)_mm512_mask_permutexvar_epi8((__m512i)v, picked, (__m512i)indices, (__m512i)window);
}

/* Wider loads and stores would mostly reach into a second cache line. */
KF_ALWAYS_INLINE void vec_map16(char *to, const char *from, int64_t from_bytes, const kf_row_map *map)
{
    const __m128i row = _mm_maskz_loadu_epi8((__mmask16)_bzhi_u32(UINT16_MAX, (unsigned)from_bytes), from);
    const __m128i picked = _mm_shuffle_epi8(row, _mm_loadu_si128((const void *)map->indices));
    _mm_mask_storeu_epi8(to, (__mmask16)map->stored, picked | _mm_loadu_si128((const void *)map->constants));
}

#endif
