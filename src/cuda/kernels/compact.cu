/* nonzero and mask select, in one pass over a dense run of truths. Each warp takes some rounds of 32 words.
 */
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "cuda/kernels/truths.cuh"

namespace kerf
{

constexpr uint32_t ROUND = KF_WARP * KF_GROUP; /* truths */
constexpr int64_t LEAD_WORDS = (8 << 20) / KF_GROUP;

/* Loads a lane's word of each round, and returns how many truths they hold. first is the warp's first word.
 */
template <int W>
KF_DEVICE uint32_t load_rounds(uint32_t (*rounds)[KF_WARP], const kf_gpu_compact &plan, int64_t first)
{
    constexpr int batch = W ? KF_MOST_ROUNDS / 2 : KF_MOST_ROUNDS;
    const word_reader<W> words(plan.truths, first + lane(), (plan.rounds - 1) * KF_WARP + 1);
    const int32_t left = narrowed(int64_t(plan.elements.count) - (first + lane()) * KF_GROUP);
    uint32_t count = 0;
#pragma unroll 1
    for (int round = 0; round < plan.rounds; round += batch) {
        uint32_t loaded[batch];
#pragma unroll
        for (int b = 0; b < batch; b++)
            loaded[b] = words[(round + b) * KF_WARP];
#pragma unroll
        for (int b = 0; b < batch; b++) {
            loaded[b] &= round + b < plan.rounds ? first_elements(left - (round + b) * int32_t{ROUND}) : 0;
            rounds[round + b][lane()] = loaded[b];
            count += __popc(loaded[b]);
        }
    }
    return count;
}

/* While blocks wait for each other they load nothing, so a sparse one asks for a later block's bytes. A dense
   one would push them out of the cache again with its output. */
KF_DEVICE void prefetch_later_rounds(const kf_gpu_compact &plan, int64_t first, uint32_t own)
{
    const int64_t word = first + lane() + LEAD_WORDS;
    if (!__any_sync(ALL, own > 4U * plan.rounds) && word + plan.rounds * KF_WARP <= plan.truths.whole_words)
        for (int round = 0; round < plan.rounds; round++)
            prefetch(plan.truths.first + (word + round * KF_WARP) * KF_GROUP);
}

/* A block posts its own count as soon as it has one, and then the sum of that and all before it. A post
   starts as 0, and carries its kind with its value so that it needs no fence. */
constexpr uint64_t OWN = uint64_t{1} << 62, SUM = uint64_t{1} << 63;

KF_DEVICE void post(const kf_gpu_compact &plan, uint64_t value)
{
    if (threadIdx.x == 0 && blockIdx.x + 1 < gridDim.x)
        static_cast<volatile uint64_t *>(plan.posts)[blockIdx.x] = value;
}

/* Adds up 32 earlier blocks' posts, back to the first that is a sum, and marks the result if one is. It may
   wait for them, since blocks start in order. CUB's scans over a device rely on the same. */
KF_DEVICE uint64_t add_posts(const kf_gpu_compact &plan, int32_t earlier)
{
    uint64_t value = earlier < 0 ? SUM : 0;
    do {
        if (!value)
            value = static_cast<volatile uint64_t *>(plan.posts)[earlier];
    } while (__any_sync(ALL, !value));
    const uint32_t sums = __ballot_sync(ALL, value >= SUM);
    return team_sum(sums & first_elements(int32_t(lane())) ? 0 : value % OWN, KF_WARP) | (sums ? SUM : 0);
}

/* Returns the count of all earlier blocks. */
KF_DEVICE uint64_t look_back(const kf_gpu_compact &plan, uint32_t own)
{
    __shared__ uint64_t parts[KF_BLOCK_WARPS];
    uint64_t before = 0;
    for (int32_t earlier = int32_t(blockIdx.x - threadIdx.x) - 1; before < SUM; earlier -= KF_BLOCK_THREADS) {
        const uint64_t part = add_posts(plan, earlier);
        __syncthreads();
        if (lane() == 0)
            parts[threadIdx.x / KF_WARP] = part;
        __syncthreads();
#pragma unroll 1
        for (int warp = 0; warp < KF_BLOCK_WARPS && before < SUM; warp++)
            before += parts[warp];
    }
    post(plan, before + own);
    before -= SUM;
    if (threadIdx.x == 0 && blockIdx.x + 1 == gridDim.x)
        *plan.total = int64_t(before + own);
    return before;
}

/* The true elements that a warp has found and not yet written, and where they go. */
struct findings {
    uint16_t *list; /* counted from first_element */
    uint32_t count;
    uint64_t first_element;
    int64_t first_row;

