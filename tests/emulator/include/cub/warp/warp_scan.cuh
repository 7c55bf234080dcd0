#ifndef KERF_TESTS_EMULATOR_CUB_WARP_SCAN_CUH
#define KERF_TESTS_EMULATOR_CUB_WARP_SCAN_CUH

#include <cuda_runtime.h>

#include <numeric>

namespace cub
{

template <class T>
struct WarpScan {
    struct TempStorage {
    };

    explicit WarpScan(TempStorage &)
    {
    }

    void InclusiveSum(T own, T &sum, T &total)
    {
        const uint64_t *all = emulator::meet_warp(uint64_t(own));
        sum = T(std::accumulate(all, all + threadIdx.x % 32 + 1, uint64_t{0}));
        total = T(std::accumulate(all, all + 32, uint64_t{0}));
    }
};

} // namespace cub

#endif
