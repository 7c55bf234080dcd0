/* A group that lies in a tile in shared memory: a line. Its elements may lie along several axes, so each
   operand has a list of steps. A line may stick out of the tensor, and may repeat its last element. */
#ifndef KERF_CUDA_KERNELS_LINE_CUH
#define KERF_CUDA_KERNELS_LINE_CUH

#include "cuda/kernels/pairs.cuh"
#include "cuda/kernels/stage.cuh"

namespace kerf
{

/* One operand's elements of a line. */
struct line_reader {
    uint32_t start;
    const kf_gpu_line_map &map;

    /* For a tensor with the given corner, or a branch that is a constant. */
    KF_DEVICE line_reader(const kf_gpu_operand &corner, const kf_gpu_line_map &given, const point &tile,
                          const point &line)
        : start(base_of(is_tensor(corner) && corner.width == 0, tile.of<uint32_t>(corner)) +
                line.of<uint32_t>(given.start)),
          map(given)
    {
        asm("" : "+r"(start)); /* or the compiler adds the base last */
    }

    template <class T>
    KF_DEVICE T &at(uint32_t i) const
    {
        return in_tile<T>(start + map.steps[i]);
    }

    template <int W>
    KF_DEVICE vector from(uint32_t first) const
    {
        vector v = {};
        if (map.steady) {
            put<W>(v, 0, in_tile<element<W>>(start));
            return repeated<W>(v);
        }
#pragma unroll
        for (int i = 0; i < ELEMENTS<W>; i++)
            put<W>(v, i, at<element<W>>(first + i));
        return v;
    }
};

/* Writes a line. address_of gives the source of each element. */
template <class F>
KF_DEVICE void write_line(const line_reader &out, int width, uint32_t length, F address_of)
{
    with_width(width, [&](auto w) {
        constexpr int W = decltype(w)::value, batch = W <= 4 ? KF_STEP_BATCH : 32 / W;
#pragma unroll
        for (uint32_t first = 0; first < KF_GROUP; first += batch) {
            if (first % KF_STEP_BATCH == 0 && first >= length)
                break;
            element<W> values[batch];
#pragma unroll
            for (uint32_t b = 0; b < batch; b++)
                values[b] = in_tile<element<W>>(address_of(first + b));
#pragma unroll
            for (uint32_t b = 0; b < batch; b++)
                out.at<element<W>>(first + b) = values[b];
        }
    });
}

KF_DEVICE const kf_gpu_staged &staged_in(const kf_gpu_tiles &plan, int slot)
{
    return reinterpret_cast<const kf_gpu_staged *>(&plan + 1)[slot];
}

/* A line of a select. */
class line
{
  public:
    KF_DEVICE line(parameters params, const kf_gpu_tiles &plan, const point &tile, uint32_t number)
        : length(plan.lines.step_count), plan_(plan), tile_(tile), point_(params, plan.lines.starts, number)
    {
    }

    KF_DEVICE const kf_gpu_operand &operand(int slot) const
    {
        return staged_in(plan_, slot).corner;
    }

    KF_DEVICE const kf_gpu_line_map &map(int slot) const
    {
        return staged_in(plan_, slot).map;
    }

    KF_DEVICE line_reader reader(int slot) const
    {
        return {operand(slot), map(slot), tile_, point_};
    }

    /* An index at the line's start. */
    KF_DEVICE int64_t index(int slot) const
    {
        return int64_t(tile_.of(operand(slot))) + point_.of<int32_t>(map(slot).start);
    }

    /* Joins the bits that test gives for each N elements. */
    template <int N, int Unrolled = 1, class Test>
    KF_DEVICE uint32_t test_by(Test test) const
    {
        uint32_t bits = 0;
#pragma unroll Unrolled
        for (uint32_t first = 0; first < KF_GROUP && first < length; first += N)
            bits |= test(first) << first;
        return bits;
    }

    template <class Test>
    KF_DEVICE uint32_t test_each(Test test) const
    {
        return test_by<KF_STEP_BATCH, KF_GROUP / KF_STEP_BATCH>([&](uint32_t first) {
            uint32_t bits = 0;
#pragma unroll
            for (int i = 0; i < KF_STEP_BATCH; i++)
                if (test(first + i))
                    bits |= 1U << i;
            return bits;
        });
    }

    static constexpr uint32_t valid = ALL;
    const uint32_t length;

  private:
    const kf_gpu_tiles &plan_;
    const point &tile_;
    point point_;
};

KF_DEVICE uint32_t read_mask(const line &own, int slot, uint32_t /*needed*/)
{
    const line_reader mask = own.reader(slot);
    const auto bit_at = [](uint32_t place) { return in_tile<uint8_t>(place / 8) >> place % 8 & 1; };
    if (mask.map.steady)
        return (own.operand(slot).width ? in_tile<uint8_t>(mask.start) : bit_at(mask.start)) ? ALL : 0;
    if (own.operand(slot).width == 0)
        return own.test_each([&](uint32_t i) { return bit_at(mask.start + mask.map.steps[i]); });
    return own.test_each([&](uint32_t i) { return mask.at<uint8_t>(i); });
}

template <int W>
KF_DEVICE uint32_t test_pairs(const line &own, const kf_term &term, uint32_t /*needed*/)
{
    const line_reader a = own.reader(slot_of_side(term.a)), b = own.reader(slot_of_side(term.b));
    const vector constant = vector_of(term.as.constant);
    const auto test_all = [&](auto test) {
        return own.test_by<ELEMENTS<W>>([&](uint32_t first) {
            return test(term.a == KF_NO_OPERAND ? constant : a.from<W>(first),
                        term.b == KF_NO_OPERAND ? constant : b.from<W>(first));
        });
    };
    if (term.kind == KF_TERM_CLOSE)
        return test_all([&](const vector &x, const vector &y) { return are_close<W>(x, y, term); });
    if (term.magnitude)
        return test_all([&](const vector &x, const vector &y) { return compare<W>(x, y, term); });
    return with_comparison<W>(term, test_all);
}

/* Where the index has reached the limit. */
KF_DEVICE uint32_t reached(const line &own, const kf_band_end &end)
{
    const int64_t index = own.index(end.index);
    const int32_t *steps = own.map(end.index).steps;
    const line_reader limits = own.reader(slot_of_side(end.tensor));
    const auto gap_at = [&](uint32_t i) {
        const int64_t added = end.tensor == KF_NO_OPERAND          ? 0
                              : own.operand(end.tensor).width == 4 ? limits.at<int32_t>(i)
                                                                   : limits.at<int64_t>(i);
        return saturated(kf_saturating_add(kf_saturating_add(added, end.constant), -index));
    };
    if (end.tensor != KF_NO_OPERAND && !limits.map.steady)
        return own.test_by<1>([&](uint32_t i) { return uint32_t{steps[i] >= gap_at(i)}; });
    const int32_t gap = gap_at(0);
    return own.test_each([&](uint32_t i) { return steps[i] >= gap; });
}

KF_DEVICE uint32_t test_band(const line &own, const kf_term &term, uint32_t /*needed*/)
{
    const kf_band_end &low = term.as.band.low, &high = term.as.band.high;
    const uint32_t from_low = low.index == KF_NO_OPERAND ? ALL : reached(own, low);
    return high.index == KF_NO_OPERAND ? from_low : from_low & ~reached(own, high);
}

} // namespace kerf

#endif
