/* Writes a transposed mask or comparison out as bits. A block evaluates a tile in the order of its inputs,
   turns it in shared memory 32 by 32 bits at a time, and stores whole words of the output. */
#include "cuda/kernels/condition.cuh"
#include "plan/gpu/bit_tile_parameters.h"

namespace kerf
{

KF_DEVICE uint32_t divide(uint32_t n, const kf_near_divider &d)
{
    return d.multiplier ? quotient(n, d) : n;
}

/* Lane i's bit k becomes lane k's bit i. */
KF_DEVICE uint32_t turned(uint32_t word)
{
    return transpose_fields<KF_VECTOR_BYTES>(word);
}

class bit_tile
{
  public:
    KF_DEVICE bit_tile(parameters params, const kf_gpu_bit_tiles &plan, uint32_t *words)
        : params_(params), plan_(plan), words_(words)
    {
        /* Tiles that share sectors run at nearly the same time if the shorter side comes first. */
        const bool across_first = plan.across <= plan.down;
        const uint32_t lines = divide(blockIdx.x, plan.by_fewer);
        const uint32_t fast = blockIdx.x - lines * min(plan.across, plan.down);
        plane_ = divide(lines, plan.by_more);
        const uint32_t slow = lines - plane_ * max(plan.across, plan.down);
        across_ = across_first ? fast : slow;
        down_ = across_first ? slow : fast;
        width_ = across_ + 1 == plan.across ? plan.last_width : plan.tile_width;
        height_ = down_ + 1 == plan.down ? plan.last_height : plan.tile_height;
    }

    /* Gives the tile its columns. W is the width of the compared elements, or 0 for a mask. */
    template <int W>
    KF_DEVICE void evaluate() const
    {
        const bool joins = plan_.joins_columns;
        const uint32_t first_run =
            joins ? plane_ : plane_ * uint32_t(plan_.width) + across_ * plan_.tile_width;
        const uint32_t first =
            first_run * plan_.whole_run_groups + (joins ? across_ : down_) * plan_.run_groups;
        const uint32_t length = joins ? width_ * height_ : height_;
        const uint32_t count = joins ? (length + KF_GROUP - 1) / KF_GROUP : width_ * plan_.run_groups;
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i - lane() < count; i += KF_BLOCK_THREADS) {
            const uint32_t run = divide(i, plan_.by_run_groups), along = i - run * plan_.run_groups;
            const group own(params_, plan_.select, plan_.select.rows.groups,
                            first + run * plan_.whole_run_groups + along, 0,
                            i < count ? first_elements(int32_t(length - along * KF_GROUP)) : 0);
            uint32_t truths;
            if constexpr (W == 0)
                truths = read_mask(own, KF_SLOT_LEFT, own.valid);
            else
                truths = test_pairs<W>(own, plan_.term, own.valid);
            if (own.valid)
                words_[run * (plan_.run_groups | 1) + along] = plan_.term.negated ? ~truths : truths;
        }
    }

    /* Makes rows of the columns. A warp turns a square at a time, and several narrow pieces share one. */
    KF_DEVICE void transpose() const
    {
        if (height_ <= KF_GROUP / 2)
            turn_short_columns();
        else if (width_ <= KF_GROUP / 2)
            turn_short_rows();
        else
            turn_squares();
    }

    KF_DEVICE void store() const
    {
        if (plan_.joins_rows)
            store_joined_rows();
        else
            store_rows();
    }

  private:
    KF_DEVICE uint64_t address_of_row(uint32_t y) const
    {
        const uint64_t line = plane_ * plan_.height + uint64_t{down_} * plan_.tile_height + y;
        return point(params_, plan_.lines, line).of(plan_.out) + uint64_t{across_} * plan_.tile_width;
    }

    KF_DEVICE uint32_t row_start(uint32_t y) const
    {
        return plan_.first_row + y * (plan_.row_words | 1);
    }

    /* Past the last column it repeats that. */
    KF_DEVICE uint32_t column_from(uint32_t x, uint32_t y) const
    {
        return bits_from(words_, min(x, width_ - 1) * plan_.column_pitch + y);
    }

    KF_DEVICE void turn_squares() const
    {
#pragma unroll 1
        for (uint32_t square = threadIdx.x / KF_WARP;; square += KF_BLOCK_WARPS) {
            const uint32_t down = divide(square, plan_.by_row_words);
            const uint32_t across = square - down * plan_.row_words, y = down * KF_GROUP;
            if (y >= height_)
                return;
            const uint32_t word = turned(column_from(across * KF_GROUP + lane(), y));
            if (y + lane() < height_)
                words_[row_start(y + lane()) + across] = word;
        }
    }

