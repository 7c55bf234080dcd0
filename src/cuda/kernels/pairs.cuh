/* Reads the two sides of a comparison for each lane's group. */
#ifndef KERF_CUDA_KERNELS_PAIRS_CUH
#define KERF_CUDA_KERNELS_PAIRS_CUH

#include "cuda/kernels/column.cuh"
#include "cuda/kernels/compare.cuh"

namespace kerf
{

/* A group of W-byte elements is 2W vectors. If each lane read its own, the warp's loads would be scattered.
   So 2W lanes form a team that reads its groups in turn, a vector each. This hands the results back: lane i's
   k-th field becomes lane k's i-th. */
template <int W>
KF_DEVICE uint32_t transpose_fields(uint32_t fields)
{
#pragma unroll
    for (int partner = 1; partner < 2 * W; partner *= 2) {
        const int bits = partner * ELEMENTS<W>;
        const uint32_t low = ALL / ((1U << bits) + 1);
        const uint32_t kept = lane() & partner ? ~low : low;
        const uint32_t other = __shfl_xor_sync(ALL, fields, partner);
        fields = (fields & kept) | (__funnelshift_r(other, other, lane() & partner ? bits : -bits) & ~kept);
    }
    return fields;
}

/* The index along the row is no tensor, so it stands in for a constant. */
KF_DEVICE int slot_of_side(int slot)
{
    return slot == KF_NO_OPERAND ? KF_SLOT_COLUMN : slot;
}

/* One side of a comparison, at the lane's own group. */
struct side {
    const kf_gpu_operand &operand;
    const kf_element &constant;
    uint64_t address;

    KF_DEVICE side(const group &own, const kf_term &term, int slot)
        : operand(own.operand(slot_of_side(slot))), constant(term.as.constant),
          address(slot == KF_NO_OPERAND ? 0 : own.value(slot))
    {
    }

    /* Whether it has one value for the whole group, which fits in a shuffle. */
    template <int W>
    KF_DEVICE bool is_steady() const
    {
        return W <= 8 && (!is_tensor(operand) || (operand.step == 0 && operand.unit == W));
    }

    template <int W>
    KF_DEVICE bool is_easy() const
    {
        return operand.aligned || is_steady<W>();
    }

    KF_DEVICE bool is_plain() const
    {
        return !is_tensor(operand) || kerf::is_plain(operand, address, operand.step, KF_GROUP);
    }

    KF_DEVICE uint64_t address_of(int owner) const
    {
        return is_tensor(operand) ? __shfl_sync(ALL, address, owner) : 0;
    }
};

/* The three ways to read a side. start takes the lane whose group it is, and which elements of this lane's
   vector of it are needed. */
template <int W>
class easy_reader
{
  public:
    static constexpr int batch = BATCH;

    KF_DEVICE easy_reader(const side &s, uint32_t needed) : aligned_(s.operand.aligned), token_(s.address)
    {
        if (aligned_)
            return;
        token_ = s.constant.words[0];
        if constexpr (W <= 8)
            if (is_tensor(s.operand) && needed)
                token_ = memory<element<W>>(s.address);
    }

    KF_DEVICE aligned_load start(int owner, uint32_t needed) const
    {
        const uint64_t address = aligned_ ? __shfl_sync(ALL, token_, owner) : 0;
        return {{}, address, W, lane() % (2 * W), aligned_ && needed};
    }

    KF_DEVICE vector finish(const aligned_load &started, int owner) const
    {
        if (aligned_)
            return started.finish();
        const uint32_t low = __shfl_sync(ALL, uint32_t(token_), owner);
        return repeated<W>({{low, W > 4 ? __shfl_sync(ALL, uint32_t(token_ >> 32), owner) : 0}});
    }

    /* A steady side's value, at the lane's own group. */
    KF_DEVICE vector own() const
    {
        return {{uint32_t(token_), uint32_t(token_ >> 32)}};
    }

  private:
    bool aligned_;
    uint64_t token_; /* the address, or else the value */
};

template <int W>
struct plain_reader {
    static constexpr int batch = BATCH;
    const side &s;

