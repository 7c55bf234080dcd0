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

template <int Relation, class T>
KF_DEVICE bool holds(T a, T b)
{
    return Relation == KERF_EQ ? a == b : Relation == KERF_LT ? a < b : a <= b;
}

template <int Relation, int W, auto decode>
KF_DEVICE uint32_t relate(const vector &a, const vector &b)
{
    uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < ELEMENTS<W>; i++)
        if (holds<Relation>(decode(get<W>(a, i)), decode(get<W>(b, i))))
            bits |= 1U << i;
    return bits;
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

KF_DEVICE uint32_t bytes_at_least(const vector &a, const vector &b)
{
    return top_bits([&](int k) {
        const uint32_t low_at_least = (a.words[k] | BYTE_SIGNS) - (b.words[k] & ~BYTE_SIGNS);
        return (a.words[k] & ~b.words[k]) | (~(a.words[k] ^ b.words[k]) & low_at_least);
    });
}

KF_DEVICE vector operator^(vector a, const vector &b)
{
#pragma unroll
    for (int k = 0; k < 4; k++)
        a.words[k] ^= b.words[k];
    return a;
}

template <int Relation>
KF_DEVICE uint32_t relate_bytes(vector a, vector b, int dtype)
{
    uint32_t nans = 0;
    if (dtype >= KERF_F8_E4M3) {
        nans = order_small_floats(a, dtype == KERF_F8_E5M2) | order_small_floats(b, dtype == KERF_F8_E5M2);
    } else if (Relation != KERF_EQ && dtype == KERF_I8) {
        const vector signs = {{BYTE_SIGNS, BYTE_SIGNS, BYTE_SIGNS, BYTE_SIGNS}};
        a = a ^ signs;
        b = b ^ signs;
    }
    const uint32_t bits = Relation == KERF_EQ   ? ~nonzero_bytes(a ^ b)
                          : Relation == KERF_LT ? ~bytes_at_least(a, b)
                                                : bytes_at_least(b, a);
    return bits & ~nans & WHOLE<1>;
}

/* One bit for each pair of parts, of at most two pairs. */
KF_DEVICE uint32_t join_parts(uint32_t parts, const kf_term &term)
{
    const uint32_t joined = term.either_part ? parts | parts >> 1 : parts & parts >> 1;
    return (joined & 1) | (joined >> 1 & 2);
}

template <int W, int Relation, class F>
KF_DEVICE auto with_dtype(const kf_term &term, F use)
{
    using pair = const vector &;
    const int dtype = term.dtype;
    if constexpr (W == 1) {
        return use([&](pair a, pair b) { return relate_bytes<Relation>(a, b, dtype); });
    } else if constexpr (W == 16) {
        return use([&](pair a, pair b) { return join_parts(relate<Relation, 8, from_f64>(a, b), term); });
    } else {
        if (dtype <= KERF_I64 && Relation != KERF_EQ)
            return use(
                [](pair a, pair b) { return relate<Relation, W, as<std::make_signed_t<element<W>>>>(a, b); });
        if (dtype <= KERF_U64)
            return use([](pair a, pair b) { return relate<Relation, W, as<element<W>>>(a, b); });
        if constexpr (W == 2) {
            if (dtype == KERF_F16)
                return use([](pair a, pair b) { return relate<Relation, 2, from_f16>(a, b); });
            return use([](pair a, pair b) { return relate<Relation, 2, from_bf16>(a, b); });
        } else if constexpr (W == 4) {
            return use([](pair a, pair b) { return relate<Relation, 4, from_f32>(a, b); });
        } else {
            if (dtype == KERF_F64)
                return use([](pair a, pair b) { return relate<Relation, 8, from_f64>(a, b); });
            return use([&](pair a, pair b) { return join_parts(relate<Relation, 4, from_f32>(a, b), term); });
        }
    }
}

/* Calls use with a function that makes the term's comparison, its magnitude aside. */
template <int W, class F>
KF_DEVICE auto with_comparison(const kf_term &term, F use)
{
    if (term.relation == KERF_EQ)
        return with_dtype<W, KERF_EQ>(term, use);
    return term.relation == KERF_LT ? with_dtype<W, KERF_LT>(term, use) : with_dtype<W, KERF_LE>(term, use);
}

/* For a term that compares magnitudes. */
template <int W>
KF_DEVICE void clear_signs(vector &v, const kf_term &term)
{
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const bool has_sign = W <= 4 || k % 2 || term.dtype == KERF_C64;
        v.words[k] &= W == 1 ? ~BYTE_SIGNS : W == 2 ? 0x7FFF7FFF : has_sign ? 0x7FFFFFFF : ALL;
    }
}

template <int W>
KF_DEVICE uint32_t compare(vector a, const vector &b, const kf_term &term)
{
    if (term.magnitude)
        clear_signs<W>(a, term);
    return with_comparison<W>(term, [&](auto related) { return related(a, b); });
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
