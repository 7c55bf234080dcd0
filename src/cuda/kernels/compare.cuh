/* Compares two vectors, and gives one bit for each element. */
#ifndef KERF_CUDA_KERNELS_COMPARE_CUH
#define KERF_CUDA_KERNELS_COMPARE_CUH

#include <cuda_fp16.h>

#include "cuda/kernels/vector.cuh"
#include "plan/term_math.h"

namespace kerf
{

constexpr uint32_t BYTE_SIGNS = 0x80808080;

/* The top bit of each byte of each word. */
template <class F>
KF_DEVICE uint32_t top_bits(F word)
{
    /* A multiplication lines four bits up in the top byte, which has room for two words. */
    const auto byte = [&](int k) {
        return (((word(k) & BYTE_SIGNS) >> 4 | (word(k + 1) & BYTE_SIGNS)) * 0x204081) >> 24;
    };
    return byte(0) | byte(2) << 8;
}

KF_DEVICE uint32_t nonzero_bytes(const vector &v)
{
    return top_bits([&](int k) { return ((v.words[k] & ~BYTE_SIGNS) + ~BYTE_SIGNS) | v.words[k]; });
}

KF_DEVICE float from_f16(uint16_t bits)
{
    return __half2float(__ushort_as_half(bits));
}

KF_DEVICE float from_bf16(uint16_t bits)
{
    return __uint_as_float(uint32_t{bits} << 16);
}

KF_DEVICE float from_f32(uint32_t bits)
{
    return __uint_as_float(bits);
}

KF_DEVICE double from_f64(uint64_t bits)
{
    return __longlong_as_double(int64_t(bits));
}

template <class T>
KF_DEVICE T as(std::make_unsigned_t<T> bits)
{
    return T(bits);
}

template <int W, auto decode>
KF_DEVICE uint32_t relate(const vector &a, const vector &b, int relation)
{
    const auto each = [&](auto holds) {
        uint32_t bits = 0;
#pragma unroll
        for (int i = 0; i < ELEMENTS<W>; i++)
            if (holds(decode(get<W>(a, i)), decode(get<W>(b, i))))
                bits |= 1U << i;
        return bits;
    };
    if (relation == KERF_EQ)
        return each([](auto x, auto y) { return x == y; });
    if (relation == KERF_LT)
        return each([](auto x, auto y) { return x < y; });
    return each([](auto x, auto y) { return x <= y; });
}

/* Changes 8-bit floats into unsigned bytes in the same order, with one zero. Returns which are NaN. */
KF_DEVICE uint32_t order_small_floats(vector &v, bool has_infinity)
{
    const uint32_t to_overflow = has_infinity ? 0x03030303 : 0x01010101;
    const uint32_t nans = top_bits([&](int k) { return (v.words[k] & ~BYTE_SIGNS) + to_overflow; });
#pragma unroll
    for (uint32_t &word : v.words) {
        const uint32_t magnitudes = word & ~BYTE_SIGNS;
        const uint32_t negative = ((word & BYTE_SIGNS) >> 7) * 0xFF;
        word = ((BYTE_SIGNS - magnitudes) & negative) | ((BYTE_SIGNS | magnitudes) & ~negative);
    }
    return nans;
}

KF_DEVICE uint32_t relate_bytes(vector a, vector b, const kf_term &term)
{
    uint32_t nans = 0;
    if (term.dtype >= KERF_F8_E4M3) {
        nans = order_small_floats(a, term.dtype == KERF_F8_E5M2) |
               order_small_floats(b, term.dtype == KERF_F8_E5M2);
    } else if (term.dtype == KERF_I8) {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            a.words[k] ^= BYTE_SIGNS;
            b.words[k] ^= BYTE_SIGNS;
        }
    }
    const auto at_least = [](const vector &x, const vector &y) {
        return top_bits([&](int k) {
            const uint32_t low_at_least = (x.words[k] | BYTE_SIGNS) - (y.words[k] & ~BYTE_SIGNS);
            return (x.words[k] & ~y.words[k]) | (~(x.words[k] ^ y.words[k]) & low_at_least);
        });
    };
    const vector difference = {
        {a.words[0] ^ b.words[0], a.words[1] ^ b.words[1], a.words[2] ^ b.words[2], a.words[3] ^ b.words[3]}};
    const uint32_t bits = term.relation == KERF_EQ   ? ~nonzero_bytes(difference)
                          : term.relation == KERF_LT ? ~at_least(a, b)
                                                     : at_least(b, a);
    return bits & ~nans & WHOLE<1>;
}

