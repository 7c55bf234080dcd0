/* The select engine's work for one group in each lane, whether of a tensor's rows or of a tile's. */
#ifndef KERF_CUDA_KERNELS_SELECT_CUH
#define KERF_CUDA_KERNELS_SELECT_CUH

#include "cuda/kernels/condition.cuh"
#include "cuda/kernels/move.cuh"

namespace kerf
{

/* In place, a vector with kept and replaced elements is either loaded, blended and stored, or its elements
   are stored one by one. The first is faster under a dense mask. The second has nothing to wait for, and is
   used while at most this many of a warp's groups are mixed. */
#ifndef KF_FEW
#define KF_FEW 8
#endif
constexpr int FEW_MIXED_GROUPS = KF_FEW;

/* Other warps write the other bits of the word. */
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

KF_DEVICE void store_bits(const kf_gpu_rows &rows, const group &own, uint32_t bits)
{
    if (rows.route == KF_ROUTE_WORDS) {
        store_in_word(own.out, bits, own.valid);
        return;
    }
#pragma unroll 1
    for (int i = 0; i < KF_GROUP; i++) {
        const uint64_t address = own.out + i * rows.out_step;
        store_in_word(address, bits >> i & 1 ? ALL : 0, (own.valid >> i & 1) << address % 32);
    }
}

KF_DEVICE void copy_group(const kf_gpu_select &select, const group &own, job *jobs)
{
    mover<sources::one> warp(select.rows, operands_of(select), false, jobs);
    warp.post(
        {own.out, own.valid, own.valid, own.value(KF_SLOT_TRUE), uint64_t(own.operand(KF_SLOT_TRUE).step)});
    warp.run();
}

KF_DEVICE void select_group(parameters params, const kf_gpu_select &select, const group &own, job *jobs)
{
    const uint32_t truths = evaluate(own, params.at<kf_term>(select.terms), select.term_count);
    if (select.rows.width == 0) {
        store_bits(select.rows, own, truths);
        return;
    }
    uint32_t written = own.valid;
    if (select.keeps) {
        const uint32_t mixed = __ballot_sync(ALL, truths && truths != written);
        if (!truths || __popc(mixed) <= FEW_MIXED_GROUPS || select.rows.route == KF_ROUTE_ELEMENTS)
            written = truths;
    }
    job own_job = {own.out, written, truths, 0, 0};
    if (is_tensor(own.operand(KF_SLOT_TRUE)))
        own_job.if_true = own.value(KF_SLOT_TRUE);
    if (is_tensor(own.operand(KF_SLOT_FALSE)))
        own_job.extra = own.value(KF_SLOT_FALSE);
    mover<sources::two> warp(select.rows, operands_of(select), select.keeps, jobs);
    warp.post(own_job);
    warp.run();
}

} // namespace kerf

#endif
