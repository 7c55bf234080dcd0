/* A window whose position changes every few elements. Groups would be nearly empty, so each element is placed
   on its own, and adjacent lanes take adjacent ones. */
#include "cuda/kernels/piece.cuh"

namespace kerf
{

/* The window has one placement, and its groups are single elements. */
template <int W>
KF_DEVICE void move_samples(parameters params, const kf_gpu_window &window, const kf_gpu_placement &placement)
{
    const kf_gpu_space &elements = window.rows.groups;
    const kf_placement &rule = placement.rule;
    const uint32_t first = blockIdx.x * KF_SAMPLE_BATCH * KF_BLOCK_THREADS + threadIdx.x;
    const auto last = uint32_t(elements.count) - 1;
    const auto for_batch = [&](auto visit) {
#pragma unroll
        for (uint32_t b = 0; b < KF_SAMPLE_BATCH; b++)
            visit(b, point(params, elements, min(first + b * KF_BLOCK_THREADS, last)));
    };
    position_load positions[KF_SAMPLE_BATCH];
    for_batch([&](uint32_t b, const point &at) { positions[b] = {{at, window, 0, rule}, window, 0, rule}; });

    element<W> values[KF_SAMPLE_BATCH];
    uint64_t outs[KF_SAMPLE_BATCH];
    for_batch([&](uint32_t b, const point &at) {
        const kf_segment segment = place(placement, positions[b].finish(window, 0, rule),
                                         at.of<int32_t>(placed_operand(window, 0, KF_PLACED_INDEX)));
        const bool skips = segment.action == KF_SKIP || first + b * KF_BLOCK_THREADS > last;
        outs[b] = skips ? 0 : at.of(operands_of(window)[KF_SLOT_OUT]) + (window.writes ? segment.offset : 0);
        values[b] = get<W>(vector_of(window.rows.if_false), 0);
        if (segment.action == KF_COPY)
            values[b] = memory<element<W>>(at.of(operands_of(window)[KF_SLOT_TRUE]) +
                                           (window.writes ? 0 : segment.offset));
    });
#pragma unroll
    for (uint32_t b = 0; b < KF_SAMPLE_BATCH; b++) {
        if (outs[b] && window.rows.gaps)
            prefetch(outs[b]);
        if (outs[b])
            memory<element<W>>(outs[b]) = values[b];
    }
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    window_samples(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    const parameters params = enter(given).narrowed();
    const kf_gpu_window &window = *params.at<kf_gpu_window>(0);
    /* The placement directly follows its slots, where reading it takes no registers. */
    const auto &placement = *reinterpret_cast<const kf_gpu_placement *>(operands_of(window) +
                                                                        KF_SLOT_PLACEMENTS + KF_PLACED_SLOTS);
    await_turn();
    with_width(window.rows.width,
               [&](auto w) { move_samples<decltype(w)::value>(params, window, placement); });
}

} // namespace kerf

const kf_cuda_kernel kf_window_samples = kerf::entry(kerf::window_samples);