template <int W>
KF_DEVICE void clear_signs(vector &v)
{
#pragma unroll
    for (int k = 0; k < 4; k++)
        v.words[k] &= W == 1 ? ~BYTE_SIGNS : W == 2 ? 0x7FFF7FFF : W == 4 || k % 2 ? 0x7FFFFFFF : ALL;
}

template <int W, auto decode>
KF_DEVICE uint32_t relate_floats(vector a, const vector &b, const kf_term &term)
{
    if (term.magnitude)
        clear_signs<W>(a);
    return relate<W, decode>(a, b, term.relation);
}

/* One bit for each pair of parts, of at most two pairs. */
KF_DEVICE uint32_t join_parts(uint32_t parts, const kf_term &term)
{
    const uint32_t joined = term.either_part ? parts | parts >> 1 : parts & parts >> 1;
    return (joined & 1) | (joined >> 1 & 2);
}

template <int W>
KF_DEVICE uint32_t compare(vector a, const vector &b, const kf_term &term)
{
    const int dtype = term.dtype;
    if constexpr (W == 1) {
        if (term.magnitude)
            clear_signs<1>(a);
        return relate_bytes(a, b, term);
    } else if constexpr (W == 16) {
        return join_parts(relate_floats<8, from_f64>(a, b, term), term);
    } else {
        using bits = element<W>;
        if (dtype <= KERF_I64)
            return relate<W, as<std::make_signed_t<bits>>>(a, b, term.relation);
        if (dtype <= KERF_U64)
            return relate<W, as<bits>>(a, b, term.relation);
        if constexpr (W == 2)
            return dtype == KERF_F16 ? relate_floats<2, from_f16>(a, b, term)
                                     : relate_floats<2, from_bf16>(a, b, term);
        else if constexpr (W == 4)
            return relate_floats<4, from_f32>(a, b, term);
        else
            return dtype == KERF_F64 ? relate_floats<8, from_f64>(a, b, term)
                                     : join_parts(relate_floats<4, from_f32>(a, b, term), term);
    }
}

/* A number of W bytes. */
template <int W>
KF_DEVICE double to_double(element<W> x, int dtype)
{
    if (dtype <= KERF_I64)
        return double(std::make_signed_t<element<W>>(x));
    if (dtype <= KERF_U64)
        return double(x);
    if constexpr (W == 1) {
        if (dtype == KERF_F8_E5M2)
            return from_f16(uint16_t(x << 8));
        /* With its exponent in the low four bits of an f16's, E4M3 is 2^8 times too small. */
        return (x & 0x7F) == 0x7F ? NAN : 256 * from_f16(uint16_t((x & 0x80) << 8 | (x & 0x7F) << 7));
    } else if constexpr (W == 2) {
        return dtype == KERF_F16 ? from_f16(x) : from_bf16(x);
    } else if constexpr (W == 4) {
        return from_f32(x);
    } else {
        return from_f64(x);
    }
}

/* Takes the first element out, and moves the rest down. */
template <int W>
KF_DEVICE element<W> take_first(vector &v)
{
    const element<W> first = get<W>(v, 0);
#pragma unroll
    for (int k = 0; k < 4; k++)
        v.words[k] =
            W < 4 ? __funnelshift_r(v.words[k], v.words[(k + 1) % 4], 8 * W) : v.words[(k + W / 4) % 4];
    return first;
}

template <int W>
KF_DEVICE uint32_t are_close(vector a, vector b, const kf_term &term)
{
    uint32_t bits = 0;
    if constexpr (W < 16) {
#pragma unroll 1
        for (int i = 0; i < ELEMENTS<W>; i++) {
            const double x = to_double<W>(take_first<W>(a), term.dtype);
            const double y =
                term.b == KF_NO_OPERAND ? term.as.close.scalar : to_double<W>(take_first<W>(b), term.dtype);
            bits |= uint32_t{kf_is_close(x, y, term.as.close.tolerance)} << i;
        }
    }
    return bits;
}

} // namespace kerf

#endif
