#ifndef KERF_TESTS_EMULATOR_CUB_BLOCK_SCAN_CUH
#define KERF_TESTS_EMULATOR_CUB_BLOCK_SCAN_CUH

#include <cuda_runtime.h>

#include <numeric>

namespace cub
{

enum BlockScanAlgorithm { BLOCK_SCAN_WARP_SCANS };

template <class T, int Threads, BlockScanAlgorithm>
struct BlockScan {
    struct TempStorage {
    };

    explicit BlockScan(TempStorage &)
    {
    }

    void ExclusiveSum(T own, T &before, T &total)
    {
        const uint64_t *all = emulator::meet_block(uint64_t(own));
        before = T(std::accumulate(all, all + threadIdx.x, uint64_t{0}));
        total = T(std::accumulate(all, all + Threads, uint64_t{0}));
    }
};

} // namespace cub

#endif
