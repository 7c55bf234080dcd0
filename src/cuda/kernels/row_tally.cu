/* any, all and count of one comparison along rows, with no truths in memory. Counting needs no order, so
   lanes read aligned vectors wherever a row starts, and mask off what is not of it. */
#include "cuda/kernels/load.cuh"
#include "cuda/kernels/teams.cuh"

namespace kerf
{

/* A lane's vectors of one stretch of a row, which lie a crew apart. */
template <int W>
class stretch_lane
{
  public:
    KF_DEVICE stretch_lane(const kf_gpu_row_tally &plan, const point &at, uint32_t member)
        : plan_(plan), pitch_(ELEMENTS<W> << plan.crew_shift)
    {
        const uint64_t start = at.of(plan.row), column = at.of(plan.column);
        const auto lead = int32_t(start % KF_VECTOR_BYTES / W);
        const int32_t reach = min(narrowed(plan.length - int64_t(column)) + lead, plan.stretch);
        const auto along = int32_t(member * ELEMENTS<W>);
        address_ = align_down(start) + member * KF_VECTOR_BYTES;
        inside_ = spans(plan.row, align_down(start), align_down(reach * W + KF_VECTOR_BYTES - 1));
        left_ = reach - along;
        begun_ = column == 0 ? ~first_elements(lead - along) : ALL;
        if (plan.step > 1) {
            /* The vector's distance before the row's start, or one that is the same modulo the step. */
            const uint64_t distance = (column + along) * (plan.step - 1) + lead;
            first_tooth_ = uint32_t(distance - quotient(distance, plan.by_step) * plan.step);
        }
        other_ = vector_of(plan.term.as.constant);
        if (is_tensor(plan.other)) {
            other_ = {};
            put<W>(other_, 0, memory<element<W>>(at.of(plan.other)));
        }
    }

    KF_DEVICE uint32_t count()
    {
        teeth comb(first_tooth_, plan_.drift, plan_.step);
        uint32_t count = 0;
#pragma unroll 1
        for (; left_ > 0; left_ -= KF_STRIP * pitch_, address_ += KF_STRIP * pitch_ * W, begun_ = ALL) {
            vector vectors[KF_STRIP];
            uint32_t truths[KF_STRIP];
            load(vectors);
            test(truths, vectors);
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                count += __popc((truths[k] ^ plan_.flip) & valid(k) & plan_.comb << comb.next());
        }
        return count;
    }

  private:
    KF_DEVICE uint32_t valid(int k) const
    {
        return first_elements(left_ - k * pitch_) & (k ? ALL : begun_) & WHOLE<W>;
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

    KF_DEVICE void test(uint32_t (&truths)[KF_STRIP], vector (&vectors)[KF_STRIP]) const
    {
        if (plan_.term.magnitude) {
#pragma unroll
            for (vector &v : vectors)
                clear_signs<W>(v, plan_.term);
        }
        const vector other = repeated<W>(other_);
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

    const kf_gpu_row_tally &plan_;
    const int32_t pitch_; /* in elements */
    uint64_t address_;
    int32_t left_;   /* the elements from there to the end of the stretch */
    uint32_t begun_; /* those of the next vector that are not before the row */
    uint32_t first_tooth_ = 0;
    bool inside_; /* the span holds all the stretch's vectors */
    vector other_;
};

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    tally_rows(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_row_tally &plan = *params.at<kf_gpu_row_tally>(0);
    const share own(plan.teams);
    const uint64_t first = own.unit * plan.teams.length + own.first_row;

    await_turn();
    uint32_t count = 0;
    with_width(plan.row.width, [&](auto w) {
#pragma unroll 1
        for (int32_t i = own.member; i < own.rows; i += own.team) {
            const point at(params, plan.stretches, (first + i) >> plan.crew_shift);
            const uint32_t member = uint32_t(first + i) & ((1U << plan.crew_shift) - 1);
            count += stretch_lane<decltype(w)::value>(plan, at, member).count();
        }
    });
    count = team_sum(count, own.team);
    if (own.member == 0 && own.rows > 0)
        store_count(point(params, plan.stretches, first >> plan.crew_shift).of(plan.result), plan.reduction,
                    count, plan.teams.pieces > 1);
}

} // namespace kerf

const kf_cuda_kernel kf_tally_rows = kerf::entry(kerf::tally_rows);
