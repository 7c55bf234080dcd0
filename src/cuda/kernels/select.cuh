/* The select engine's work for one group in each lane. */
#ifndef KERF_CUDA_KERNELS_SELECT_CUH
#define KERF_CUDA_KERNELS_SELECT_CUH

#include "cuda/kernels/fill.cuh"
#include "cuda/kernels/joined.cuh"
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
    /* Bits that share a word are stored together. */
    uint32_t word = 0, mask = 0;
    uint64_t address = out;
#pragma unroll 1
    for (uint32_t valid = own.valid; valid; valid >>= 1, bits >>= 1, address += rows.out_step) {
        word |= (bits & 1) << address % 32;
        mask |= (valid & 1) << address % 32;
        if (valid == 1 || (address + rows.out_step) / 32 != address / 32) {
            store_in_word(address, word, mask);
            word = mask = 0;
        }
    }
}

KF_DEVICE void copy_group(const kf_gpu_select &select, const group &own, job *jobs)
{
    mover<sources::if_true>(select.rows, operands_of(select), false, jobs)
        .run_own({own.value(KF_SLOT_OUT), own.valid, own.valid, own.value(KF_SLOT_TRUE), 0});
}

template <condition C, sources S>
KF_DEVICE void select_group(parameters params, const kf_gpu_select &select, const group &own, job *jobs)
{
    const kf_gpu_rows &rows = select.rows;
    uint32_t truths = C != condition::any && select.joined ? joined_truths<C>(params, select, own)
                                                           : truths_of<C>(params, select, own);
    if (rows.width == 0) {
        store_bits(rows, own, truths);
        return;
    }
    uint32_t written = own.valid;
    if (select.keeps) {
        if (!__any_sync(ALL, truths) || fill_without_jobs<S == sources::if_false>(select, own, truths))
            return;
        written = !truths || rows.route == KF_ROUTE_ELEMENTS ? truths : written;
    }
    const uint64_t if_true = S == sources::both ? own.value(KF_SLOT_TRUE) : 0;
    mover<S>(rows, operands_of(select), select.keeps, jobs)
        .run_own({own.value(KF_SLOT_OUT), written, truths, if_true, own.value(KF_SLOT_FALSE)});
}

} // namespace kerf

#endif