    /* In a dense round, lanes write 32 entries apart. This puts them in different banks. */
    KF_DEVICE uint16_t &operator[](uint32_t i) const
    {
        return list[i ^ (i >> 5 & 30)];
    }
};

template <int Unit, class Locate>
KF_DEVICE void emit_elements(const kf_gpu_compact &plan, const findings &found, Locate address_of)
{
    constexpr uint32_t batch = Unit <= 4 ? 8 : 32 / Unit;
    const uint32_t width = plan.source.width;
#pragma unroll 1
    for (uint32_t offset = 0; offset < width; offset += Unit) {
        const uint64_t out = reinterpret_cast<uint64_t>(plan.out) + found.first_row * width + offset;
        /* A warp's stores start at sectors. One that is partly written costs as much as several. */
        const auto count = int32_t(found.count),
                   lead = int32_t(width == Unit ? out % KF_SECTOR_BYTES / Unit : 0);
#pragma unroll 1
        for (int32_t next = int32_t(lane()) - lead; next < count; next += batch * KF_WARP) {
            element<Unit> values[batch];
#pragma unroll
            for (uint32_t b = 0, i = next; b < batch; b++, i += KF_WARP)
                values[b] = memory<element<Unit>>(address_of(found[min(i, found.count - 1)], offset));
#pragma unroll
            for (uint32_t b = 0, i = next; b < batch; b++, i += KF_WARP)
                if (i < found.count)
                    memory<element<Unit>>(out + uint64_t{i} * width) = values[b];
        }
    }
}

template <int Unit>
KF_DEVICE void emit_elements(parameters params, const kf_gpu_compact &plan, const findings &found)
{
    if (plan.is_one_row) {
        const uint64_t first = plan.source.origin + found.first_element * int64_t{plan.stride};
        emit_elements<Unit>(plan, found, [&](int32_t element, uint32_t offset) {
            return first + offset + int64_t{element} * plan.stride;
        });
    } else {
        emit_elements<Unit>(plan, found, [&](int32_t element, uint32_t offset) {
            return point(params, plan.elements, found.first_element + element).of(plan.source) + offset;
        });
    }
}

/* For n below 2^31. The near multiplier is the far one's high half, rounded up. */
KF_DEVICE uint32_t quotient(uint32_t n, const kf_far_divider &d)
{
    const uint32_t multiplier = uint32_t(d.multiplier >> 32) + (uint32_t(d.multiplier) != 0);
    return multiplier ? __umulhi(n, multiplier) >> uint32_t(d.shift) : n;
}

/* Adjacent lanes write adjacent indices, from the start of a sector, and each lane stays in one column. */
template <class T>
KF_DEVICE void emit_indices(const kf_gpu_compact &plan, const kf_gpu_index *indices, const findings &found)
{
    constexpr uint32_t in_sector = KF_SECTOR_BYTES / sizeof(uint64_t);
    const uint32_t rank = plan.rank, lanes = plan.stored_rows * rank;
    const uint64_t first = reinterpret_cast<uint64_t>(plan.out) + found.first_row * rank * sizeof(uint64_t);
    const uint32_t lead = first % KF_SECTOR_BYTES / sizeof(uint64_t);
    const uint32_t place = lane() + in_sector * rank - lead; /* counted from some rows earlier */
    const kf_gpu_index index = indices[place % rank];
    uint64_t out = first - first % KF_SECTOR_BYTES + lane() * sizeof(uint64_t);
    const int32_t count = lane() < lanes ? int32_t(found.count) : INT32_MIN;
#pragma unroll 2
    for (auto i = int32_t(place / rank - in_sector); i < count;
         i += plan.stored_rows, out += lanes * sizeof(uint64_t)) {
        const T steps = quotient(T(T(found.first_element) + found[max(i, 0)]), index.by_volume);
        if (i >= 0)
            memory<uint64_t>(out) = steps - quotient(steps, index.by_extent) * T(index.extent);
    }
}

/* Writes out what the capacity allows. */
KF_DEVICE void emit(parameters params, const kf_gpu_compact &plan, const kf_gpu_index *indices,
                    findings found)
{
    found.count = uint32_t(kf_clamp(plan.capacity - found.first_row, 0, found.count));
    if (found.count == 0)
        return;
    if (plan.source.width)
        with_width(plan.source.unit, [&](auto w) { emit_elements<decltype(w)::value>(params, plan, found); });
    else if (plan.elements.wide)
        emit_indices<uint64_t>(plan, indices, found);
    else if (plan.rank)
        emit_indices<uint32_t>(plan, indices, found);
}

/* Lists the true elements from a round on, until the next round's would not fit. Returns that round. */
KF_DEVICE uint32_t list_rounds(findings &found, const uint32_t (*words)[KF_WARP], uint32_t round,
                               uint32_t rounds)
{
    using scanner = cub::WarpScan<uint32_t>;
    __shared__ typename scanner::TempStorage storage[KF_BLOCK_WARPS];
    found.count = 0;
    __syncwarp();
#pragma unroll 1
    for (; round < rounds; round++) {
        uint32_t word = words[round][lane()];
        uint32_t sum, count;
        scanner(storage[threadIdx.x / KF_WARP]).InclusiveSum(__popc(word), sum, count);
        if (found.count + count > ROUND)
            break;
        const uint32_t first = round * ROUND + lane() * KF_GROUP;
#pragma unroll 1
        for (uint32_t at = found.count + sum; word;) {
            const uint32_t bit = 31 - __clz(int(word));
            found[--at] = uint16_t(first + bit);
            word ^= 1U << bit;
        }
        found.count += count;
    }
    __syncwarp();
    return round;
}

/* A warp lists true elements, and then shares the list out evenly. The first list needs no row of the output,
   so it is made while earlier blocks post their counts. */
__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(5))
    compact(const __grid_constant__ block<KF_SMALL_BLOCK> given)
{
    __shared__ uint32_t words[KF_BLOCK_WARPS][KF_MOST_ROUNDS][KF_WARP];
    __shared__ uint16_t lists[KF_BLOCK_WARPS][ROUND];
    __shared__ kf_gpu_index indices[KERF_MAX_RANK]; /* constant memory serves only one address at a time */
    const parameters params = enter(given);
    const kf_gpu_compact &plan = *params.at<kf_gpu_compact>(0);
    const uint32_t warp = threadIdx.x / KF_WARP;
    const auto first_word = int64_t(thread_in_grid() - lane()) * plan.rounds;
    if (threadIdx.x < plan.rank)
        indices[threadIdx.x] = params.at<kf_gpu_index>(plan.indices)[threadIdx.x];

    await_turn();
    const uint32_t own = plan.truths.width ? load_rounds<1>(words[warp], plan, first_word)
                                           : load_rounds<0>(words[warp], plan, first_word);
    using scanner = cub::BlockScan<uint32_t, KF_BLOCK_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename scanner::TempStorage storage;
    uint32_t before, total;
    scanner(storage).ExclusiveSum(own, before, total);
    post(plan, OWN | total);
    if (plan.truths.width)
        prefetch_later_rounds(plan, first_word, own);

    findings found = {lists[warp], 0, uint64_t(first_word) * KF_GROUP, __shfl_sync(ALL, before, 0)};
    uint32_t round = list_rounds(found, words[warp], 0, plan.rounds);
    found.first_row += int64_t(look_back(plan, total));
    while (found.count > 0) {
        emit(params, plan, indices, found);
        found.first_row += found.count;
        round = list_rounds(found, words[warp], round, plan.rounds);
    }
}

} // namespace kerf

const kf_cuda_kernel kf_compact = kerf::entry(kerf::compact);