    KF_DEVICE void turn_short_columns() const
    {
        const uint32_t pieces = KF_GROUP / height_, own = lane() / height_;
#pragma unroll 1
        for (uint32_t first = threadIdx.x / KF_WARP * pieces; first < plan_.row_words;
             first += KF_BLOCK_WARPS * pieces) {
            uint32_t columns = 0;
            for (uint32_t k = first + pieces; k-- > first;)
                columns = columns << height_ |
                          (column_from(k * KF_GROUP + lane(), 0) & first_elements(int32_t(height_)));
            const uint32_t word = turned(columns);
            if (own < pieces && first + own < plan_.row_words)
                words_[row_start(lane() - own * height_) + first + own] = word;
        }
    }

    KF_DEVICE void turn_short_rows() const
    {
        const uint32_t own = lane() / width_, rows = KF_GROUP / width_ * KF_GROUP;
#pragma unroll 1
        for (uint32_t first = threadIdx.x / KF_WARP * rows; first < height_; first += KF_BLOCK_WARPS * rows) {
            uint32_t word = turned(column_from(lane() - own * width_, min(first + own * KF_GROUP, height_)));
            for (uint32_t y = first + lane(); y < min(first + rows, height_); y += KF_GROUP, word >>= width_)
                words_[row_start(y)] = word;
        }
    }

    KF_DEVICE void store_rows() const
    {
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i < height_ * plan_.line_words; i += KF_BLOCK_THREADS) {
            const uint32_t y = divide(i, plan_.by_line_words);
            const uint64_t start = address_of_row(y);
            const auto x = int32_t((i - y * plan_.line_words) * KF_GROUP - start % KF_GROUP);
            store_in_word(start + x, bits_from(words_, row_start(y) * KF_GROUP + x),
                          elements_between(-x, int32_t(width_) - x));
        }
    }

    /* Each word is gathered from the rows that it meets. */
    KF_DEVICE void store_joined_rows() const
    {
        const uint64_t start = address_of_row(0);
        const auto width = int32_t(width_), pitch = int32_t(plan_.out_pitch);
        const int32_t length = int32_t(height_ - 1) * pitch + width;
#pragma unroll 1
        for (auto first = int32_t(threadIdx.x * KF_GROUP - start % KF_GROUP); first < length;
             first += KF_BLOCK_THREADS * KF_GROUP) {
            uint32_t y = divide(max(first, 0), plan_.by_out_pitch), bits = 0, valid = 0;
#pragma unroll 1
            for (int32_t x = first - int32_t(y) * pitch; x > -KF_GROUP && y < height_; y++, x -= pitch) {
                const uint32_t met = elements_between(-x, width - x);
                bits |= bits_from(words_, row_start(y) * KF_GROUP + min(x, width)) & met;
                valid |= met;
            }
            store_in_word(start + first, bits, valid);
        }
    }

    parameters params_;
    const kf_gpu_bit_tiles &plan_;
    uint32_t *words_;
    uint32_t plane_, across_, down_;
    uint32_t width_, height_;
};

template <bool Compares>
KF_DEVICE void write_tile(parameters params)
{
    __shared__ uint32_t words[KF_BIT_TILE_WORDS];
    const kf_gpu_bit_tiles &plan = *params.at<kf_gpu_bit_tiles>(0);
    const kf_gpu_operand *operands = operands_of(plan.select);
    const bit_tile tile(params, plan, words);
    await_turn();
    if constexpr (Compares)
        with_width(operands[KF_SLOT_LEFT].width | operands[KF_SLOT_RIGHT].width,
                   [&](auto w) { tile.evaluate<decltype(w)::value>(); });
    else
        tile.evaluate<0>();
    __syncthreads();
    tile.transpose();
    __syncthreads();
    tile.store();
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(6))
    mask_bit_tiles(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    write_tile<false>(enter(given));
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    compare_bit_tiles(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    write_tile<true>(enter(given));
}

} // namespace kerf

const kf_cuda_kernel kf_mask_bit_tiles = kerf::entry(kerf::mask_bit_tiles);
const kf_cuda_kernel kf_compare_bit_tiles = kerf::entry(kerf::compare_bit_tiles);
