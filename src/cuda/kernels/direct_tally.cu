/* any, all and count of one comparison, with no truths in memory. */
#include "cuda/kernels/load.cuh"
#include "cuda/kernels/teams.cuh"
#include "plan/count.h"

namespace kerf
{

/* The side of the comparison that has one value for all of a lane's vectors. */
template <int W>
class steady_side
{
  public:
    KF_DEVICE steady_side(const kf_gpu_direct_tally &plan, const point &at)
        : plan_(plan), value_(vector_of(plan.term.as.constant))
    {
        if (is_tensor(plan.other)) {
            value_ = {};
            put<W>(value_, 0, memory<element<W>>(at.of(plan.other)));
        }
    }

    /* Leaves the truths to be flipped. */
    KF_DEVICE void compare(uint32_t (&truths)[KF_STRIP], vector (&vectors)[KF_STRIP]) const
    {
        if (plan_.term.magnitude) {
#pragma unroll
            for (vector &v : vectors)
                clear_signs<W>(v, plan_.term);
        }
        const vector other = repeated<W>(value_);
        with_comparison<W>(plan_.term, [&](auto related) {
            if (plan_.row_is_left) {
#pragma unroll
                for (int k = 0; k < KF_STRIP; k++)
                    truths[k] = related(vectors[k], other);
            } else {
#pragma unroll
                for (int k = 0; k < KF_STRIP; k++)
                    truths[k] = related(other, vectors[k]);
            }
        });
    }

  private:
    const kf_gpu_direct_tally &plan_;
    vector value_;
};

/* A lane's vectors of one stretch of elements, which lie a crew apart. They are aligned wherever the stretch
   starts, so that its first vector has a lead. */
template <int W>
class stretch_lane
{
  public:
    /* The stretch ends after some elements, or with its last vector. */
    KF_DEVICE stretch_lane(const kf_gpu_direct_tally &plan, uint64_t start, int32_t elements, uint32_t member)
        : lead(int32_t(start % KF_VECTOR_BYTES / W)), pitch_(ELEMENTS<W> << plan.crew_shift),
          address_(align_down(start) + member * KF_VECTOR_BYTES)
    {
        const int32_t reach = min(lead + elements, plan.stretch);
        inside_ = spans(plan.row, align_down(start), align_down(reach * W + KF_VECTOR_BYTES - 1U));
        left_ = reach - int32_t(member * ELEMENTS<W>);
    }

    /* Calls use with each vector's truths, yet to be flipped, and its elements that are wanted. Those of the
       first vector are given. */
    template <class F>
    KF_DEVICE void compare(const steady_side<W> &other, uint32_t first, F use)
    {
#pragma unroll 1
        for (first_ = first; left_ > 0;
             left_ -= KF_STRIP * pitch_, address_ += KF_STRIP * pitch_ * W, first_ = ALL) {
            vector vectors[KF_STRIP];
            uint32_t truths[KF_STRIP];
            load(vectors);
            other.compare(truths, vectors);
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                use(truths[k], valid(k));
        }
    }

    const int32_t lead;

  private:
    KF_DEVICE uint32_t valid(int k) const
    {
        return first_elements(left_ - k * pitch_) & (k ? ALL : first_) & WHOLE<W>;
    }

    KF_DEVICE void load(vector (&vectors)[KF_STRIP]) const
    {
        if (inside_) {
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                vectors[k] = memory<vector>(address_ + (left_ > k * pitch_ ? k * pitch_ * W : 0));
        } else {
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                vectors[k] = gather<W, W>(address_ + k * pitch_ * W, int64_t{W}, valid(k));
        }
    }

