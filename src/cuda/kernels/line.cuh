/* A thread's line of a tile in shared memory. It may stick out of the tensor, and may repeat elements. */
#ifndef KERF_CUDA_KERNELS_LINE_CUH
#define KERF_CUDA_KERNELS_LINE_CUH

#include "cuda/kernels/stage.cuh"

namespace kerf
{

/* One operand's elements of a line. */
struct line_reader {
    uint32_t start;
    const kf_gpu_line_map &map;

    /* For a tensor with the given corner, or a constant. */
    KF_DEVICE line_reader(const kf_gpu_operand &corner, const kf_gpu_line_map &given, const point &tile,
                          const point &line)
        : start(base_of(is_tensor(corner) && corner.width == 0, tile.of<uint32_t>(corner)) +
                line.of<uint32_t>(given.start)),
          map(given)
    {
        asm("" : "+r"(start)); /* or the compiler adds the base last */
    }

    template <class T>
    KF_DEVICE T &at(uint32_t i) const
    {
        return in_tile<T>(address(i));
    }

    KF_DEVICE uint32_t address(uint32_t i) const
    {
        return start + map.steps[i];
    }
};

/* Calls visit with the first of each N steps. Unrolled, each step is a constant that the warp shares. */
template <int N, class F>
KF_DEVICE void for_steps(const kf_gpu_lines &lines, F visit)
{
#pragma unroll
    for (uint32_t first = 0; first < KF_GROUP; first += N) {
        if (first > 0 && first % KF_STEP_BATCH == 0 && first >= lines.step_count)
            break;
        visit(first);
    }
}

/* Calls visit with each of the thread's lines. */
template <class F>
KF_DEVICE void for_lines(parameters params, const kf_gpu_lines &lines, F visit)
{
#pragma unroll 1
    for (uint32_t number = threadIdx.x; number < uint32_t(lines.starts.count); number += KF_BLOCK_THREADS)
        visit(point(params, lines.starts, number));
}

/* Writes a line. address_of gives the source of each element. */
template <class F>
KF_DEVICE void write_line(const kf_gpu_lines &lines, const line_reader &out, int width, F address_of)
{
    with_width(width, [&](auto w) {
        constexpr int W = decltype(w)::value, batch = W <= 4 ? KF_STEP_BATCH : 32 / W;
        for_steps<batch>(lines, [&](uint32_t first) {
            element<W> values[batch];
#pragma unroll
            for (uint32_t b = 0; b < batch; b++)
                values[b] = in_tile<element<W>>(address_of(first + b));
#pragma unroll
            for (uint32_t b = 0; b < batch; b++)
                out.at<element<W>>(first + b) = values[b];
        });
    });
}

} // namespace kerf

#endif
