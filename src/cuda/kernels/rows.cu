/* Selects and copies whose rows are read and written where they lie. */
#include "cuda/kernels/select.cuh"

namespace kerf
{

KF_DEVICE job *jobs_of_warp()
{
    __shared__ job jobs[KF_BLOCK_THREADS];
    return jobs + (threadIdx.x - lane());
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(5))
    copy_rows(const __grid_constant__ block<KF_SMALL_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_select &select = *params.at<kf_gpu_select>(0);
    const group own(params, select, thread_in_grid());
    await_turn();
    copy_group(select, own, jobs_of_warp());
}

template <condition C, sources S, int Bytes>
KF_DEVICE void select_from(const block<Bytes> &given)
{
    const parameters params = enter(given);
    const kf_gpu_select &select = *params.at<kf_gpu_select>(0);
    const group own(params, select,
                    S == sources::if_false ? thread_beside_cuts(select.cuts) : thread_in_grid());
    await_turn();
    select_group<C, S>(params, select, own, jobs_of_warp());
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(5))
    mask_fill_rows(const __grid_constant__ block<KF_SMALL_BLOCK> given)
{
    select_from<condition::mask, sources::if_false>(given);
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(5))
    band_fill_rows(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    select_from<condition::bands, sources::if_false>(given);
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    mask_where_rows(const __grid_constant__ block<KF_SMALL_BLOCK> given)
{
    select_from<condition::mask, sources::both>(given);
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    select_rows(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    select_from<condition::any, sources::both>(given);
}

} // namespace kerf

const kf_cuda_kernel kf_copy_rows = kerf::entry(kerf::copy_rows);
const kf_cuda_kernel kf_mask_fill_rows = kerf::entry(kerf::mask_fill_rows);
const kf_cuda_kernel kf_band_fill_rows = kerf::entry(kerf::band_fill_rows);
const kf_cuda_kernel kf_mask_where_rows = kerf::entry(kerf::mask_where_rows);
const kf_cuda_kernel kf_select_rows = kerf::entry(kerf::select_rows);
