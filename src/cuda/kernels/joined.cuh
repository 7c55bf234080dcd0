/* Rows that are short or ragged are joined, if the data allows it, so that it moves in whole vectors. The
   condition still has rows, and a group tests its part of each in turn. */
#ifndef KERF_CUDA_KERNELS_JOINED_CUH
#define KERF_CUDA_KERNELS_JOINED_CUH

#include "cuda/kernels/condition.cuh"

namespace kerf
{

template <condition C>
KF_DEVICE uint32_t joined_truths(parameters params, const kf_gpu_select &select, const group &own)
{
    const kf_gpu_joined &joined = *params.at<kf_gpu_joined>(select.joined);
    const int32_t lead = __ffs(int(own.valid)) - 1;
    const uint32_t number = uint32_t(own.value(joined.number)) + lead;
    uint32_t row = quotient(number, joined.by_length), truths = 0;
    int32_t along = int32_t(number - row * joined.length) - lead;
#pragma unroll 1
    for (uint32_t left = own.valid; __any_sync(ALL, left); row++, along -= joined.length) {
        const group part(params, select, joined.rows, row, along,
                         left & first_elements(joined.length - along));
        truths |= truths_of<C>(params, select, part);
        left ^= part.valid;
    }
    return truths;
}

} // namespace kerf

#endif
