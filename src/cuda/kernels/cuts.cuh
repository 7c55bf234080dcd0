/* A fill in place has to read the sectors that it fills only in part, and the memory is slow to turn from
   writing to reading. So where the condition is cheap to test twice, the grid's first blocks do those
   sectors, and the others only write. */
#ifndef KERF_CUDA_KERNELS_CUTS_CUH
#define KERF_CUDA_KERNELS_CUTS_CUH

#include "cuda/kernels/group.cuh"
#include "cuda/kernels/vector.cuh"

namespace kerf
{

/* The thread whose group this one takes, counted as if there were no blocks for cuts. */
KF_DEVICE uint64_t thread_beside_cuts(const kf_gpu_cuts &cuts)
{
    if (blockIdx.x >= cuts.blocks)
        return thread_in_grid() - cuts.blocks * KF_BLOCK_THREADS;
    const auto thread = uint32_t(thread_in_grid());
    return thread + uint64_t{quotient(thread, cuts.by_inner)} * cuts.skipped;
}

/* The elements whose truth differs from that of the one before. */
KF_DEVICE uint32_t changes_in(uint32_t truths)
{
    return (truths ^ truths << 1) & ~1U;
}

/* The elements of the sector in which a whole group's truths change, if they do so once and not at its start.
 */
KF_DEVICE uint32_t cut_sector(const kf_gpu_rows &rows, const group &own, uint32_t truths)
{
    const uint32_t changes = changes_in(truths), in_sector = KF_SECTOR_BYTES >> rows.lead_shift;
    const uint32_t place = __ffs(int(changes)) - 1, first = place & -in_sector;
    return own.valid == ALL && __popc(changes) == 1 && place != first
               ? first_elements(int32_t(in_sector)) << first
               : 0;
}

/* The warp takes each lane's sector in turn, with two lanes for each step of the long walk. */
KF_DEVICE void fill_cuts(const kf_gpu_select &select, const group &own, uint32_t truths, uint32_t sector)
{
    constexpr uint32_t rounds = 2 * KF_CUT_WALK / KF_WARP;
    const kf_gpu_rows &rows = select.rows;
    const uint64_t out = own.value(KF_SLOT_OUT);
#pragma unroll 1
    for (uint32_t owners = __ballot_sync(ALL, sector); owners; owners &= owners - 1) {
        const int owner = __ffs(int(owners)) - 1;
        const uint32_t first = __ffs(int(__shfl_sync(ALL, sector, owner))) - 1 +
                               (lane() % 2 * KF_VECTOR_BYTES >> rows.lead_shift);
        const uint32_t filled = __shfl_sync(ALL, truths, owner) >> first;
        const uint64_t address = __shfl_sync(ALL, out, owner) + first * rows.width;
        const auto for_steps = [&](auto visit) {
#pragma unroll
            for (uint32_t k = 0, step = lane() / 2; k < rounds; k++, step += KF_WARP / 2)
                if (step < select.cuts.walk)
                    visit(k, memory<vector>(address + step * rows.walk_out));
        };
        vector kept[rounds];
        for_steps([&](uint32_t k, const vector &v) { kept[k] = v; });
        with_width(rows.width, [&](auto w) {
            for_steps([&](uint32_t k, vector &v) {
                v = blend<decltype(w)::value>(filled, vector_of(rows.if_true), kept[k]);
            });
        });
    }
}

} // namespace kerf

#endif
