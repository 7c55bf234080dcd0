/* The select engine's work for one group in each lane, whether of a tensor's rows or of a tile's. */
#ifndef KERF_CUDA_KERNELS_SELECT_CUH
#define KERF_CUDA_KERNELS_SELECT_CUH

#include "cuda/kernels/condition.cuh"
#include "cuda/kernels/move.cuh"

namespace kerf
{

KF_DEVICE void store_bits(const kf_gpu_rows &rows, const group &own, uint32_t bits)
{
    const uint64_t out = own.value(KF_SLOT_OUT);
    if (rows.route == KF_ROUTE_WORDS) {
        store_in_word(out, bits, own.valid);
        return;
    }
#pragma unroll 1
    for (int i = 0; i < KF_GROUP; i++) {
        const uint64_t address = out + i * rows.out_step;
        store_in_word(address, bits >> i & 1 ? ALL : 0, (own.valid >> i & 1) << address % 32);
    }
}

KF_DEVICE void copy_group(const kf_gpu_select &select, const group &own, job *jobs)
{
    mover<sources::if_true> warp(select.rows, operands_of(select), false, jobs);
    warp.post({own.value(KF_SLOT_OUT), own.valid, own.valid, own.value(KF_SLOT_TRUE),
               uint64_t(own.operand(KF_SLOT_TRUE).step)});
    warp.run();
}

template <condition C, sources S>
KF_DEVICE void select_group(parameters params, const kf_gpu_select &select, const group &own, job *jobs)
{
    const uint32_t truths = evaluate<C>(own, params.at<kf_term>(select.terms), select.term_count);
    if (select.rows.width == 0) {
        store_bits(select.rows, own, truths);
        return;
    }
    uint32_t written = own.valid;
    if (select.keeps) {
        const uint32_t mixed = __ballot_sync(ALL, truths && truths != written);
        if (!truths || __popc(mixed) <= select.rows.few || select.rows.route == KF_ROUTE_ELEMENTS)
            written = truths;
    }
    mover<S> warp(select.rows, operands_of(select), select.keeps, jobs);
    warp.post({own.value(KF_SLOT_OUT), written, truths, S == sources::both ? own.value(KF_SLOT_TRUE) : 0,
               own.value(KF_SLOT_FALSE)});
    warp.run();
}

} // namespace kerf

#endif
