/* What the tally kernels share: how teams of lanes divide the work, and how they store its results. */
#ifndef KERF_CUDA_KERNELS_TEAMS_CUH
#define KERF_CUDA_KERNELS_TEAMS_CUH

#include "cuda/kernels/truths.cuh"
#include "plan/gpu/count_parameters.h"

namespace kerf
{

/* For all, the count is that of the false elements. */
KF_DEVICE void store_count(uint64_t address, int reduction, uint32_t count, bool adds)
{
    if (adds && count == 0)
        return;
    if (reduction != KF_REDUCE_COUNT)
        memory<uint8_t>(address) = (count > 0) == (reduction == KF_REDUCE_ANY);
    else if (adds)
        atomicAdd(&memory<unsigned long long>(address), count);
    else
        memory<int64_t>(address) = count;
}

/* A thread's part in the work. Teams past the last piece have no rows. */
struct share {
    int team, member;
    int64_t unit, first_row;
    int32_t rows;

    KF_DEVICE explicit share(const kf_gpu_teams &teams)
        : team(1 << teams.shift), member(int(lane()) & (team - 1))
    {
        const uint64_t number = thread_in_grid() >> teams.shift;
        const auto piece = int64_t(quotient(number, teams.by_units));
        unit = int64_t(number) - piece * teams.units;
        first_row = piece * teams.piece_length;
        rows = int32_t(kf_clamp(teams.length - first_row, 0, teams.piece_length));
    }
};

/* Where a comb's first tooth falls in each of a lane's words or vectors, which lie evenly apart. */
class teeth
{
  public:
    KF_DEVICE teeth(uint32_t first, uint32_t drift, uint32_t period)
        : tooth_(first), drift_(drift), period_(period)
    {
    }

    KF_DEVICE uint32_t next()
    {
        const uint32_t tooth = tooth_;
        tooth_ = min(tooth + drift_, tooth + drift_ - period_);
        return tooth;
    }

  private:
    uint32_t tooth_, drift_, period_;
};

/* A lane's counts of 32 columns. */
class column_counts
{
  public:
    static constexpr int BATCH = 8; /* rows, whose sums fit four bits */

    KF_DEVICE void add(uint32_t row)
    {
#pragma unroll
        for (int k = 0; k < 4; k++)
            nibbles_[k] += row >> k & 0x11111111;
    }

    KF_DEVICE void end_batch()
    {
#pragma unroll
        for (int k = 0; k < 8; k++)
            bytes_[k] += nibbles_[k % 4] >> k / 4 * 4 & 0x0F0F0F0F;
#pragma unroll
        for (uint32_t &nibbles : nibbles_)
            nibbles = 0;
    }

    /* Stores each team's sums of its first columns. The warp takes its teams in turn, with a lane for each
       column. */
    KF_DEVICE void store(const kf_gpu_teams &teams, uint32_t columns, uint64_t first_result, int64_t step,
                         int reduction) const
    {
        /* The last word keeps lanes in different banks. */
        __shared__ uint32_t posted[KF_BLOCK_THREADS][9];
        __shared__ uint64_t first_results[KF_BLOCK_THREADS];
#pragma unroll
        for (int k = 0; k < 8; k++)
            posted[threadIdx.x][k] = bytes_[k];
        posted[threadIdx.x][8] = columns;
        first_results[threadIdx.x] = first_result;
        __syncwarp();

        const uint32_t warp = threadIdx.x - lane(), byte = lane() % 8 * 4 + lane() / 8,
                       team = 1U << teams.shift;
        uint32_t count = 0;
#pragma unroll 8
        for (uint32_t i = 0; i < KF_WARP; i++) {
            count += reinterpret_cast<const uint8_t *>(posted[warp + i])[byte];
            if ((i + 1) & (team - 1))
                continue;
            if (lane() < posted[warp + i][8])
                store_count(first_results[warp + i] + lane() * step, reduction, count, teams.pieces > 1);
            count = 0;
        }
    }

  private:
    uint32_t nibbles_[4] = {};
    uint32_t bytes_[8] = {}; /* byte b of word k is column 8 b + k */
};

} // namespace kerf

#endif
