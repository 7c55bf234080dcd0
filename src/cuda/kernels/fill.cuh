/* The ways in which a warp can store a constant in place without posting jobs. */
#ifndef KERF_CUDA_KERNELS_FILL_CUH
#define KERF_CUDA_KERNELS_FILL_CUH

#include "cuda/kernels/cuts.cuh"

namespace kerf
{

/* A lane stores up to this many constants itself: that has no load to wait for, and needs no job. A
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

/* Whole sectors have nothing to load or blend. */
KF_DEVICE void fill_whole_sectors(const kf_gpu_rows &rows, uint64_t out, uint32_t truths)
{
    const vector_share own(rows);
    const uint32_t own_bit = 1U << (own.part * KF_VECTOR_BYTES >> rows.lead_shift);
    const vector constant = vector_of(rows.if_true);
#pragma unroll 1
    for (int owner = int(own.first); owner < KF_WARP; owner += int(own.stride)) {
        uint64_t address = __shfl_sync(ALL, out, owner) + own.part * KF_VECTOR_BYTES;
        if (__shfl_sync(ALL, truths, owner) & own_bit)
#pragma unroll 1
            for (int left = rows.walk; left > 0; left--, address += rows.walk_out)
                store<1, true>(address, constant, WHOLE<1>);
    }
}

/* For a select in place. Returns true if the warp has nothing left to do, and otherwise leaves that in
   truths. Fills is for a kernel whose true branch is always a constant. */
template <bool Fills>
KF_DEVICE bool fill_without_jobs(const kf_gpu_select &select, const group &own, uint32_t &truths)
{
    const kf_gpu_rows &rows = select.rows;
    if (Fills && select.cuts.blocks) {
        const uint32_t sector = cut_sector(rows, own, truths);
        if (blockIdx.x < select.cuts.blocks) {
            fill_cuts(select, own, truths, sector);
            return true;
        }
        truths &= ~sector;
    }
    if (select.sector_starts && !__any_sync(ALL, changes_in(truths) & ~select.sector_starts)) {
        fill_whole_sectors(rows, own.value(KF_SLOT_OUT), truths);
        return true;
    }
    if (Fills && rows.route == KF_ROUTE_VECTORS && rows.walk == 1 &&
        !__any_sync(ALL, __popc(truths) > FEW_TRUTHS)) {
        fill_few(rows, own.value(KF_SLOT_OUT), truths);
        return true;
    }
    return false;
}

} // namespace kerf

#endif
