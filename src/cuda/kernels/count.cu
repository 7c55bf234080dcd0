/* The count engine's kernels, which read a condition that has been written out as bits. */
#include <cub/block/block_scan.cuh>

#include "cuda/kernels/group.cuh"
#include "cuda/kernels/load.cuh"

namespace kerf
{

/* A team's lane counts its share of bits [first, last). */
KF_DEVICE int64_t count_share(const uint64_t *bits, int64_t first, int64_t last, int member, int team)
{
    int64_t count = 0;
#pragma unroll 4
    for (int64_t word = first / 64 + member; word * 64 < last; word += team) {
        const uint64_t from_first = UINT64_MAX << kf_max(first - word * 64, 0);
        const uint64_t to_last = UINT64_MAX >> kf_max(word * 64 + 64 - last, 0);
        count += __popcll(bits[word] & from_first & to_last);
    }
    return count;
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS)
    tally(const __grid_constant__ block<sizeof(kf_gpu_tally)> given)
{
    const kf_gpu_tally &plan = *parameters{&given}.at<kf_gpu_tally>(0);
    const int team = 1 << plan.team_shift;
    const int member = int(lane()) & (team - 1);
    const auto piece = int64_t(thread_in_grid() >> plan.team_shift);
    const bool adds = plan.pieces > 1;
    const int64_t result = adds ? piece / plan.pieces : piece;
    const int64_t skipped = (piece - result * plan.pieces) * plan.piece_length;
    const int64_t length = result < plan.results ? kf_clamp(plan.length - skipped, 0, plan.piece_length) : 0;
    const int64_t first = result * plan.length + skipped;

    await_turn();
    int64_t count = length ? count_share(plan.bits, first, first + length, member, team) : 0;
    for (int partner = 1; partner < team; partner *= 2)
        count += __shfl_xor_sync(ALL, count, partner);
    if (member > 0 || result >= plan.results)
        return;
    if (plan.reduction != KF_REDUCE_COUNT) {
        const bool any = plan.reduction == KF_REDUCE_ANY;
        const bool answer = any ? count > 0 : count == length;
        if (!adds || answer == any)
            static_cast<uint8_t *>(plan.out)[result] = answer;
    } else if (!adds) {
        static_cast<int64_t *>(plan.out)[result] = count;
    } else if (count) {
        atomicAdd(static_cast<unsigned long long *>(plan.out) + result,
                  static_cast<unsigned long long>(count));
    }
}

/* Returns the sum over the threads before this one. */
template <class T>
KF_DEVICE T scan(T own, T &total)
{
    using scanner = cub::BlockScan<T, KF_BLOCK_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename scanner::TempStorage storage;
    T before;
    scanner(storage).ExclusiveSum(own, before, total);
    __syncthreads();
    return before;
}

KF_DEVICE uint32_t word_of(const kf_gpu_compact &plan, int64_t word)
{
    const uint32_t valid = first_elements(narrowed(int64_t(plan.elements.count) - word * 32));
    return valid ? plan.bits[word] & valid : 0;
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS)
    count_blocks(const __grid_constant__ block<sizeof(kf_gpu_compact)> given)
{
    const kf_gpu_compact &plan = *parameters{&given}.at<kf_gpu_compact>(0);
    await_turn();
    int64_t count = 0;
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < plan.block_words; i += KF_BLOCK_THREADS)
        count += __popc(word_of(plan, blockIdx.x * plan.block_words + i));
    int64_t total;
    scan(count, total);
    if (threadIdx.x == 0)
        plan.block_totals[blockIdx.x] = total;
}

constexpr uint32_t LIST_LENGTH = KF_BLOCK_THREADS * 32;

/* The elements that one round of a block has found, and where in the output they go. */
struct findings {
    const uint16_t *offsets;
    uint32_t count;
    uint64_t first_element;
    int64_t first_row;
};

