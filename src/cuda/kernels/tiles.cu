/* Selects and copies in which a block first rearranges some operands in shared memory. What is left is a
   small job of plain rows. */
#include <cuda_pipeline_primitives.h>

#include "cuda/kernels/select.cuh"

#ifndef KF_OCC
#define KF_OCC 5
#endif
#ifndef KF_OCC_COPY
#define KF_OCC_COPY 6
#endif

namespace kerf
{

extern __shared__ vector tile_memory[];

template <class T>
KF_DEVICE T &in_tile(uint32_t offset)
{
    return *reinterpret_cast<T *>(reinterpret_cast<char *>(tile_memory) + offset);
}

/* A tile that sticks out of the tensor reads on for as long as the span does. Fences discard that later. */
KF_DEVICE void fetch_chunks(parameters params, const kf_gpu_stage &stage, uint64_t corner)
{
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < uint32_t(stage.chunks.count); i += KF_BLOCK_THREADS) {
        const point chunk(params, stage.chunks, i);
        const uint64_t from = align_down(corner + chunk.of(stage.chunk_from));
        const uint32_t to =
            align_down(uint32_t(corner) % KF_VECTOR_BYTES + chunk.of<uint32_t>(stage.chunk_to));
        if (spans(stage.corner, from, KF_VECTOR_BYTES)) {
            __pipeline_memcpy_async(&in_tile<vector>(to), &memory<vector>(from), KF_VECTOR_BYTES);
        } else if (from + KF_VECTOR_BYTES > stage.corner.first && from < stage.corner.end) {
#pragma unroll 1
            for (int k = 0; k < KF_VECTOR_BYTES; k++)
                if (spans(stage.corner, from + k, 1))
                    in_tile<uint8_t>(to + k) = memory<uint8_t>(from + k);
        }
    }
}

template <int W>
KF_DEVICE void make_image(parameters params, const kf_gpu_stage &stage, uint32_t lead)
{
    constexpr int batch = W <= 4 ? 8 : 32 / W;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < uint32_t(stage.lines.count); i += KF_BLOCK_THREADS) {
        const point line(params, stage.lines, i);
        uint32_t from = line.of<uint32_t>(stage.from) + lead;
        uint32_t to = line.of<uint32_t>(stage.to);
        auto left = stage.extent - int32_t(line.of<uint32_t>(stage.along));
#pragma unroll 1
        for (; left > (batch - 1) * stage.along_step; left -= batch * stage.along_step) {
            element<W> values[batch];
#pragma unroll
            for (int b = 0; b < batch; b++)
                values[b] = in_tile<element<W>>(from + b * stage.from_step);
#pragma unroll
            for (int b = 0; b < batch; b++)
                in_tile<element<W>>(to + b * stage.to_step) = values[b];
            from += batch * stage.from_step;
            to += batch * stage.to_step;
        }
#pragma unroll 1
        for (; left > 0; left -= stage.along_step, from += stage.from_step, to += stage.to_step)
            in_tile<element<W>>(to) = in_tile<element<W>>(from);
    }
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
        fetch_chunks(params, stages[s], tile.of(stages[s].corner));
    __pipeline_commit();

    if (const uint32_t slot = threadIdx.x; slot < tiles.slot_count)
        origins[slot] = tiles.staged_slots >> slot & 1
                            ? reinterpret_cast<uint64_t>(tile_memory)
                            : tile.of(params.at<kf_gpu_operand>(tiles.origins)[slot]);
    __pipeline_wait_prior(0);
    __syncthreads();
#pragma unroll 1
    for (uint32_t s = 0; s < tiles.stage_count; s++) {
        const uint32_t lead = tile.of<uint32_t>(stages[s].corner) % KF_VECTOR_BYTES;
        with_width(stages[s].corner.width,
                   [&](auto w) { make_image<decltype(w)::value>(params, stages[s], lead); });
    }
    __syncthreads();
    return origins;
}

template <class F>
KF_DEVICE void for_each_group(parameters params, F work)
{
    const kf_gpu_select &select = *params.at<kf_gpu_select>(0);
    const uint64_t *origins = stage_tile(params, *params.at<kf_gpu_tiles>(select.tiles));
    const uint32_t threads = uint32_t(select.rows.groups.count) << select.rows.spread;
#pragma unroll 1
    for (uint32_t thread = threadIdx.x; thread - lane() < threads; thread += KF_BLOCK_THREADS) {
        group own(params, select, thread, origins);
#pragma unroll 1
        for (int slot = select.first_fence; slot < select.first_fence + select.fence_count; slot++) {
            const auto beyond = int64_t(own.value(slot));
            own.valid &= own.operand(slot).step ? first_elements(narrowed(-beyond)) : beyond < 0 ? ALL : 0;
        }
        work(select, own, &in_tile<job>((threadIdx.x - lane()) * sizeof(job)));
    }
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(KF_OCC_COPY))
    copy_tiles(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    for_each_group({&given}, [](const kf_gpu_select &select, const group &own, job *jobs) {
        copy_group(select, own, jobs);
    });
}

template <condition C, int Bytes>
KF_DEVICE void select_from(const block<Bytes> &given)
{
    const parameters params = {&given};
    for_each_group(params, [&](const kf_gpu_select &select, const group &own, job *jobs) {
        select_group<C, sources::both>(params, select, own, jobs);
    });
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    mask_tiles(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    select_from<condition::mask>(given);
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    select_tiles(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    select_from<condition::any>(given);
}

} // namespace kerf

const kf_cuda_kernel kf_copy_tiles = kerf::entry(kerf::copy_tiles);
const kf_cuda_kernel kf_mask_tiles = kerf::entry(kerf::mask_tiles);
const kf_cuda_kernel kf_select_tiles = kerf::entry(kerf::select_tiles);
