/* Selects whose inputs a block brings into shared memory, a tile of each as it lies. Its threads work out the
   result there an element at a time, so that all that reaches global memory is aligned vectors. */
#include "cuda/kernels/condition.cuh"
#include "cuda/kernels/line.cuh"

namespace kerf
{

template <condition C>
KF_DEVICE void select_lines(parameters params, const kf_gpu_tiles &plan, const point &tile)
{
    const auto count = uint32_t(plan.lines.starts.count);
#pragma unroll 1
    for (uint32_t number = threadIdx.x; number - lane() < count; number += KF_BLOCK_THREADS) {
        const line own(params, plan, tile, min(number, count - 1));
        const uint32_t truths = evaluate<C>(own, params.at<kf_term>(plan.terms), plan.term_count);
        if (number >= count)
            break;
        const line_reader if_true = own.reader(KF_SLOT_TRUE);
        const line_reader if_false = own.reader(C == condition::none ? KF_SLOT_TRUE : KF_SLOT_FALSE);
        write_line(own.reader(KF_SLOT_OUT), own.operand(KF_SLOT_OUT).width, own.length, [&](uint32_t i) {
            return truths >> i & 1 ? if_true.start + if_true.map.steps[i] : if_false.start + if_false.map.steps[i];
        });
    }
}

template <condition C>
KF_DEVICE void select_tile(parameters params)
{
    const kf_gpu_tiles &plan = *params.at<kf_gpu_tiles>(0);
    const point tile(params, plan.tiles, blockIdx.x);
    if (threadIdx.x == 0) {
        in_tile<vector>(tile_base()) = vector_of(plan.constants[0]);
        in_tile<vector>(tile_base() + KF_VECTOR_BYTES) = vector_of(plan.constants[1]);
    }
    await_turn();
    if (C == condition::none) {
        fetch(params, staged_in(plan, KF_SLOT_TRUE), tile);
    } else {
#pragma unroll 1
        for (uint32_t slot = KF_SLOT_TRUE; slot < plan.staged_count; slot++)
            fetch(params, staged_in(plan, slot), tile);
    }
    await_fetches();
    select_lines<C>(params, plan, tile);
    __syncthreads();
    store_tile(params, plan.bounds, staged_in(plan, KF_SLOT_OUT), tile);
}

template <condition C>
__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(C == condition::any ? 5 : 6))
    select_tiles(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_tiles &plan = *params.at<kf_gpu_tiles>(0);
    if (plan.tiles.wide | plan.lines.starts.wide)
        select_tile<C>(params);
    else
        select_tile<C>(params.narrowed());
}

} // namespace kerf

const kf_cuda_kernel kf_copy_tiles = kerf::entry(kerf::select_tiles<kerf::condition::none>);
const kf_cuda_kernel kf_mask_tiles = kerf::entry(kerf::select_tiles<kerf::condition::mask>);
const kf_cuda_kernel kf_select_tiles = kerf::entry(kerf::select_tiles<kerf::condition::any>);
