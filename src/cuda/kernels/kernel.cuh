/* What every kernel starts from: its parameter block, its turn in the stream, and its place in a space. */
#ifndef KERF_CUDA_KERNELS_KERNEL_CUH
#define KERF_CUDA_KERNELS_KERNEL_CUH

#include <cuda_runtime.h>

#include "cuda/kernels.h"

#define KF_DEVICE __device__ __forceinline__

namespace kerf
{

constexpr uint32_t ALL = UINT32_MAX; /* lanes, or elements of a group */

template <int Bytes>
struct block {
    uint64_t words[Bytes / sizeof(uint64_t)];
};

template <int Bytes>
constexpr kf_cuda_kernel entry(void (*function)(block<Bytes>))
{
    return {reinterpret_cast<const void *>(function), Bytes};
}

/* For __launch_bounds__, which keeps a kernel's registers few enough. Turing holds only four blocks, and some
   later devices six. */
constexpr int resident_blocks(int wanted)
{
#if __CUDA_ARCH__ == 750
    return wanted < 4 ? wanted : 4;
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
    return wanted;
#else
    return wanted < 6 ? wanted : 6;
#endif
}

/* A view of the block. It must only reach inlined functions, or the compiler loses track of constant memory.
 */
struct parameters {
    const void *start;
    bool narrow = false; /* no space is wide */

    KF_DEVICE parameters narrowed() const
    {
        return {start, true};
    }

    template <class T>
    KF_DEVICE const T *at(kf_link link) const
    {
        return reinterpret_cast<const T *>(static_cast<const char *>(start) + link);
    }
};

/* Compiles f twice. Where a short kernel evaluates many operands, that saves a test and a jump for each. */
template <class F>
KF_DEVICE auto with_index_width(parameters params, const kf_gpu_space &space, F f)
{
    return space.wide ? f(params) : f(params.narrowed());
}

template <class Header>
KF_DEVICE const kf_gpu_operand *operands_of(const Header &header)
{
    return reinterpret_cast<const kf_gpu_operand *>(&header + 1);
}

/* Every kernel starts with this. Under programmatic dependent launch it lets the next kernel start too, so
   that a run of small ones work out their addresses side by side. */
template <int Bytes>
KF_DEVICE parameters enter(const block<Bytes> &given)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    return {&given};
}

/* Waits for the kernel before. Every thread calls this before it reads or writes global memory, and before it
   exits: the next kernel waits for this one alone. */
KF_DEVICE void await_turn()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

KF_DEVICE uint32_t lane()
{
    return threadIdx.x % KF_WARP;
}

KF_DEVICE uint64_t thread_in_grid()
{
    return uint64_t{blockIdx.x} * KF_BLOCK_THREADS + threadIdx.x;
}

KF_DEVICE uint32_t quotient(uint32_t n, const kf_near_divider &d)
{
    return __umulhi(n, d.multiplier) >> d.shift;
}

/* A point of a space, at which operands have values. */
class point
{
  public:
    KF_DEVICE point(parameters params, const kf_gpu_space &space, uint64_t index)
        : params_(params), space_(space), number_(index)
    {
        const auto low = static_cast<uint32_t>(index);
        quotients_[0] = low;
#pragma unroll
        for (int k = 1; k < KF_NEAR_AXES; k++)
            quotients_[k] = quotient(low, space.near[k - 1]);
    }

    /* The value some elements further along the row. T may be narrower where it is known to fit. */
    template <class T = uint64_t>
    KF_DEVICE T of(const kf_gpu_operand &operand, int32_t along = 0) const
    {
        if (params_.narrow || !space_.wide)
            return T(operand.origin) + int32_t(near_part<uint32_t>(operand, along));
        T value = T(operand.origin) + near_part<T>(operand, along);
#pragma unroll 1
        for (uint32_t k = 0; k < space_.far_count; k++) {
            const kf_far_divider &d = params_.at<kf_far_divider>(space_.far)[k];
            const uint64_t quotient = d.multiplier ? __umul64hi(number_, d.multiplier) >> d.shift : number_;
            value += T(quotient * params_.at<uint64_t>(operand.far_weights)[k]);
        }
        return value;
    }

  private:
    template <class T>
    KF_DEVICE T near_part(const kf_gpu_operand &operand, int32_t along) const
    {
        T sum = T(along) * T(operand.step);
#pragma unroll
        for (int k = 0; k < KF_NEAR_AXES; k++)
            sum += quotients_[k] * T(operand.weights[k]);
        return sum;
    }

    parameters params_;
    const kf_gpu_space &space_;
    uint64_t number_;
    uint32_t quotients_[KF_NEAR_AXES];
};

template <int N>
struct number {
    static constexpr int value = N;
};

/* Calls f with a width of 1, 2, 4, 8 or 16 as a compile-time number. */
template <class F>
KF_DEVICE void with_width(int width, F f)
{
    switch (width) {
    case 1:
        return f(number<1>{});
    case 2:
        return f(number<2>{});
    case 4:
        return f(number<4>{});
    case 8:
        return f(number<8>{});
    default:
        return f(number<16>{});
    }
}

} // namespace kerf

#endif
