/* Compares two vectors, and gives one bit for each element. */
#ifndef KERF_CUDA_KERNELS_COMPARE_CUH
#define KERF_CUDA_KERNELS_COMPARE_CUH

#include <cuda_fp16.h>

#include "cuda/kernels/vector.cuh"
#include "plan/term_math.h"

namespace kerf
{

constexpr uint32_t BYTE_SIGNS = 0x80808080;

/* Bytes are tested four at a time, with each one's answer in its top bit. This gathers the answers of a test
   of two vectors' words. */
template <class Test>
KF_DEVICE uint32_t test_bytes(const vector &a, const vector &b, Test test)
{
    uint32_t bits = 0;
#pragma unroll
    for (int k = 3; k >= 0; k--)
        bits = __dp4a(test(a.words[k], b.words[k]) & BYTE_SIGNS, k % 2 ? 0x80402010U : 0x08040201U,
                      k == 1 ? bits << 8 : bits);
    return bits >> 7;
}

/* Compares the low seven bits. */
KF_DEVICE uint32_t exceeds(uint32_t a, uint32_t b)
{
    return (a & ~BYTE_SIGNS) + (~b & ~BYTE_SIGNS);
}

template <int Relation, bool Signed>
KF_DEVICE uint32_t integer_bytes_hold(uint32_t a, uint32_t b)
{
    if constexpr (Relation == KERF_EQ)
        return ~(exceeds(a ^ b, 0) | (a ^ b));
    else if constexpr (Relation == KERF_LT)
        return (Signed ? a & ~b : ~a & b) | (~(a ^ b) & exceeds(b, a));
    else
        return ~integer_bytes_hold<KERF_LT, Signed>(b, a);
}

/* For signs and magnitudes, with two zeros and no NaN. */
template <int Relation>
KF_DEVICE uint32_t float_bytes_hold(uint32_t a, uint32_t b)
{
    if constexpr (Relation == KERF_EQ)
        return ~(exceeds(a ^ b, 0) | ((a ^ b) & exceeds(a, 0)));
    else if constexpr (Relation == KERF_LT)
        return (a & b & exceeds(a, b)) | (a & ~b & exceeds(a | b, 0)) | (~a & ~b & exceeds(b, a));
    else
        return ~float_bytes_hold<KERF_LT>(b, a);
}

KF_DEVICE uint32_t nonzero_bytes(const vector &v)
{
    return test_bytes(v, {},
                      [](uint32_t a, uint32_t b) { return ~integer_bytes_hold<KERF_EQ, false>(a, b); });
}

/* The 32 bits of an array from any one on. It reads one word more than it may need. */
KF_DEVICE uint32_t bits_from(const uint32_t *words, uint32_t bit)
{
    return __funnelshift_r(words[bit / 32], words[bit / 32 + 1], bit);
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

template <int Relation>
KF_DEVICE uint32_t relate_small_floats(const vector &a, const vector &b, int dtype)
{
    const uint32_t last_number = dtype == KERF_F8_E5M2 ? 0x7C7C7C7C : 0x7E7E7E7E;
    return test_bytes(a, b, [&](uint32_t x, uint32_t y) {
        const uint32_t nan = exceeds(x, last_number) | (Relation == KERF_EQ ? 0 : exceeds(y, last_number));
        return float_bytes_hold<Relation>(x, y) & ~nan;
    });
}

template <int Relation, int W, bool Signed>
KF_DEVICE uint32_t relate_integers(const vector &a, const vector &b)
{
    if constexpr (W == 1)
        return test_bytes(a, b,
                          [](uint32_t x, uint32_t y) { return integer_bytes_hold<Relation, Signed>(x, y); });
    else
        return relate<Relation, W,
                      as<std::conditional_t<Signed, std::make_signed_t<element<W>>, element<W>>>>(a, b);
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
    if constexpr (W == 16) {
        return use([&](pair a, pair b) { return join_parts(relate<Relation, 8, from_f64>(a, b), term); });
    } else {
        if (dtype <= KERF_I64 && Relation != KERF_EQ)
            return use([](pair a, pair b) { return relate_integers<Relation, W, true>(a, b); });
        if (dtype <= KERF_U64)
            return use([](pair a, pair b) { return relate_integers<Relation, W, false>(a, b); });
        if constexpr (W == 1) {
            return use([&](pair a, pair b) { return relate_small_floats<Relation>(a, b, dtype); });
        } else if constexpr (W == 2) {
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
