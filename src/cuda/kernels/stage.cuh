/* Brings a tile of an operand into shared memory, and rearranges it there. */
#ifndef KERF_CUDA_KERNELS_STAGE_CUH
#define KERF_CUDA_KERNELS_STAGE_CUH

#include <cuda_pipeline_primitives.h>

#include "cuda/kernels/load.cuh"

namespace kerf
{

extern __shared__ vector tile_memory[];

template <class T>
KF_DEVICE T &in_tile(uint32_t offset)
{
    return *reinterpret_cast<T *>(reinterpret_cast<char *>(tile_memory) + offset);
}

/* Calls visit with each of the thread's lines, and how far it goes. */
template <class F>
KF_DEVICE void for_own_lines(parameters params, const kf_gpu_sweep &sweep, F visit)
{
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < uint32_t(sweep.lines.count); i += KF_BLOCK_THREADS) {
        const point line(params, sweep.lines, i);
        visit(line, -int32_t(line.of<uint32_t>(sweep.along)));
    }
}

/* Copies a line out of shared memory. place gives the element at a value of to. */
template <int W, class To>
KF_DEVICE void copy_line(const kf_gpu_sweep &sweep, uint32_t from, int32_t left, To to,
                         element<W> &(*place)(To))
{
    constexpr int batch = W <= 2 ? 8 : W == 4 ? 4 : 2;
    const auto from_step = uint32_t(sweep.from.step);
    const auto to_step = To(sweep.to.step);
    const auto along_step = int32_t(sweep.along.step);
#pragma unroll 1
    for (; left > (batch - 1) * along_step; left -= batch * along_step) {
        element<W> values[batch];
#pragma unroll
        for (int b = 0; b < batch; b++, from += from_step)
            values[b] = in_tile<element<W>>(from);
#pragma unroll
        for (int b = 0; b < batch; b++, to += to_step)
            place(to) = values[b];
    }
#pragma unroll 1
    for (; left > 0; left -= along_step, from += from_step, to += to_step)
        place(to) = in_tile<element<W>>(from);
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

/* Starts the copies. A tile that sticks out of the tensor reads on for as long as the span does, and fences
   discard that later. */
KF_DEVICE void fetch(parameters params, const kf_gpu_stage &stage, uint64_t corner)
{
    const kf_gpu_sweep &sweep = stage.fetch;
    const bool inside = align_down(corner) >= stage.corner.first && corner + stage.reach <= stage.corner.end;
    for_own_lines(params, sweep, [&](const point &line, int32_t left) {
        uint64_t from = corner + line.of(sweep.from);
        uint32_t to = uint32_t(corner) % KF_VECTOR_BYTES + line.of<uint32_t>(sweep.to);
#pragma unroll 1
        for (; left > 0;
             left -= int32_t(sweep.along.step), from += sweep.from.step, to += uint32_t(sweep.to.step)) {
            if (inside || spans(stage.corner, align_down(from), KF_VECTOR_BYTES))
                __pipeline_memcpy_async(&in_tile<vector>(align_down(to)), &memory<vector>(align_down(from)),
                                        KF_VECTOR_BYTES);
            else
                fetch_at_edge(stage.corner, align_down(to), align_down(from));
        }
    });
}

KF_DEVICE void await_fetches()
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
}

KF_DEVICE void arrange(parameters params, const kf_gpu_stage &stage, uint32_t corner)
{
    const kf_gpu_sweep &sweep = stage.arrange;
    for_own_lines(params, sweep, [&](const point &line, int32_t left) {
        const uint32_t from = corner % KF_VECTOR_BYTES + line.of<uint32_t>(sweep.from);
        const uint32_t to = line.of<uint32_t>(sweep.to);
        with_width(stage.corner.width, [&](auto w) {
            constexpr int W = decltype(w)::value;
            copy_line<W>(sweep, from, left, to, in_tile<element<W>>);
        });
    });
}

} // namespace kerf

#endif
