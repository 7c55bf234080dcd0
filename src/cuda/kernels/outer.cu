/* Compares every element of a row with every element of a column. */
#include "cuda/kernels/compare.cuh"
#include "cuda/kernels/group.cuh"
#include "cuda/kernels/load.cuh"
#include "plan/gpu/outer_parameters.h"

namespace kerf
{

/* Where a lane's first vector lies. It may start above the first row. */
struct outer_start {
    uint64_t out, column;
    int32_t across, down;
    uint32_t own; /* the elements that lie in that row, and not in the next */

    KF_DEVICE outer_start(const kf_gpu_outer &plan, const point &at, bool exists)
        : out(at.of(plan.out)), column(at.of(plan.column))
    {
        const uint32_t lead = (uint32_t(out) - at.of<uint32_t>(plan.across)) & plan.lead_mask;
        const uint32_t place = at.of<uint32_t>(plan.across) + plan.length - lead;
        const uint32_t rows = quotient(place, plan.by_length);
        out -= lead;
        across = int32_t(place - rows * plan.length);
        down = exists ? at.of<int32_t>(plan.down) + int32_t(rows) - 1 : plan.height;
        own = first_elements(plan.length - across) & WHOLE<1>;
    }
};

/* For the few vectors at the ends of the output. A loop keeps the kernel small. */
KF_DEVICE void store_bytes(uint64_t address, vector v, uint32_t mask)
{
#pragma unroll 1
    for (; mask; mask >>= 1, address++)
        if (const uint8_t byte = take_first<1>(v); mask & 1)
            memory<uint8_t>(address) = byte;
}

/* The 16 elements of the row that make one vector of the output are W vectors. Ragged is for a warp in which
   some vector lies in two rows. */
template <int W, class Related>
KF_DEVICE void walk_column(const kf_gpu_outer &plan, outer_start at, bool ragged, const vector (&row)[W],
                           Related related)
{
    const auto test = [&](element<W> x) {
        vector value = {};
        put<W>(value, 0, x);
        value = repeated<W>(value);
        uint32_t truths = 0;
#pragma unroll
        for (int k = 0; k < W; k++)
            truths |= related(row[k], value) << k * ELEMENTS<W>;
        return truths;
    };
    const auto value_at = [](uint64_t address, bool exists) {
        return exists ? memory<element<W>>(address) : element<W>{};
    };
    const int32_t end = min(at.down + plan.walk * plan.pitch, plan.height);
    uint64_t column = at.column + at.down * plan.column_step;
    element<W> next = value_at(column, at.down >= 0);
#pragma unroll 1
    for (; at.down < end; at.down += plan.pitch, at.out += plan.walk_out) {
        const element<W> value = next,
                         below = value_at(column + plan.column_step, ragged && at.down + 1 < plan.height);
        column += plan.walk_column;
        next = value_at(column, at.down + plan.pitch < end);
        uint32_t truths = test(value), valid = WHOLE<1>;
        if (ragged) {
            truths = (truths & at.own) | (test(below) & ~at.own);
            valid = (at.down >= 0 ? at.own : 0) | (at.down + 1 < plan.height ? WHOLE<1> & ~at.own : 0);
        }
        const vector bytes = blend<1>(truths, vector_of(plan.if_true), vector_of(plan.if_false));
        if (valid == WHOLE<1>)
            memory<vector>(at.out) = bytes;
        else
            store_bytes(at.out, bytes, valid);
    }
}

template <int W>
KF_DEVICE void compare_from(const kf_gpu_outer &plan, const outer_start &at, uint64_t address, bool ragged)
{
    vector row[W] = {};
#pragma unroll 1
    for (int turn = 0; turn <= int{ragged} && at.down < plan.height; turn++) {
        const uint64_t first = address + (at.across - turn * plan.length) * plan.row_step;
        const uint32_t needed = turn ? ~at.own : at.own;
#pragma unroll
        for (int k = 0; k < W; k++)
            row[k] = blend<W>(part_of<W>(needed, k),
                              read<W>(plan.row, {}, first, plan.row_step, k, part_of<W>(needed, k)), row[k]);
    }
    if (at.down >= plan.height)
        return;
    with_comparison<W>(plan.term, [&](auto related) {
        if (plan.row_is_left)
            walk_column<W>(plan, at, ragged, row, related);
        else
            walk_column<W>(plan, at, ragged, row,
                           [&](const vector &a, const vector &b) { return related(b, a); });
    });
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    compare_outer(const __grid_constant__ block<KF_SMALL_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_outer &plan = *params.at<kf_gpu_outer>(0);
    const point at(params, plan.vectors, thread_in_grid());
    const outer_start start(plan, at, thread_in_grid() < plan.vectors.count);
    const bool ragged = __any_sync(ALL, start.own != WHOLE<1> || start.down < 0);
    await_turn();
    with_width(plan.column.width, [&](auto w) {
        if constexpr (decltype(w)::value <= 8)
            compare_from<decltype(w)::value>(plan, start, at.of(plan.row), ragged);
    });
}

} // namespace kerf

const kf_cuda_kernel kf_compare_outer = kerf::entry(kerf::compare_outer);
