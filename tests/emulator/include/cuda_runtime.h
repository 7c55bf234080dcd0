// The part of CUDA C++ that the kernels use, in plain C++. Every mask must be the whole warp.
#ifndef KERF_TESTS_EMULATOR_CUDA_RUNTIME_H
#define KERF_TESTS_EMULATOR_CUDA_RUNTIME_H

#include <algorithm>
#include <cstring>

#include "../grid.hpp"

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__
#define __shared__ thread_local

#define threadIdx emulator::thread
#define blockIdx emulator::block
#define gridDim emulator::grid

using std::max;
using std::min;

inline void __syncthreads()
{
    emulator::meet_block(0);
}

inline void __syncwarp()
{
    emulator::meet_warp(0);
}

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, int lane)
{
    return T(emulator::meet_warp(uint64_t(value))[lane % 32]);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int partner)
{
    return __shfl_sync(mask, value, int(threadIdx.x) ^ partner);
}

inline unsigned __ballot_sync(unsigned /*mask*/, int predicate)
{
    const uint64_t *votes = emulator::meet_warp(predicate != 0);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++)
        bits |= unsigned(votes[lane]) << lane;
    return bits;
}

inline int __any_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

inline void __stcs(uint4 *to, uint4 value)
{
    *to = value;
}

// Fibers switch only where they meet.
inline void atomicAnd(unsigned *word, unsigned value)
{
    *word &= value;
}

inline void atomicOr(unsigned *word, unsigned value)
{
    *word |= value;
}

inline void atomicAdd(unsigned long long *word, unsigned long long value)
{
    *word += value;
}

#define __popc __builtin_popcount
#define __clz __builtin_clz
#define __ffs __builtin_ffs

inline unsigned __brev(unsigned x)
{
    unsigned result = 0;
    for (int i = 0; i < 32; i++)
        result |= (x >> i & 1) << (31 - i);
    return result;
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return unsigned(uint64_t{a} * b >> 32);
}

inline uint64_t __umul64hi(uint64_t a, uint64_t b)
{
    return uint64_t(__uint128_t{a} * b >> 64);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return unsigned((uint64_t{high} << 32 | low) >> shift % 32);
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift)
{
    return unsigned((uint64_t{high} << 32 | low) << min(shift, 32U) >> 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(uint8_t((uint64_t{high} << 32 | low) >> (selector >> 4 * i & 7) * 8)) << 8 * i;
    return result;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum)
{
    for (int i = 0; i < 32; i += 8)
        sum += (a >> i & 255) * (b >> i & 255);
    return sum;
}

inline float __uint_as_float(unsigned bits)
{
    return __builtin_bit_cast(float, bits);
}

inline double __longlong_as_double(long long bits)
{
    return __builtin_bit_cast(double, bits);
}

#endif
