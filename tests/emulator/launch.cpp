// Launches the CUDA kernels, compiled for the host, on the emulated grid.
#include <cfenv>
#include <cstring>

#include "cuda/kernels/vector.cuh"
#include "plan/gpu/count_parameters.h"

extern "C" {
#include "cuda/executor.h"
}

namespace kerf
{
thread_local vector tile_memory[(48 << 10) / sizeof(vector)];
}

namespace
{

// Calls a kernel whose block has one of the given sizes. Whatever the planner has not used is poisoned.
template <int Bytes, int... Others>
kerf_status launch_with(const kf_cuda_kernel &kernel, const kf_launch &launch)
{
    if (kernel.block_bytes != Bytes) {
        if constexpr (sizeof...(Others) > 0)
            return launch_with<Others...>(kernel, launch);
        return KERF_ERROR_CUDA;
    }
    kerf::block<Bytes> block;
    std::memset(&block, 0xA5, Bytes);
    std::memcpy(&block, launch.block, std::min<size_t>(launch.used, Bytes));
    const auto function = reinterpret_cast<void (*)(kerf::block<Bytes>)>(const_cast<void *>(kernel.function));
    emulator::run_grid(static_cast<unsigned>(launch.blocks), [&] { function(block); });
    return KERF_OK;
}

} // namespace

kerf_status kf_cuda_launch(kerf_context * /*ctx*/, kf_launch *launch)
{
    // A GPU knows nothing of its caller's floating-point mode.
    std::fenv_t callers;
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
    const kerf_status status =
        launch_with<KF_SMALL_BLOCK, KF_MEDIUM_BLOCK, KF_LARGE_BLOCK, KF_LIST_BLOCK, sizeof(kf_gpu_tally)>(
            *kf_cuda_kernels[launch->kernel], *launch);
    std::fesetenv(&callers);
    return status;
}
