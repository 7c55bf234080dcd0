/* AVX2: Haswell, Zen and later. vector.h and maskless.h describe these functions. */
#ifndef KERF_CPU_SIMD_AVX2_H
#define KERF_CPU_SIMD_AVX2_H

#include <immintrin.h>

#define WINDOW_BYTES 16
enum { STREAMS = true };

KF_ALWAYS_INLINE uint64_t vec_top_bits(vec lanes, int width)
{
    const __m256i v = (__m256i)lanes;
    switch (width) {
    case 1:
        return (uint32_t)_mm256_movemask_epi8(v);
    case 2:
        return (uint32_t)_mm_movemask_epi8(
            _mm_packs_epi16(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1)));
    case 4:
        return (uint32_t)_mm256_movemask_ps((__m256)v);
    default:
        return (uint32_t)_mm256_movemask_pd((__m256d)v);
    }
}

KF_ALWAYS_INLINE vec vec_max(vec a, vec b, int width)
{
    return (vec)(width == 1 ? _mm256_max_epu8((__m256i)a, (__m256i)b)
                            : _mm256_max_epi16((__m256i)a, (__m256i)b));
}

KF_ALWAYS_INLINE vec vec_widen_bytes(uint32_t word)
{
    const vec_u64 indices = (vec_u64){0, 1, 2, 3} * 0x0101010101010101;
    return (vec)_mm256_shuffle_epi8((__m256i)vec_splat(word, 4), (__m256i)indices);
}

KF_ALWAYS_INLINE vec vec_zip(vec first, vec second, bool high, int width)
{
    const __m256i a = (__m256i)first, b = (__m256i)second;
    switch (width) {
    case 1:
        return (vec)(high ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b));
    case 2:
        return (vec)(high ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b));
    case 4:
        return (vec)(high ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b));
    case 8:
        return (vec)(high ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b));
    default:
        return (vec)(high ? _mm256_permute2x128_si256(a, b, 0x31) : _mm256_permute2x128_si256(a, b, 0x20));
    }
}

KF_ALWAYS_INLINE vec vec_load_part16(vec v, int part, const char *from)
{
    const __m128i half = _mm_loadu_si128((const void *)from);
    return (vec)(part ? _mm256_inserti128_si256((__m256i)v, half, 1) : _mm256_castsi128_si256(half));
}

KF_ALWAYS_INLINE void vec_store_part16(char *to, uint64_t bits, vec v, int part)
{
    (void)bits;
    _mm_storeu_si128((void *)to,
                     part ? _mm256_extracti128_si256((__m256i)v, 1) : _mm256_castsi256_si128((__m256i)v));
}

KF_ALWAYS_INLINE void vec_stream(char *to, vec v)
{
    _mm256_stream_si256((void *)to, (__m256i)v);
}

KF_ALWAYS_INLINE void vec_fence(void)
{
    _mm_sfence();
}

/* A shuffle stays within its half of the vector, so both halves get the window. */
KF_ALWAYS_INLINE vec vec_load_window(const char *from)
{
    return (vec)_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from));
}

KF_ALWAYS_INLINE vec vec_pick(vec v, vec window, vec indices)
{
    return v | (vec)_mm256_shuffle_epi8((__m256i)window, (__m256i)indices);
}

#endif
