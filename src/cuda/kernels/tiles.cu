/* Copies and selects in which a block first rearranges some operands in shared memory. */
#include "cuda/kernels/select.cuh"
#include "cuda/kernels/stage.cuh"

namespace kerf
{

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(6))
    copy_tiles(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    const parameters params = {&given};
    const kf_gpu_tile_copy &copy = *params.at<kf_gpu_tile_copy>(0);
    const point tile(params, copy.tiles, blockIdx.x);
    const uint64_t corner = tile.of(copy.stage.corner);
    await_turn();
    fetch(params, copy.stage, corner);
    await_fetches();
    arrange(params, copy.stage, uint32_t(corner));
    __syncthreads();

    for_own_lines(params, copy.store, [&](const point &line, int32_t left) {
#pragma unroll 1
        for (int i = 0; i < copy.fence_count; i++) {
            const kf_gpu_operand *pair = operands_of(copy) + 2 * i;
            const int32_t room = narrowed(-int64_t(tile.of(pair[0]) + line.of(pair[1])));
            left = pair[1].step || room <= 0 ? min(left, room) : left;
        }
        const uint32_t from = line.of<uint32_t>(copy.store.from);
        const uint64_t to = tile.of(copy.out) + line.of(copy.store.to);
        with_width(copy.unit, [&](auto w) {
            constexpr int W = decltype(w)::value;
            copy_line<W>(copy.store, from, left, to, memory<element<W>>);
        });
    });
}

/* Returns the origins of this block's tile, for each slot. */
KF_DEVICE const uint64_t *stage_tile(parameters params, const kf_gpu_tiles &tiles)
{
    __shared__ uint64_t origins[KF_MAX_SLOTS];
    const point tile(params, tiles.space, blockIdx.x);
    const kf_gpu_stage *stages = params.at<kf_gpu_stage>(tiles.stages);
    await_turn();
#pragma unroll 1
    for (uint32_t s = 0; s < tiles.stage_count; s++)
        fetch(params, stages[s], tile.of(stages[s].corner));
    if (const uint32_t slot = threadIdx.x; slot < tiles.slot_count)
        origins[slot] = tiles.staged_slots >> slot & 1
                            ? reinterpret_cast<uint64_t>(tile_memory)
                            : tile.of(params.at<kf_gpu_operand>(tiles.origins)[slot]);
    await_fetches();
#pragma unroll 1
    for (uint32_t s = 0; s < tiles.stage_count; s++)
        arrange(params, stages[s], tile.of<uint32_t>(stages[s].corner));
    __syncthreads();
    return origins;
}

/* With its images made, a tile is a small job of plain rows. The warps' jobs take the place of the chunks. */
template <condition C>
KF_DEVICE void select_tile(parameters params)
{
    const kf_gpu_select &select = *params.at<kf_gpu_select>(0);
    const uint64_t *origins = stage_tile(params, *params.at<kf_gpu_tiles>(select.tiles));
    if (!has_group(select.rows, threadIdx.x - lane()))
        return;
    group own(params, select, threadIdx.x, origins);
#pragma unroll 1
    for (int slot = select.first_fence; slot < select.first_fence + select.fence_count; slot++) {
        const int32_t room = narrowed(-int64_t(own.value(slot)));
        own.valid &= own.operand(slot).step || room <= 0 ? first_elements(room) : ALL;
    }
    select_group<C, sources::both>(params, select, own, &in_tile<job>((threadIdx.x - lane()) * sizeof(job)));
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    mask_tiles(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    select_tile<condition::mask>({&given});
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    select_tiles(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    select_tile<condition::any>({&given});
}

} // namespace kerf

const kf_cuda_kernel kf_copy_tiles = kerf::entry(kerf::copy_tiles);
const kf_cuda_kernel kf_mask_tiles = kerf::entry(kerf::mask_tiles);
const kf_cuda_kernel kf_select_tiles = kerf::entry(kerf::select_tiles);
