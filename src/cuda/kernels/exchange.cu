/* Swaps two halves of a tensor, for a flip in place. */
#include "cuda/kernels/group.cuh"
#include "cuda/kernels/load.cuh"

namespace kerf
{

template <int Unit>
KF_DEVICE element<Unit> mirrored(element<Unit> unit, int width)
{
    if (width == 0)
        return unit;
    vector v = {};
    put<Unit>(v, 0, unit);
    with_width(width, [&](auto w) { v = reversed<decltype(w)::value>(v); });
    return get<Unit>(v, ELEMENTS<Unit> - 1);
}

template <int Unit>
KF_DEVICE void swap_units(parameters params, const kf_gpu_exchange &plan, uint32_t offset)
{
    const uint64_t first = uint64_t{blockIdx.x} * KF_SWAPS_EACH * KF_BLOCK_THREADS + threadIdx.x;
    uint64_t lefts[KF_SWAPS_EACH], rights[KF_SWAPS_EACH];
    element<Unit> left_values[KF_SWAPS_EACH], right_values[KF_SWAPS_EACH];
#pragma unroll
    for (int k = 0; k < KF_SWAPS_EACH; k++) {
        const uint64_t number = first + k * KF_BLOCK_THREADS;
        const point at(params, plan.units, number);
        lefts[k] = at.of(plan.left) + offset;
        rights[k] = at.of(plan.right) + offset;
        if (number < plan.units.count) {
            left_values[k] = memory<element<Unit>>(lefts[k]);
            right_values[k] = memory<element<Unit>>(rights[k]);
        }
    }
#pragma unroll
    for (int k = 0; k < KF_SWAPS_EACH; k++) {
        if (first + k * KF_BLOCK_THREADS < plan.units.count) {
            memory<element<Unit>>(lefts[k]) = mirrored<Unit>(right_values[k], plan.mirrored_width);
            memory<element<Unit>>(rights[k]) = mirrored<Unit>(left_values[k], plan.mirrored_width);
        }
    }
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    exchange(const __grid_constant__ block<KF_SMALL_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_exchange &plan = *params.at<kf_gpu_exchange>(0);
    await_turn();
    with_width(plan.unit, [&](auto w) {
#pragma unroll 1
        for (int32_t offset = 0; offset < plan.left.width; offset += plan.unit)
            swap_units<decltype(w)::value>(params, plan, offset);
    });
}

/* One side of a team's stretch, from its lowest address. */
struct half {
    const kf_gpu_operand &tensor;
    uint64_t first;
};

/* A lane's aligned vectors of one side, and what the other side holds for them. */
template <int W>
class incoming
{
  public:
    KF_DEVICE incoming(half to, half from, int32_t count, int32_t step, uint32_t team)
        : address_(align_down(to.first) + (lane() & (team - 1)) * KF_VECTOR_BYTES),
          pitch_(team * ELEMENTS<W>), along_(int32_t(address_ - to.first) / W), count_(count), step_(step),
          source_(from.first + (step < 0 ? count - 1 - along_ : along_) * W)
    {
        /* A vector at either end takes whole words from beyond the stretch. */
        constexpr uint32_t margin = KF_VECTOR_BYTES + 4;
        plain_ = spans(from.tensor, from.first - margin, count * W + 2 * margin);
#pragma unroll
        for (int k = 0; k < KF_SWAPPED_VECTORS; k++)
            started_[k] = {{}, source_, step < 0 ? -W : W, k * team, plain_ && valid(k)};
    }

    KF_DEVICE void finish()
    {
#pragma unroll
        for (int k = 0; k < KF_SWAPPED_VECTORS; k++)
            vectors_[k] =
                plain_ ? started_[k].finish() : gather<W, W>(source_ + k * pitch_ * step_, step_, valid(k));
    }

    KF_DEVICE void store() const
    {
#pragma unroll
        for (int k = 0; k < KF_SWAPPED_VECTORS; k++)
            if (valid(k))
                kerf::store<W>(address_ + k * pitch_ * W, vectors_[k], valid(k));
    }

  private:
    KF_DEVICE uint32_t valid(int k) const
    {
        return elements_between(k ? 0 : -along_, count_ - along_ - k * pitch_) & WHOLE<W>;
    }

    uint64_t address_;
    int32_t pitch_, along_, count_, step_;
    uint64_t source_;
    bool plain_;
    load<W> started_[KF_SWAPPED_VECTORS];
    vector vectors_[KF_SWAPPED_VECTORS];
};

/* Both sides are written as aligned vectors, so a lane does not write what it read. Its team does, once all
   have read. */
template <int W>
KF_DEVICE void swap_stretches(parameters params, const kf_gpu_row_exchange &plan)
{
    const uint64_t number = thread_in_grid() >> plan.team_shift;
    const point at(params, plan.stretches, number);
    const int32_t count = number < plan.stretches.count
                              ? min(narrowed(plan.length - int64_t(at.of(plan.column))), plan.stretch)
                              : 0;
    const auto step = int32_t(plan.right.step);
    const half left = {plan.left, at.of(plan.left)};
    const half right = {plan.right, at.of(plan.right, step < 0 ? count - 1 : 0)};
    await_turn();
    incoming<W> to_left(left, right, count, step, 1U << plan.team_shift);
    incoming<W> to_right(right, left, count, step, 1U << plan.team_shift);
    to_left.finish();
    to_right.finish();
    __syncwarp();
    to_left.store();
    to_right.store();
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    exchange_rows(const __grid_constant__ block<KF_SMALL_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_row_exchange &plan = *params.at<kf_gpu_row_exchange>(0);
    if (plan.left.width == 1)
        swap_stretches<1>(params, plan);
    else
        swap_stretches<2>(params, plan);
}

} // namespace kerf

const kf_cuda_kernel kf_exchange = kerf::entry(kerf::exchange);
const kf_cuda_kernel kf_exchange_rows = kerf::entry(kerf::exchange_rows);
