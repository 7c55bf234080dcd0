/* Joins short rows of several tensors, in a tile. */
#include "cuda/kernels/line.cuh"

namespace kerf
{

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(6))
    concat_tiles(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_concat &plan = *params.at<kf_gpu_concat>(0);
    const point tile(params, plan.tiles, blockIdx.x);
    await_turn();
#pragma unroll 1
    for (uint32_t k = 0; k < plan.part_count; k++)
        fetch(params, plan.parts[k].source, tile);
    await_fetches();
#pragma unroll 1
    for (uint32_t k = 0; k < plan.part_count; k++) {
        const kf_gpu_part &part = plan.parts[k];
        for_lines(params, part.lines, [&](const point &line) {
            const line_reader source(part.source.corner, part.source.map, tile, line);
            write_line(part.lines, {plan.out.corner, part.out, tile, line}, plan.out.corner.width,
                       [&](uint32_t i) { return source.address(i); });
        });
    }
    __syncthreads();
    store_tile(params, plan.bounds, plan.out, tile);
}

} // namespace kerf

const kf_cuda_kernel kf_concat_tiles = kerf::entry(kerf::concat_tiles);
