/* Writes a transposed mask or comparison out as bits. A block evaluates a tile in the order of its inputs,
   turns it in shared memory 32 by 32 bits at a time, and stores whole words of the output. */
#include "cuda/kernels/condition.cuh"

namespace kerf
{

KF_DEVICE uint32_t quotient(uint32_t n, const kf_near_divider &d)
{
    return d.multiplier ? __umulhi(n, d.multiplier) >> d.shift : n;
}

/* Lane i's bit k becomes lane k's bit i. */
KF_DEVICE uint32_t turned(uint32_t word)
{
    return transpose_fields<KF_VECTOR_BYTES>(word);
}

/* It lies in shared memory, since a comparison needs all the registers. */
class bit_tile
{
  public:
    KF_DEVICE void locate(const kf_gpu_bit_tiles &plan)
    {
        /* Tiles that share sectors run at nearly the same time if the shorter side comes first. */
        const uint32_t in_plane = plan.across * plan.down, own = blockIdx.x % in_plane;
        const uint32_t fewer = min(plan.across, plan.down), slow = own / fewer, fast = own % fewer;
        const uint64_t plane = blockIdx.x / in_plane;
        const int64_t across = plan.across == fewer ? fast : slow, down = plan.across == fewer ? slow : fast;
        first_x_ = across * plan.tile_width;
        first_line_ = plane * plan.height + down * plan.tile_height;
        width_ = int32_t(kf_min(plan.width - first_x_, plan.tile_width));
        height_ = int32_t(kf_min(plan.height - down * plan.tile_height, plan.tile_height));

        const uint64_t first_run = plan.joins_columns ? plane : plane * plan.width + first_x_;
        const int64_t skipped = (plan.joins_columns ? across : down) * plan.run_groups;
        first_group_ = first_run * plan.whole_run_groups + skipped;
        run_groups_ = uint32_t(kf_min(plan.whole_run_groups - skipped, plan.run_groups));
        places_ = plan.joins_columns ? run_groups_ : width_ * plan.run_groups;
    }

    /* Gives the tile its columns. */
    template <class Test>
    KF_DEVICE void evaluate(parameters params, const kf_gpu_select &select, const kf_gpu_bit_tiles &plan,
                            Test test)
    {
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i - lane() < places_; i += KF_BLOCK_THREADS) {
            const uint32_t run = quotient(i, plan.by_run_groups), along = i - run * plan.run_groups;
            const bool exists = i < places_ && along < run_groups_;
            const group own(params, select,
                            exists ? first_group_ + run * plan.whole_run_groups + along
                                   : select.rows.groups.count);
            uint32_t &word = words_[exists ? run * (plan.column_pitch / KF_GROUP) + along : 0];
            const uint32_t truths = test(own) ^ (params.at<kf_term>(select.terms)->negated ? ALL : 0);
            if (own.valid)
                word = truths;
        }
    }

    /* Makes rows of the columns. A warp turns a square at a time, and several narrow pieces share one. */
    KF_DEVICE void transpose(const kf_gpu_bit_tiles &plan)
    {
        if (height_ <= KF_GROUP / 2)
            turn_short_columns(plan);
        else if (width_ <= KF_GROUP / 2)
            turn_short_rows(plan);
        else
            turn_squares(plan);
    }

