/* The ways in which a thread moves its share of a window. */
#ifndef KERF_CUDA_KERNELS_WINDOW_CUH
#define KERF_CUDA_KERNELS_WINDOW_CUH

#include "cuda/kernels/column.cuh"
#include "cuda/kernels/piece.cuh"
#include "cuda/kernels/whole.cuh"

namespace kerf
{

/* A small window such as a cache's next token takes as long as its chain of instructions and loads. So each
   thread moves one vector, works out all it can while the kernel before still runs, and loads what it writes
   along with the position. */
KF_DEVICE void move_own_vector(parameters params, const kf_gpu_window &window, uint64_t thread)
{
    const kf_gpu_rows &rows = window.rows;
    const kf_gpu_operand *operands = operands_of(window);
    const kf_placement rule = params.at<kf_gpu_placement>(window.placements)->rule;
    const point at(params, rows.groups, group_number(rows, thread));
    const auto along =
        int32_t((uint32_t(thread) & ((1U << rows.spread) - 1)) * KF_VECTOR_BYTES >> rows.lead_shift);
    const bool exists = group_number(rows, thread) < rows.groups.count &&
                        int64_t(at.of(operands[KF_SLOT_COLUMN], along)) < rows.length;
    const uint64_t out = at.of(operands[KF_SLOT_OUT], along), source = at.of(operands[KF_SLOT_TRUE], along);
    const position_source position(at, window, 0, rule);
    const auto index = int64_t(at.of(placed_operand(window, 0, KF_PLACED_INDEX)));
    vector v = vector_of(rows.if_false);
    await_turn();
    if (!exists)
        return;
    if (rule.writes)
        v = memory<vector>(source);
    const kf_segment segment =
        kf_place(&rule, position_load(position, window, 0, rule).finish(window, 0, rule), index);
    if (!rule.writes && segment.action == KF_COPY)
        v = memory<vector>(source + segment.offset);
    if (segment.action != KF_SKIP)
        memory<vector>(out + (rule.writes ? segment.offset : 0)) = v;
}

/* Takes the next piece off the remainder, which is not empty. A job runs upwards through the output, and must
   fit in a group that starts at an aligned address. */
KF_DEVICE job next_job(parameters params, const kf_gpu_window &window, remainder &rest)
{
    const kf_gpu_rows &rows = window.rows;
    piece p = first_piece(params, window, rest);
    const int32_t count = min(p.length, int32_t(rows.group - lead_at(rows, p.out_step < 0 ? ~p.out : p.out)));
    rest.column += count;
    if (p.out_step < 0) {
        p.out += (count - 1) * p.out_step;
        p.source += (count - 1) * p.step;
        p.step = -p.step;
    }
    const uint32_t lead = lead_at(rows, p.out);
    const uint32_t written = p.action == KF_SKIP ? 0 : run_between(lead, lead + count);
    return {p.out - lead * rows.out_step, written, p.action == KF_COPY ? written : 0,
            p.source - lead * p.step, uint64_t(p.step)};
}

constexpr int POSTED_PIECES = 3;

/* Posts each lane's first pieces, and returns how many in all. The first two go in the output's order,
   because the memory has to read a sector whose parts are written far apart in time. Few groups have a third.
 */
KF_DEVICE uint32_t post_jobs(parameters params, const kf_gpu_window &window, remainder &rest,
                             mover<sources::window> &warp, whole_jobs &wholes)
{
    uint32_t place = 0, count = 0;
#pragma unroll 1
    for (int round = 0; round < POSTED_PIECES && __any_sync(ALL, rest.column < rest.end); round++) {
        const bool exists = rest.column < rest.end;
        job own = exists ? next_job(params, window, rest) : job{};
        if (round == 0)
            wholes.take(own);
        if (round != 1) {
            const uint32_t now = __ballot_sync(ALL, own.written);
            const uint32_t next = __ballot_sync(ALL, round == 0 && rest.column < rest.end);
            place = count + lanes_before(now) + lanes_before(next);
            count += __popc(now) + __popc(next);
        }
        if (round == 1 ? exists : own.written)
            warp.post(place++, own);
    }
    return count;
}

/* For a window that passes over a tiny tensor many times within one group. */
KF_DEVICE void move_by_bytes(parameters params, const kf_gpu_window &window, remainder rest)
{
    const kf_gpu_rows &rows = window.rows;
    const auto *fill = reinterpret_cast<const uint8_t *>(&rows.if_false);
#pragma unroll 1
    while (rest.column < rest.end) {
        piece p = first_piece(params, window, rest);
        rest.column += p.length;
#pragma unroll 1
        for (; p.length > 0 && p.action != KF_SKIP; p.length--, p.out += p.out_step, p.source += p.step)
#pragma unroll 1
            for (int step = 0; step < rows.walk; step++)
#pragma unroll 1
                for (int i = 0; i < rows.width; i++)
                    memory<uint8_t>(p.out + step * rows.walk_out + i) =
                        p.action == KF_COPY ? memory<uint8_t>(p.source + step * rows.walk_true + i) : fill[i];
    }
}

KF_DEVICE void move_rows(parameters params, const kf_gpu_window &window, uint64_t thread)
{
    __shared__ job jobs[KF_BLOCK_WARPS][POSTED_PIECES * KF_WARP];
    if (window.vector_each) {
        move_own_vector(params, window, thread);
        return;
    }
    remainder rest =
        locate(params, window, group_number(window.rows, thread), has_group(window.rows, thread));
    mover<sources::window> warp(window.rows, operands_of(window), false, jobs[threadIdx.x / KF_WARP]);
    whole_jobs wholes(window, jobs[threadIdx.x / KF_WARP] + POSTED_PIECES * KF_WARP);
    const uint32_t count = post_jobs(params, window, rest, warp, wholes);
    move_by_bytes(params, window, rest);
    wholes.run();
    warp.run_posted(count);
}

template <int W>
KF_DEVICE void move_column(parameters params, const kf_gpu_window &window, remainder rest)
{
    const kf_gpu_rows &rows = window.rows;
#pragma unroll 1
    while (rest.column < rest.end) {
        const piece p = first_piece(params, window, rest);
        const int32_t count = min(steps_within(p.length, rows.pitch_shift), bundle<W>::LENGTH);
        const uint32_t written = p.action == KF_SKIP ? 0 : first_elements(count);
        rest.column += count << rows.pitch_shift;
        bundle<W>(operands_of(window)[KF_SLOT_TRUE], rows.if_false, p.source,
                  int32_t(p.step) * (1 << rows.pitch_shift), p.action == KF_COPY ? written : 0)
            .scatter(p.out, int32_t(p.out_step) * (1 << rows.pitch_shift), written);
    }
}

KF_DEVICE void move_columns(parameters params, const kf_gpu_window &window, uint64_t thread)
{
    const uint32_t number = column_number(window.rows, uint32_t(thread));
    const remainder rest = locate(params, window, number, number < window.rows.groups.count);
    with_width(window.rows.width, [&](auto w) { move_column<decltype(w)::value>(params, window, rest); });
}

} // namespace kerf

#endif
