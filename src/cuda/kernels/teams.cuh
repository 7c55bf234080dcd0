/* What the tally kernels share: how teams of lanes divide the work, and how they store its results. */
#ifndef KERF_CUDA_KERNELS_TEAMS_CUH
#define KERF_CUDA_KERNELS_TEAMS_CUH

#include "cuda/kernels/truths.cuh"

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

} // namespace kerf

#endif