    KF_DEVICE void store(parameters params, const kf_gpu_bit_tiles &plan) const
    {
        const uint32_t count = (plan.joins_rows ? 1 : height_) * plan.line_words;
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i < count; i += KF_BLOCK_THREADS) {
            const uint32_t line = quotient(i, plan.by_line_words);
            const uint64_t start = point(params, plan.lines, first_line_ + line).of(plan.out) + first_x_;
            store_word(plan, start, line,
                       int32_t((i - line * plan.line_words) * KF_GROUP - start % KF_GROUP));
        }
    }

  private:
    static KF_DEVICE uint32_t row_start(const kf_gpu_bit_tiles &plan, uint32_t y)
    {
        return plan.first_row + y * (plan.row_words | 1);
    }

    /* Past the last column it repeats that. */
    KF_DEVICE uint32_t column_from(const kf_gpu_bit_tiles &plan, uint32_t x, uint32_t y) const
    {
        return bits_from(words_, min(x, uint32_t(width_ - 1)) * plan.column_pitch + y);
    }

    KF_DEVICE void turn_squares(const kf_gpu_bit_tiles &plan)
    {
#pragma unroll 1
        for (uint32_t square = threadIdx.x / KF_WARP;; square += KF_BLOCK_WARPS) {
            const uint32_t down = quotient(square, plan.by_row_words);
            const uint32_t across = square - down * plan.row_words, y = down * KF_GROUP;
            if (int32_t(y) >= height_)
                return;
            const uint32_t word = turned(column_from(plan, across * KF_GROUP + lane(), y));
            if (int32_t(y + lane()) < height_)
                words_[row_start(plan, y + lane()) + across] = word;
        }
    }

    KF_DEVICE void turn_short_columns(const kf_gpu_bit_tiles &plan)
    {
        const uint32_t height = height_, pieces = KF_GROUP / height, own = lane() / height;
#pragma unroll 1
        for (uint32_t first = threadIdx.x / KF_WARP * pieces; first < plan.row_words;
             first += KF_BLOCK_WARPS * pieces) {
            uint32_t columns = 0;
            for (uint32_t k = first + pieces; k-- > first;)
                columns = columns << height |
                          (column_from(plan, k * KF_GROUP + lane(), 0) & first_elements(height_));
            const uint32_t word = turned(columns);
            if (own < pieces && first + own < plan.row_words)
                words_[row_start(plan, lane() - own * height) + first + own] = word;
        }
    }

    KF_DEVICE void turn_short_rows(const kf_gpu_bit_tiles &plan)
    {
        const uint32_t width = width_, height = height_, own = lane() / width,
                       rows = KF_GROUP / width * KF_GROUP;
#pragma unroll 1
        for (uint32_t first = threadIdx.x / KF_WARP * rows; first < height; first += KF_BLOCK_WARPS * rows) {
            uint32_t word =
                turned(column_from(plan, lane() - own * width, min(first + own * KF_GROUP, height)));
            for (uint32_t y = first + lane(); y < min(first + rows, height); y += KF_GROUP, word >>= width)
                words_[row_start(plan, y)] = word;
        }
    }

    /* Gathers the word that begins some bits into a line, from the rows that it meets. */
    KF_DEVICE void store_word(const kf_gpu_bit_tiles &plan, uint64_t start, uint32_t line,
                              int32_t offset) const
    {
        const uint32_t skipped = quotient(max(offset, 0), plan.by_out_pitch);
        const uint32_t end = plan.joins_rows ? height_ : line + 1;
        uint32_t bits = 0, valid = 0;
        int32_t x = offset - int32_t(skipped * plan.out_pitch);
#pragma unroll 1
        for (uint32_t y = line + skipped; y < end && x > -KF_GROUP; y++, x -= int32_t(plan.out_pitch)) {
            const uint32_t met = elements_between(-x, width_ - x);
            bits |= bits_from(words_, row_start(plan, y) * KF_GROUP + min(x, width_)) & met;
            valid |= met;
        }
        store_in_word(start + offset, bits, valid);
    }

    uint32_t words_[KF_BIT_TILE_WORDS];
    int64_t first_x_;
    uint64_t first_line_, first_group_;
    int32_t width_, height_;
    uint32_t run_groups_; /* that exist */
    uint32_t places_;     /* for groups, in all runs */
};

template <bool Compares>
KF_DEVICE void write_tile(parameters params)
{
    __shared__ bit_tile tile;
    const kf_gpu_select &select = *params.at<kf_gpu_select>(0);
    const kf_term &term = *params.at<kf_term>(select.terms);
    const kf_gpu_bit_tiles &plan = *params.at<kf_gpu_bit_tiles>(select.terms + sizeof term);
    if (threadIdx.x == 0)
        tile.locate(plan);
    __syncthreads();
    await_turn();
    if constexpr (Compares)
        with_width(operands_of(select)[KF_SLOT_LEFT].width | operands_of(select)[KF_SLOT_RIGHT].width,
                   [&](auto w) {
                       tile.evaluate(params, select, plan, [&](const group &own) {
                           return test_pairs<decltype(w)::value>(own, term, own.valid);
                       });
                   });
    else
        tile.evaluate(params, select, plan,
                      [](const group &own) { return read_mask(own, KF_SLOT_LEFT, own.valid); });
    __syncthreads();
    tile.transpose(plan);
    __syncthreads();
    tile.store(params, plan);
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