    KF_DEVICE load<W> start(int owner, uint32_t needed) const
    {
        return {s.constant, s.address_of(owner), int32_t(s.operand.step), lane() % (2 * W),
                is_tensor(s.operand) && needed};
    }

    KF_DEVICE vector finish(const load<W> &started, int /*owner*/) const
    {
        return started.finish();
    }
};

template <int W>
struct any_reader {
    static constexpr int batch = 1;
    const side &s;

    KF_DEVICE vector start(int owner, uint32_t needed) const
    {
        return read<W>(s.operand, s.constant, s.address_of(owner), s.operand.step, lane() % (2 * W), needed);
    }

    KF_DEVICE vector finish(const vector &started, int /*owner*/) const
    {
        return started;
    }
};

template <int W, class Reader, class Test>
KF_DEVICE uint32_t test_in_teams(const Reader &a, const Reader &b, uint32_t needed, Test test)
{
    constexpr int team = 2 * W;
    constexpr int batch = Reader::batch < team ? Reader::batch : team;
    const int leader = int(lane()) / team * team;
    uint32_t fields = 0;
#pragma unroll 1
    for (int turn = 0; turn < team; turn += batch) {
        decltype(a.start(0, 0)) lefts[batch], rights[batch];
#pragma unroll
        for (int k = 0, owner = leader + turn; k < batch; k++, owner++) {
            const uint32_t wanted = part_of<W>(__shfl_sync(ALL, needed, owner), lane() % team);
            lefts[k] = a.start(owner, wanted);
            rights[k] = b.start(owner, wanted);
        }
#pragma unroll
        for (int k = 0, owner = leader + turn; k < batch; k++, owner++) {
            const vector left = a.finish(lefts[k], owner);
            fields |= test(left, b.finish(rights[k], owner)) << (turn + k) * ELEMENTS<W>;
        }
    }
    return transpose_fields<W>(fields);
}

template <int W>
KF_DEVICE uint32_t test_pairs(const group &own, const kf_term &term, uint32_t needed)
{
    const side a(own, term, term.a), b(own, term, term.b);
    const auto related = [&](const vector &x, const vector &y) { return compare<W>(x, y, term); };
    if constexpr (W <= 8)
        if (term.kind == KF_TERM_COMPARE && a.is_steady<W>() && b.is_steady<W>())
            return related(easy_reader<W>(a, needed).own(), easy_reader<W>(b, needed).own()) & 1 ? ALL : 0;
    if (term.kind == KF_TERM_COMPARE && a.is_easy<W>() && b.is_easy<W>())
        return test_in_teams<W>(easy_reader<W>(a, needed), easy_reader<W>(b, needed), needed, related);
    if (term.kind == KF_TERM_COMPARE && !__any_sync(ALL, needed && !(a.is_plain() && b.is_plain())))
        return test_in_teams<W>(plain_reader<W>{a}, plain_reader<W>{b}, needed, related);
    return test_in_teams<W>(any_reader<W>{a}, any_reader<W>{b}, needed,
                            [&](const vector &x, const vector &y) {
                                return term.kind == KF_TERM_CLOSE ? are_close<W>(x, y, term) : related(x, y);
                            });
}

template <int W>
KF_DEVICE uint32_t test_pairs(const column &own, const kf_term &term, uint32_t needed)
{
    uint32_t bits = 0;
#pragma unroll 1
    for (uint32_t first = 0; first < own.length; first += bundle<W>::LENGTH) {
        bundle<W> a = bundle_of<W>(own, slot_of_side(term.a), term.as.constant, first, needed);
        const bundle<W> b = bundle_of<W>(own, slot_of_side(term.b), term.as.constant, first, needed);
        const auto test_all = [&](auto test) {
#pragma unroll
            for (int k = 0; k < bundle<W>::VECTORS; k++)
                bits |= test(a.vectors[k], b.vectors[k]) << k * ELEMENTS<W> << first;
        };
        if (term.magnitude) {
#pragma unroll
            for (vector &v : a.vectors)
                clear_signs<W>(v, term);
        }
        if (term.kind == KF_TERM_CLOSE)
            test_all([&](const vector &x, const vector &y) { return are_close<W>(x, y, term); });
        else
            with_comparison<W>(term, test_all);
    }
    return bits;
}

} // namespace kerf

#endif
