/* Sixteen bytes in registers, as elements of W bytes. Masks have one bit for each element. */
#ifndef KERF_CUDA_KERNELS_VECTOR_CUH
#define KERF_CUDA_KERNELS_VECTOR_CUH

#include <type_traits>

#include "cuda/kernels/kernel.cuh"

namespace kerf
{

struct alignas(KF_VECTOR_BYTES) vector {
    uint32_t words[4];
};

template <int W>
constexpr int ELEMENTS = KF_VECTOR_BYTES / W;
template <int W>
constexpr uint32_t WHOLE = (1U << ELEMENTS<W>)-1;

template <int W>
using element = std::conditional_t<
    W == 1, uint8_t,
    std::conditional_t<W == 2, uint16_t,
                       std::conditional_t<W == 4, uint32_t, std::conditional_t<W == 8, uint64_t, vector>>>>;

/* Global memory, which is quicker to reach if the compiler knows that. */
template <class T>
KF_DEVICE T &memory(uint64_t address)
{
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(reinterpret_cast<const void *>(address)));
#endif
    return *reinterpret_cast<T *>(address);
}

template <class T>
KF_DEVICE T align_down(T address)
{
    return address - address % KF_VECTOR_BYTES;
}

/* Calls visit with the number and address of each of a vector's elements. With a 32-bit step each address
   takes one instruction, which the compiler does not find for itself. */
template <int W, class Step, class F>
KF_DEVICE void for_elements(uint64_t first, Step step, F visit)
{
    uint64_t address = first;
#pragma unroll
    for (int i = 0; i < ELEMENTS<W>; i++, address += step) {
#ifdef __CUDA_ARCH__
        if constexpr (std::is_same_v<Step, int32_t>)
            asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(step), "r"(i), "l"(first));
#endif
        visit(i, address);
    }
}

KF_DEVICE void prefetch([[maybe_unused]] uint64_t address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/* For a lane that reads on its own. The cache fetches the whole line, which the lane's neighbours in its
   column want soon. */
KF_DEVICE vector load_in_line(uint64_t address)
{
#ifdef __CUDA_ARCH__
    vector v;
    asm volatile("ld.global.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.words[0]), "=r"(v.words[1]), "=r"(v.words[2]), "=r"(v.words[3])
                 : "l"(address));
    return v;
#else
    return memory<vector>(address);
#endif
}

/* For bytes that are about to be written. The memory reads a sector that is only partly written when that
   leaves the cache, at great cost. Asking for it beforehand took a box of 172,000 rows from 163 microseconds
   to 117 on an H100. */
KF_DEVICE void prefetch_cuts(uint64_t first, uint64_t end)
{
    if (first % KF_SECTOR_BYTES)
        prefetch(first);
    if (end % KF_SECTOR_BYTES)
        prefetch(end - 1);
}

/* Keeps the compiler from holding on to what it has read. */
KF_DEVICE void forget_memory()
{
    asm volatile("" ::: "memory");
}

KF_DEVICE vector vector_of(const kf_element &constant)
{
    const uint64_t low = constant.words[0];
    const uint64_t high = constant.words[1];
    return {{uint32_t(low), uint32_t(low >> 32), uint32_t(high), uint32_t(high >> 32)}};
}

/* i must be known at compile time here and in put, or the vector leaves its registers. */
template <int W>
KF_DEVICE element<W> get(const vector &v, int i)
{
    if constexpr (W == 16)
        return v;
    else if constexpr (W == 8)
        return v.words[2 * i] | uint64_t{v.words[2 * i + 1]} << 32;
    else
        return element<W>(v.words[i * W / 4] >> (i * W % 4 * 8));
}

/* The element's place must hold zero. */
template <int W>
KF_DEVICE void put(vector &v, int i, element<W> x)
{
    if constexpr (W == 16) {
        v = x;
    } else if constexpr (W == 8) {
        v.words[2 * i] = uint32_t(x);
        v.words[2 * i + 1] = uint32_t(x >> 32);
    } else {
        v.words[i * W / 4] |= uint32_t{x} << (i * W % 4 * 8);
    }
}

/* The bits of a group's mask that belong to its i-th vector. */
template <int W>
KF_DEVICE uint32_t part_of(uint32_t mask, uint32_t i)
{
    return mask >> (i * ELEMENTS<W>)&WHOLE<W>;
}

template <int W>
KF_DEVICE vector reversed(const vector &v)
{
    constexpr int last = W <= 4 ? 3 : W == 8 ? 2 : 0;
    vector result;
#pragma unroll
    for (int k = 0; k < 4; k++)
        result.words[k] = __byte_perm(v.words[k ^ last], 0, W == 1 ? 0x0123 : W == 2 ? 0x1032 : 0x3210);
    return result;
}

/* The first element, in every place. */
template <int W>
KF_DEVICE vector repeated(const vector &v)
{
    vector result;
#pragma unroll
    for (int k = 0; k < 4; k++)
        result.words[k] = __byte_perm(v.words[k * 4 % W / 4], 0, W == 1 ? 0x0000 : W == 2 ? 0x1010 : 0x3210);
    return result;
}

template <int W>
KF_DEVICE vector blend(uint32_t mask, const vector &set, const vector &clear)
{
    vector result;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const uint32_t bits = mask >> (k * 4 / W);
        if constexpr (W >= 4) {
            result.words[k] = bits & 1 ? set.words[k] : clear.words[k];
        } else {
            /* A multiplication spreads the word's bits to the low ends of its elements. */
            const uint32_t chosen = W == 1 ? ((bits & 15) * 0x204081 & 0x01010101) * 0xFF
                                           : ((bits & 3) * 0x8001 & 0x00010001) * 0xFFFF;
            result.words[k] = (set.words[k] & chosen) | (clear.words[k] & ~chosen);
        }
    }
    return result;
}

template <int W, class Step = int64_t>
KF_DEVICE void store_elements(uint64_t first, const vector &v, uint32_t mask, Step step = W)
{
    for_elements<W>(first, step, [&](int i, uint64_t address) {
        if (mask >> i & 1)
            memory<element<W>>(address) = get<W>(v, i);
    });
}

/* Stores the masked elements of a vector at an aligned address. Streaming marks the line as the first to
   leave the cache, which takes 2% off a mask applied in place. */
template <int W, bool Streaming = false>
KF_DEVICE void store(uint64_t address, const vector &v, uint32_t mask)
{
    if (mask == WHOLE<W>) {
        if constexpr (Streaming)
            __stcs(&memory<uint4>(address), {v.words[0], v.words[1], v.words[2], v.words[3]});
        else
            memory<vector>(address) = v;
        return;
    }
    if constexpr (W < 4) {
        constexpr uint32_t word = (1U << 4 / W) - 1;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if ((~mask & word << k * 4 / W) == 0) {
                memory<uint32_t>(address + 4 * k) = v.words[k];
                mask ^= word << k * 4 / W;
            }
        }
        if (mask == 0)
            return;
    }
    store_elements<W>(address, v, mask);
}

/* Stores the masked bits of the word that holds a bit's address. Other warps may write its other bits. */
KF_DEVICE void store_in_word(uint64_t address, uint32_t bits, uint32_t mask)
{
    uint32_t *word = &memory<uint32_t>(address / 32 * 4);
    if (mask == ALL) {
        *word = bits;
        return;
    }
    if (mask & ~bits)
        atomicAnd(word, ~mask | bits);
    if (mask & bits)
        atomicOr(word, mask & bits);
}

} // namespace kerf

#endif