    const int32_t pitch_; /* in elements */
    uint64_t address_;
    int32_t left_; /* the elements from there to the end of the stretch */
    uint32_t first_ = ALL;
    bool inside_; /* the span holds all the stretch's vectors */
};

/* A lead belongs to the row, unless that starts here. */
template <int W>
KF_DEVICE uint32_t count_stretch(const kf_gpu_direct_tally &plan, const point &at, uint32_t member)
{
    const uint64_t column = at.of(plan.column);
    const auto along = int32_t(member * ELEMENTS<W>);
    stretch_lane<W> own(plan, at.of(plan.row), narrowed(plan.length - int64_t(column)), member);
    uint32_t first_tooth = 0, count = 0;
    if (plan.step > 1) {
        /* From the first vector back to the row's start, modulo the step. */
        const uint64_t distance = (column + along) * (plan.step - 1) + own.lead;
        first_tooth = uint32_t(distance - quotient(distance, plan.by_step) * plan.step);
    }
    teeth comb(first_tooth, plan.drift, plan.step);
    own.compare({plan, at}, column == 0 ? ~first_elements(own.lead - along) : ALL,
                [&](uint32_t truths, uint32_t valid) {
                    count += __popc((truths ^ plan.flip) & valid & plan.comb << comb.next());
                });
    return count;
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    tally_rows(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_direct_tally &plan = *params.at<kf_gpu_direct_tally>(0);
    const share own(plan.teams);
    const uint64_t first = own.unit * plan.teams.length + own.first_row;

    await_turn();
    uint32_t count = 0;
    with_width(plan.row.width, [&](auto w) {
#pragma unroll 1
        for (int32_t i = own.member; i < own.rows; i += own.team) {
            const point at(params, plan.stretches, (first + i) >> plan.crew_shift);
            const uint32_t member = uint32_t(first + i) & ((1U << plan.crew_shift) - 1);
            count += count_stretch<decltype(w)::value>(plan, at, member);
        }
    });
    count = team_sum(count, own.team);
    if (own.member == 0 && own.rows > 0)
        store_count(point(params, plan.stretches, first >> plan.crew_shift).of(plan.result), plan.reduction,
                    count, plan.teams.pieces > 1);
}

/* Gives each element Spread bits, of which the first is its truth. */
template <int W, int Spread>
KF_DEVICE uint32_t spread(uint32_t truths)
{
    uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < ELEMENTS<W>; i++)
        bits |= (truths >> i & 1) << i * Spread;
    return Spread == 1 ? truths : bits;
}

/* A warp compares a stretch of short rows as if they were one, and then counts each from shared memory. A
   wide element has a bit there for every two bytes, so that a vector fills a byte. */
template <int W>
KF_DEVICE void count_short_rows(const kf_gpu_direct_tally &plan, const point &at, int32_t rows,
                                uint32_t *words)
{
    constexpr int bits = (W + 1) / 2;
    using field = element<ELEMENTS<W> * bits / 8>;
    const auto length = int32_t(plan.length), pitch = int32_t(plan.row.step / W);
    stretch_lane<W> own(plan, at.of(plan.row), (rows - 1) * pitch + length, lane());
    field *next = reinterpret_cast<field *>(words) + lane();
    own.compare({plan, at}, lane() ? ALL : ALL << own.lead, [&](uint32_t truths, uint32_t /*valid*/) {
        *next = field(spread<W, bits>(truths) ^ plan.flip);
        next += KF_WARP;
    });
    __syncwarp();

    const uint64_t results = at.of(plan.result);
#pragma unroll 1
    for (auto row = int32_t(lane()); row < rows; row += KF_WARP) {
        uint32_t count = 0, first = (own.lead + row * pitch) * bits;
#pragma unroll 1
        for (int32_t left = length * bits; left > 0; left -= plan.drift, first += plan.drift)
            count += __popc(bits_from(words, first) & plan.comb & first_elements(left));
        store_count(results + row * plan.result.step, plan.reduction, count, false);
    }
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    tally_short_rows(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    __shared__ uint32_t words[KF_BLOCK_WARPS][KF_SHORT_ROW_STRETCH / KF_GROUP + 1];
    const parameters params = enter(given);
    const kf_gpu_direct_tally &plan = *params.at<kf_gpu_direct_tally>(0);
    const uint64_t number = thread_in_grid() / KF_WARP;
    const point at(params, plan.stretches, number);
    uint32_t *own_words = words[threadIdx.x / KF_WARP];
    await_turn();
    if (number >= plan.stretches.count)
        return;
    const auto rows =
        int32_t(kf_min(plan.teams.length - int64_t(at.of(plan.column)), plan.teams.piece_length));
    with_width(plan.row.width,
               [&](auto w) { count_short_rows<decltype(w)::value>(plan, at, rows, own_words); });
}

/* Adds up a sector's worth of columns in a lane's rows, two rows at a time. */
template <int W>
KF_DEVICE void add_rows(column_counts &counts, const kf_gpu_direct_tally &plan, const share &own,
                        const point &at, uint32_t columns)
{
    const steady_side<W> other(plan, at);
    const uint64_t first = at.of(plan.row) + own.first_row * plan.row.step;
    const bool inside = adjacent_vectors<2>::fit(plan.row, first) &&
                        adjacent_vectors<2>::fit(plan.row, first + (own.rows - 1) * plan.row.step);
    const int64_t step = own.team * plan.row.step;
    uint64_t address = first + own.member * plan.row.step;
#pragma unroll 1
    for (int32_t row = own.member, turn = 2; row < own.rows;
         row += 2 * own.team, turn += 2, address += 2 * step) {
        const bool has_second = row + own.team < own.rows;
        const uint64_t rows[] = {address, has_second ? address + step : address};
        vector vectors[KF_STRIP];
        if (inside) {
            const adjacent_vectors<2> loaded[] = {adjacent_vectors<2>(rows[0]), adjacent_vectors<2>(rows[1])};
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                vectors[k] = loaded[k / 2].at(k % 2);
        } else {
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                vectors[k] = gather<W, W>(rows[k / 2] + k % 2 * KF_VECTOR_BYTES, int64_t{W},
                                          part_of<W>(first_elements(int32_t(columns)), k % 2));
        }
        uint32_t truths[KF_STRIP];
        other.compare(truths, vectors);
        counts.add((truths[0] | truths[1] << ELEMENTS<W>)^plan.flip);
        counts.add(has_second ? (truths[2] | truths[3] << ELEMENTS<W>)^plan.flip : 0);
        if (turn % column_counts::BATCH == 0)
            counts.end_batch();
    }
    counts.end_batch();
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    tally_sectors(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_direct_tally &plan = *params.at<kf_gpu_direct_tally>(0);
    const share own(plan.teams);
    const point at(params, plan.stretches, own.unit);
    const auto columns =
        uint32_t(own.rows > 0 ? kf_min(plan.length - int64_t(at.of(plan.column)), plan.stretch) : 0);

    await_turn();
    column_counts counts;
    with_width(plan.row.width, [&](auto w) {
        if constexpr (decltype(w)::value <= KF_WIDEST_DIRECT_COLUMN)
            add_rows<decltype(w)::value>(counts, plan, own, at, columns);
    });
    counts.store(plan.teams, columns, at.of(plan.result), plan.result.step, plan.reduction);
}

} // namespace kerf

const kf_cuda_kernel kf_tally_rows = kerf::entry(kerf::tally_rows);
const kf_cuda_kernel kf_tally_sectors = kerf::entry(kerf::tally_sectors);
const kf_cuda_kernel kf_tally_short_rows = kerf::entry(kerf::tally_short_rows);