template <int Unit>
KF_DEVICE void emit_elements(parameters params, const kf_gpu_compact &plan, const findings &found)
{
    constexpr int batch = Unit <= 8 ? 4 : 2;
    const kf_gpu_operand &source = *operands_of(plan);
    const uint64_t out = reinterpret_cast<uint64_t>(plan.out) + found.first_row * source.width;
#pragma unroll 1
    for (uint32_t offset = 0; offset < source.width; offset += Unit) {
#pragma unroll 1
        for (uint32_t next = threadIdx.x; next < found.count; next += batch * KF_BLOCK_THREADS) {
            element<Unit> values[batch];
#pragma unroll
            for (uint32_t b = 0, i = next; b < batch && i < found.count; b++, i += KF_BLOCK_THREADS) {
                const point at(params, plan.elements, found.first_element + found.offsets[i]);
                values[b] = memory<element<Unit>>(at.of(source) + offset);
            }
#pragma unroll
            for (uint32_t b = 0, i = next; b < batch && i < found.count; b++, i += KF_BLOCK_THREADS)
                memory<element<Unit>>(out + i * source.width + offset) = values[b];
        }
    }
}

KF_DEVICE void emit_indices(parameters params, const kf_gpu_compact &plan, const findings &found)
{
    const uint64_t out =
        reinterpret_cast<uint64_t>(plan.out) + found.first_row * plan.columns * sizeof(int64_t);
    const bool in_pairs = plan.columns % 2 == 0 && out % KF_VECTOR_BYTES == 0;
    for (uint32_t i = threadIdx.x; i < found.count; i += KF_BLOCK_THREADS) {
        const point at(params, plan.elements, found.first_element + found.offsets[i]);
#pragma unroll 1
        for (uint32_t column = 0; column < plan.columns; column += 1 + in_pairs) {
            const uint64_t to = out + (i * plan.columns + column) * sizeof(int64_t);
            const uint64_t index = at.of(operands_of(plan)[column]);
            if (in_pairs)
                memory<vector>(to) = vector_of({{index, at.of(operands_of(plan)[column + 1])}});
            else
                memory<uint64_t>(to) = index;
        }
    }
}

/* A round lists the set bits of some words for each thread, and then shares that list out evenly. It moves
   row on, unless the list would overflow. */
template <int Words>
KF_DEVICE bool compact_round(parameters params, const kf_gpu_compact &plan, int64_t word, int64_t &row,
                             uint16_t *offsets)
{
    uint32_t bits[Words], own = 0, count;
#pragma unroll
    for (int k = 0; k < Words; k++) {
        bits[k] = word_of(plan, word + threadIdx.x * Words + k);
        own += __popc(bits[k]);
    }
    uint32_t at = scan(own, count);
    if (count > LIST_LENGTH)
        return false;
#pragma unroll
    for (int k = 0; k < Words; k++)
        for (; bits[k]; bits[k] &= bits[k] - 1)
            offsets[at++] = uint16_t((threadIdx.x * Words + k) * 32 + __ffs(int(bits[k])) - 1);
    __syncthreads();
    const findings found = {offsets, uint32_t(kf_clamp(plan.capacity - row, 0, count)), uint64_t(word) * 32,
                            row};
    if (plan.has_source)
        with_width(operands_of(plan)->unit,
                   [&](auto w) { emit_elements<decltype(w)::value>(params, plan, found); });
    else
        emit_indices(params, plan, found);
    row += count;
    return true;
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    compact(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    __shared__ uint16_t offsets[LIST_LENGTH];
    const parameters params = {&given};
    const kf_gpu_compact &plan = *params.at<kf_gpu_compact>(0);
    await_turn();
    int64_t before = 0, row;
    for (uint32_t b = threadIdx.x; b < blockIdx.x; b += KF_BLOCK_THREADS)
        before += plan.block_totals[b];
    scan(before, row);

    const int64_t end = (blockIdx.x + 1) * plan.block_words;
    bool sparse = true;
    for (int64_t word = blockIdx.x * plan.block_words; word < end;) {
        sparse = sparse && end - word >= KF_SPARSE_WORDS * KF_BLOCK_THREADS &&
                 compact_round<KF_SPARSE_WORDS>(params, plan, word, row, offsets);
        if (!sparse)
            compact_round<1>(params, plan, word, row, offsets);
        word += (sparse ? KF_SPARSE_WORDS : 1) * KF_BLOCK_THREADS;
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
        *plan.total = row;
}

} // namespace kerf

const kf_cuda_kernel kf_tally = kerf::entry(kerf::tally);
const kf_cuda_kernel kf_count_blocks = kerf::entry(kerf::count_blocks);
const kf_cuda_kernel kf_compact = kerf::entry(kerf::compact);
