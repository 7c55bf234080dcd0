/* The select engine's work for one group in each lane. */
#ifndef KERF_CUDA_KERNELS_SELECT_CUH
#define KERF_CUDA_KERNELS_SELECT_CUH

#include "cuda/kernels/cuts.cuh"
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

/* In place, a lane stores up to this many constants itself: that has no load to wait for, and needs no job. A
   mask with one element in 1000 set took 58 microseconds so, and 77 by jobs, on an H100. */
constexpr int FEW_TRUTHS = 4;

KF_DEVICE void fill_few(const kf_gpu_rows &rows, uint64_t out, uint32_t truths)
{
    with_width(rows.width, [&](auto w) {
        constexpr int W = decltype(w)::value;
#pragma unroll 1
        for (; truths; truths &= truths - 1) {
            const uint64_t address = out + (__ffs(int(truths)) - 1) * W;
            prefetch(address);
            memory<element<W>>(address) = get<W>(vector_of(rows.if_true), 0);
        }
    });
}

/* In place, where the warp has only whole sectors to fill. That has nothing to load or blend, and needs no
   jobs. */
KF_DEVICE void fill_whole_sectors(const kf_gpu_rows &rows, uint64_t out, uint32_t truths)
{
    const uint32_t part = lane() & ((1U << rows.vector_shift) - 1), stride = KF_WARP >> rows.vector_shift;
    const uint32_t own_bit = 1U << (part * KF_VECTOR_BYTES >> rows.lead_shift);
    const vector constant = vector_of(rows.if_true);
#pragma unroll 1
    for (int owner = int(lane() >> rows.vector_shift); owner < KF_WARP; owner += int(stride)) {
        uint64_t address = __shfl_sync(ALL, out, owner) + part * KF_VECTOR_BYTES;
        if (__shfl_sync(ALL, truths, owner) & own_bit)
#pragma unroll 1
            for (int left = rows.walk; left > 0; left--, address += rows.walk_out)
                store<1, true>(address, constant, WHOLE<1>);
    }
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
        if (!__any_sync(ALL, truths))
            return;
        if (S == sources::if_false && select.cuts.blocks) {
            const uint32_t sector = cut_sector(rows, own, truths);
            if (blockIdx.x < select.cuts.blocks)
                return fill_cuts(select, own, truths, sector);
            truths &= ~sector;
        }
        if (S == sources::if_false && select.sector_starts &&
            !__any_sync(ALL, (truths ^ truths << 1) & ~select.sector_starts))
            return fill_whole_sectors(rows, own.value(KF_SLOT_OUT), truths);
        if (S == sources::if_false && rows.route == KF_ROUTE_VECTORS && rows.walk == 1 &&
            !__any_sync(ALL, __popc(truths) > FEW_TRUTHS)) {
            fill_few(rows, own.value(KF_SLOT_OUT), truths);
            return;
        }
        written = !truths || rows.route == KF_ROUTE_ELEMENTS ? truths : written;
    }
    const uint64_t if_true = S == sources::both ? own.value(KF_SLOT_TRUE) : 0;
    mover<S>(rows, operands_of(select), select.keeps, jobs)
        .run_own({own.value(KF_SLOT_OUT), written, truths, if_true, own.value(KF_SLOT_FALSE)});
}

} // namespace kerf

#endif
