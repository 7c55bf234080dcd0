/* any, all and count, of a dense run of truths. For all, the planner has flipped them. */
#include "cuda/kernels/teams.cuh"

namespace kerf
{

using tally_block = block<sizeof(kf_gpu_tally)>;

KF_DEVICE uint64_t address_of(const kf_gpu_tally &plan, int64_t result)
{
    return reinterpret_cast<uint64_t>(plan.out) + (result << (plan.reduction == KF_REDUCE_COUNT ? 3 : 0));
}

/* The truth in one row of a result of a combed tally. */
KF_DEVICE int64_t truth_of(const kf_gpu_tally &plan, int64_t result, int64_t row)
{
    return result + (int64_t(quotient(result, plan.by_row)) * (plan.teams.length - 1) + row) * plan.columns;
}

/* For results whose truths all lie within 32. A thread stays in one column. */
__global__ void __launch_bounds__(KF_BLOCK_THREADS) tally_short(const __grid_constant__ tally_block given)
{
    const kf_gpu_tally &plan = *enter(given).at<kf_gpu_tally>(0);
    const int64_t result = int64_t{blockIdx.x} * plan.busy_threads * KF_SHORT_RUNS + threadIdx.x;
    const int32_t left = threadIdx.x < plan.busy_threads ? narrowed(plan.teams.units - result) : 0;
    const int64_t first = truth_of(plan, result, 0);
    const auto step = int32_t(plan.busy_threads * uint32_t(plan.teams.length));

    await_turn();
    const word_reader<0> words(plan.truths, first >> 5, KF_SHORT_RUNS * step / 32 + 2);
    uint32_t runs[KF_SHORT_RUNS];
#pragma unroll
    for (int k = 0; k < KF_SHORT_RUNS; k++)
        runs[k] = words.from(int32_t(first & 31) + k * step);
#pragma unroll
    for (int k = 0; k < KF_SHORT_RUNS; k++)
        if (int32_t(k * plan.busy_threads) < left)
            store_count(address_of(plan, result + k * plan.busy_threads), plan.reduction,
                        __popc(runs[k] & plan.comb), false);
}

/* A lane's count of its piece's truths, the first of which is given. */
template <int W, bool Combed>
KF_DEVICE uint32_t count_share(const kf_gpu_tally &plan, const share &own, int64_t truth)
{
    constexpr int batch = W ? 4 : 8;
    const uint32_t columns = Combed ? uint32_t(plan.columns) : 1;
    const auto first = int32_t(truth & 31), last = first + (own.rows - 1) * int32_t(columns) + 1;
    const int32_t word_count = (last + 31) >> 5;
    const word_reader<W> words(plan.truths, truth >> 5, word_count);
    teeth comb((first + 32 * own.member * (columns - 1)) % columns, 32 * own.team * (columns - 1) % columns,
               columns);
    uint32_t count = 0;
#pragma unroll 1
    for (int32_t i = own.member; i < word_count; i += batch * own.team) {
        uint32_t loaded[batch];
#pragma unroll
        for (int b = 0; b < batch; b++)
            loaded[b] = words[i + b * own.team];
#pragma unroll
        for (int b = 0; b < batch; b++) {
            const int32_t start = 32 * (i + b * own.team);
            const uint32_t wanted = first_elements(last - start) & (start == 0 ? ALL << first : ALL);
            count += __popc(loaded[b] & wanted & (Combed ? plan.comb << comb.next() : ALL));
        }
    }
    return count;
}

/* A team counts a piece of one result. The bound leaves registers for a whole batch of loads. */
__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    tally(const __grid_constant__ tally_block given)
{
    const kf_gpu_tally &plan = *enter(given).at<kf_gpu_tally>(0);
    const share own(plan.teams);
    const int64_t truth = truth_of(plan, own.unit, own.first_row);

    await_turn();
    uint32_t count = 0;
    if (own.rows > 0)
        count = plan.truths.width  ? count_share<1, false>(plan, own, truth)
                : plan.columns > 1 ? count_share<0, true>(plan, own, truth)
                                   : count_share<0, false>(plan, own, truth);
    count = team_sum(count, own.team);
    if (own.member == 0 && own.rows > 0)
        store_count(address_of(plan, own.unit), plan.reduction, count, plan.teams.pieces > 1);
}

/* Adds up a lane's rows. word_from gives the 32 truths from any one on. */
template <class F>
KF_DEVICE void add_rows(column_counts &counts, const share &own, int64_t truth, int64_t step, F word_from)
{
#pragma unroll 1
    for (int32_t row = own.member; row < own.rows; row += column_counts::BATCH * own.team) {
#pragma unroll
        for (int b = 0; b < column_counts::BATCH; b++) {
            counts.add(word_from(truth) & (row + b * own.team < own.rows ? ALL : 0));
            truth += row + (b + 1) * own.team < own.rows ? step : 0;
        }
        counts.end_batch();
    }
}

/* A team counts a piece of 32 columns. */
__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    tally_columns(const __grid_constant__ tally_block given)
{
    const kf_gpu_tally &plan = *enter(given).at<kf_gpu_tally>(0);
    const share own(plan.teams);
    const auto outer = int64_t(quotient(own.unit, plan.by_row));
    const int64_t column = (own.unit - outer * ((plan.columns + 31) >> 5)) * 32;
    const int64_t first = (outer * plan.teams.length + own.first_row) * plan.columns + column;
    const int64_t truth = first + own.member * plan.columns, step = own.team * plan.columns;

    await_turn();
    column_counts counts;
    /* Only pieces at the very end need a reader's care. */
    if (((first + (own.rows - 1) * plan.columns) >> 5) + 1 < plan.truths.whole_words) {
        add_rows(counts, own, truth, step, [&](int64_t at) {
            const uint32_t *words = &memory<uint32_t>(plan.truths.first) + (at >> 5);
            return __funnelshift_r(words[0], words[1], uint32_t(at)) ^ plan.truths.flip;
        });
    } else {
        const word_reader<0, int64_t> words(plan.truths, 0, plan.truths.whole_words + 1);
        add_rows(counts, own, truth, step, [&](int64_t at) { return words.from(at); });
    }
    counts.store(plan.teams, own.rows > 0 ? uint32_t(kf_min(plan.columns - column, 32)) : 0,
                 address_of(plan, outer * plan.columns + column),
                 int64_t(address_of(plan, 1) - address_of(plan, 0)), plan.reduction);
}

} // namespace kerf

const kf_cuda_kernel kf_tally = kerf::entry(kerf::tally);
const kf_cuda_kernel kf_tally_short = kerf::entry(kerf::tally_short);
const kf_cuda_kernel kf_tally_columns = kerf::entry(kerf::tally_columns);
