/* Moves the chunks of a tile between global and shared memory. */
#ifndef KERF_CUDA_KERNELS_STAGE_CUH
#define KERF_CUDA_KERNELS_STAGE_CUH

#include <cuda_pipeline_primitives.h>

#include "cuda/kernels/group.cuh"
#include "cuda/kernels/load.cuh"
#include "plan/gpu/tile_parameters.h"

namespace kerf
{

extern __shared__ vector tile_memory[];

/* Addresses in shared memory have this added early. An access can then add a step that the warp shares at no
   cost. */
KF_DEVICE uint32_t tile_base()
{
#ifdef __CUDA_ARCH__
    return uint32_t(__cvta_generic_to_shared(tile_memory));
#else
    return 0;
#endif
}

template <class T>
KF_DEVICE T &in_tile(uint32_t address)
{
#ifdef __CUDA_ARCH__
    return *static_cast<T *>(__cvta_shared_to_generic(address));
#else
    return *reinterpret_cast<T *>(reinterpret_cast<char *>(tile_memory) + address);
#endif
}

/* What a tile adds to a tensor's offsets in shared memory, so that they keep their places in sectors. */
KF_DEVICE uint32_t base_of(bool is_bits, uint32_t corner)
{
    return is_bits ? 8 * tile_base() + corner % (8 * KF_SECTOR_BYTES)
                   : tile_base() + corner % KF_SECTOR_BYTES;
}

/* Neither of its addresses is aligned yet. */
struct chunk {
    uint64_t global;
    uint32_t shared;
    uint32_t in_run;  /* the chunks before it */
    uint32_t slowest; /* its index along that axis */
};

/* Calls visit with each of the thread's chunks, unless exists denies its index along one of the other axes.
 */
template <bool IsBits, class Exists, class Visit>
KF_DEVICE void for_chunks(parameters params, const kf_gpu_chunks &given, uint64_t corner, Exists exists,
                          Visit visit)
{
    constexpr uint32_t length = KF_VECTOR_BYTES * (IsBits ? 8 : 1);
    const kf_gpu_chunks chunks = given;
    const uint32_t base = base_of(IsBits, uint32_t(corner)) + chunks.place;
    const auto split = [](uint32_t &number, const kf_gpu_extent &extent) {
        const uint32_t whole = number;
        number = __umulhi(2 * whole, extent.multiplier);
        return whole - number * extent.value;
    };
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < chunks.count; i += KF_BLOCK_THREADS) {
        uint32_t run = i;
        const uint32_t in_run = split(run, chunks.in_run);
        chunk c = {corner + in_run * length, base + in_run * length, in_run, 0};
        const auto move = [&](const kf_gpu_run_axis &axis, uint32_t index) {
            c.global += uint64_t{index} * axis.global;
            c.shared += index * axis.shared;
        };
        bool inside = true;
#pragma unroll 1
        for (uint32_t k = 0; k < chunks.other_count; k++) {
            const kf_gpu_run_axis &axis = params.at<kf_gpu_run_axis>(chunks.others)[k];
            const uint32_t index = split(run, axis.extent);
            move(axis, index);
            inside &= exists(k, index);
        }
        move(chunks.slowest, c.slowest = run);
        if (inside)
            visit(c);
    }
}

KF_DEVICE void fetch_at_edge(const kf_gpu_operand &tensor, uint32_t to, uint64_t from)
{
    if (from + KF_VECTOR_BYTES <= tensor.first || from >= tensor.end)
        return;
#pragma unroll 1
    for (int k = 0; k < KF_VECTOR_BYTES; k++)
        if (spans(tensor, from + k, 1))
            in_tile<uint8_t>(to + k) = memory<uint8_t>(from + k);
}

KF_DEVICE void fetch_chunk(uint32_t to, uint64_t from)
{
    __pipeline_memcpy_async(&in_tile<vector>(to), &memory<vector>(from), KF_VECTOR_BYTES);
}

template <bool IsBits>
KF_DEVICE void fetch_from(parameters params, const kf_gpu_staged &input, uint64_t corner)
{
    constexpr int shift = IsBits ? 3 : 0;
    const auto with = [&](auto copy) {
        for_chunks<IsBits>(
            params, input.chunks, corner, [](uint32_t, uint32_t) { return true; },
            [&](const chunk &c) { copy(align_down(c.shared >> shift), align_down(c.global >> shift)); });
    };
    const uint64_t first = corner >> shift;
    if (align_down(first) >= input.corner.first && first + input.chunks.reach <= input.corner.end)
        return with([](uint32_t to, uint64_t from) { fetch_chunk(to, from); });
    with([&](uint32_t to, uint64_t from) {
        if (spans(input.corner, from, KF_VECTOR_BYTES))
            fetch_chunk(to, from);
        else
            fetch_at_edge(input.corner, to, from);
    });
}

/* Starts the copies. A tile that sticks out of the tensor reads on for as long as the span does, and its
   store discards that. */
KF_DEVICE void fetch(parameters params, const kf_gpu_staged &input, const point &tile)
{
    if (input.chunks.count == 0)
        return;
    const uint64_t corner = tile.of(input.corner);
    if (input.corner.width)
        fetch_from<false>(params, input, corner);
    else
        fetch_from<true>(params, input, corner);
}

KF_DEVICE void await_fetches()
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
}

/* Of each run, a tile writes from the first aligned address to that of the next tile, or to the row's ends.
 */
KF_DEVICE void store_tile(parameters params, const kf_gpu_bounds &bounds, const kf_gpu_staged &out,
                          const point &tile)
{
    const auto left = int64_t(tile.of(bounds.left));
    const bool is_first = left == bounds.row_bytes, is_last = left <= bounds.run_bytes;
    const int32_t advance = is_last ? int32_t(left) : bounds.advance_bytes;
    const uint32_t first_mask = is_first ? 0 : bounds.cut_mask, end_mask = is_last ? 0 : bounds.cut_mask;
    const auto room = uint32_t(kf_min(int64_t(tile.of(bounds.slowest_room)), INT32_MAX));
    const auto exists = [&](uint32_t k, uint32_t index) {
        return index < tile.of(params.at<kf_gpu_operand>(bounds.other_rooms)[k]);
    };
    for_chunks<false>(params, out.chunks, tile.of(out.corner), exists, [&](const chunk &c) {
        const vector v = in_tile<vector>(align_down(c.shared));
        const uint64_t to = align_down(c.global);
        const uint32_t run = uint32_t(c.global) - c.in_run * KF_VECTOR_BYTES;
        const auto first = int32_t(((run + first_mask) & ~first_mask) - uint32_t(to));
        const auto end = int32_t(((run + advance + end_mask) & ~end_mask) - uint32_t(to));
        if (c.slowest >= room || first >= KF_VECTOR_BYTES || end <= 0)
            return;
        if (first <= 0 && end >= KF_VECTOR_BYTES)
            memory<vector>(to) = v;
        else
            store<1>(to, v, elements_between(first, end) & WHOLE<1>);
    });
}

} // namespace kerf

#endif
