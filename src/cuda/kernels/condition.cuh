/* Evaluates a condition for each lane's group, as one bit for each element. The whole warp takes part.
   Elements that are not needed are not read, and their bits are undefined. */
#ifndef KERF_CUDA_KERNELS_CONDITION_CUH
#define KERF_CUDA_KERNELS_CONDITION_CUH

#include "cuda/kernels/compare.cuh"
#include "cuda/kernels/group.cuh"
#include "cuda/kernels/move.cuh"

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
        const uint32_t other = __shfl_xor_sync(ALL, fields, partner);
        fields = lane() & partner ? (fields & ~low) | (other & ~low) >> bits
                                  : (fields & low) | (other & low) << bits;
    }
    return fields;
}

/* One side of a comparison. */
struct side {
    const kf_gpu_operand &operand;
    uint64_t address;

    /* The column is no tensor, so it stands in for a constant. */
    KF_DEVICE side(const group &own, int slot)
        : operand(own.operand(slot == KF_NO_OPERAND ? KF_SLOT_COLUMN : slot)),
          address(slot == KF_NO_OPERAND ? 0 : own.value(slot))
    {
    }

    KF_DEVICE bool is_plain() const
    {
        return !is_tensor(operand) || kerf::is_plain(operand, address, operand.step, KF_GROUP);
    }

    KF_DEVICE uint64_t address_of(int owner) const
    {
        return is_tensor(operand) ? __shfl_sync(ALL, address, owner) : 0;
    }

    template <int W>
    KF_DEVICE load<W> start(const kf_term &term, int owner, uint32_t needed) const
    {
        return {term.as.constant, address_of(owner), int32_t(operand.step), lane() % (2 * W),
                is_tensor(operand) && needed};
    }

    template <int W>
    KF_DEVICE vector read(const kf_term &term, int owner, uint32_t needed) const
    {
        return kerf::read<W>(operand, term.as.constant, address_of(owner), operand.step, lane() % (2 * W),
                             needed);
    }
};

template <int W>
KF_DEVICE uint32_t test_pairs(const side &a, const side &b, const kf_term &term, uint32_t needed)
{
    constexpr int team = 2 * W;
    constexpr int batch = BATCH < team ? BATCH : team;
    const int leader = int(lane()) / team * team;
    const auto needed_of = [&](int owner) {
        return part_of<W>(__shfl_sync(ALL, needed, owner), lane() % team);
    };
    uint32_t fields = 0;
    if (term.kind == KF_TERM_CLOSE || __any_sync(ALL, needed && !(a.is_plain() && b.is_plain()))) {
#pragma unroll 1
        for (int turn = 0; turn < team; turn++) {
            const uint32_t wanted = needed_of(leader + turn);
            const vector left = a.read<W>(term, leader + turn, wanted);
            const vector right = b.read<W>(term, leader + turn, wanted);
            const uint32_t bits =
                term.kind == KF_TERM_CLOSE ? are_close<W>(left, right, term) : compare<W>(left, right, term);
            fields |= bits << turn * ELEMENTS<W>;
        }
        return transpose_fields<W>(fields);
    }
#pragma unroll 1
    for (int turn = 0; turn < team; turn += batch) {
        load<W> lefts[batch], rights[batch];
#pragma unroll
        for (int k = 0; k < batch; k++) {
            const uint32_t wanted = needed_of(leader + turn + k);
            lefts[k] = a.start<W>(term, leader + turn + k, wanted);
            rights[k] = b.start<W>(term, leader + turn + k, wanted);
        }
#pragma unroll
        for (int k = 0; k < batch; k++)
            fields |= compare<W>(lefts[k].finish(), rights[k].finish(), term) << (turn + k) * ELEMENTS<W>;
    }
    return transpose_fields<W>(fields);
}

KF_DEVICE uint32_t read_bits(const kf_gpu_operand &mask, uint64_t address, uint32_t needed)
{
    const uint64_t lowest = mask.step < 0 ? address - (KF_GROUP - 1) : address;
    const uint64_t word = lowest / 32 * 4;
    const uint32_t shift = lowest % 32;
    if (kf_abs(mask.step) == 1 && spans(mask, word, shift ? 8 : 4)) {
        const uint32_t bits =
            __funnelshift_r(memory<uint32_t>(word), shift ? memory<uint32_t>(word + 4) : 0, shift);
        return mask.step < 0 ? __brev(bits) : bits;
    }
    uint32_t bits = 0;
#pragma unroll 4
    for (int i = 0; i < KF_GROUP; i++, address += mask.step)
        if (needed >> i & 1)
            bits |= (memory<uint8_t>(address / 8) >> address % 8 & 1U) << i;
    return bits;
}

/* Of bytes or of bits. A group of bytes is one sector, so each lane reads its own. */
KF_DEVICE uint32_t read_mask(const group &own, int slot, uint32_t needed)
{
    const kf_gpu_operand &mask = own.operand(slot);
    const uint64_t address = own.value(slot);
    if (!needed)
        return 0;
    if (mask.step == 0)
        return load_integer(mask, address) ? ALL : 0;
    if (mask.width == 0)
        return read_bits(mask, address, needed);
    if (is_plain(mask, address, mask.step, KF_GROUP)) {
        const load<1> low({}, address, int32_t(mask.step), 0, true),
            high({}, address, int32_t(mask.step), 1, true);
        return nonzero_bytes(low.finish()) | nonzero_bytes(high.finish()) << ELEMENTS<1>;
    }
    uint32_t bits = 0;
#pragma unroll 1
    for (uint32_t part = 0; part < 2; part++)
        bits |= nonzero_bytes(read<1>(mask, {}, address, mask.step, part, part_of<1>(needed, part)))
                << part * ELEMENTS<1>;
    return bits;
}

KF_DEVICE uint32_t truths_are_close(uint32_t a, uint32_t b, const kf_term &term)
{
    uint32_t bits = 0;
#pragma unroll 1
    for (int pair = 0; pair < 4; pair++) {
        const int x = pair / 2, y = pair % 2;
        if (kf_is_close(x, term.b == KF_NO_OPERAND ? term.as.close.scalar : y, term.as.close.tolerance))
            bits |= (x ? a : ~a) & (y ? b : ~b);
    }
    return bits;
}

KF_DEVICE uint32_t test_truths(const group &own, const kf_term &term, uint32_t needed)
{
    uint32_t a = 0, b = 0;
#pragma unroll 1
    for (int k = 0; k < (term.b == KF_NO_OPERAND ? 1 : 2); k++) {
        b = read_mask(own, k ? term.b : term.a, needed);
        a = k ? a : b;
    }
    if (term.kind == KF_TERM_MASK)
        return a;
    if (term.kind == KF_TERM_CLOSE)
        return truths_are_close(a, b, term);
    return term.relation == KERF_EQ ? ~(a ^ b) : term.relation == KERF_LT ? ~a & b : ~a | b;
}

KF_DEVICE uint32_t at_least(int64_t index, int64_t step, int64_t limit)
{
    const kf_run run = kf_run_at_least(index, step, limit, KF_GROUP);
    return first_elements(run.last) & ~first_elements(run.first);
}

/* Where the index has reached a band's end. */
KF_DEVICE uint32_t reaches(const group &own, const kf_band_end &end, uint32_t needed)
{
    const auto index = int64_t(own.value(end.index));
    const int64_t step = own.operand(end.index).step;
    if (end.tensor == KF_NO_OPERAND || !needed)
        return at_least(index, step, end.constant);
    const kf_gpu_operand &tensor = own.operand(end.tensor);
    const uint64_t address = own.value(end.tensor);
    if (tensor.step == 0)
        return at_least(index, step, kf_saturating_add(load_integer(tensor, address), end.constant));
    uint32_t bits = 0;
#pragma unroll 1
    for (int i = 0; i < KF_GROUP; i++)
        if (needed >> i & 1)
            bits |= uint32_t{index + i * step >=
                             kf_saturating_add(load_integer(tensor, address + i * tensor.step), end.constant)}
                    << i;
    return bits;
}

KF_DEVICE uint32_t test_band(const group &own, const kf_term &term, uint32_t needed)
{
    uint32_t bits = ALL;
#pragma unroll 1
    for (int high = 0; high < 2; high++) {
        const kf_band_end &end = high ? term.as.band.high : term.as.band.low;
        if (end.index != KF_NO_OPERAND)
            bits &= reaches(own, end, needed) ^ (high ? ALL : 0);
    }
    return bits;
}

KF_DEVICE uint32_t test(const group &own, const kf_term &term, uint32_t needed)
{
    if (term.kind == KF_TERM_TRUE)
        return ALL;
    if (term.kind == KF_TERM_MASK || term.dtype == KERF_BOOL || term.dtype == KERF_BIT)
        return test_truths(own, term, needed);
    if (term.kind == KF_TERM_BAND)
        return test_band(own, term, needed);
    const side a(own, term.a), b(own, term.b);
    uint32_t bits = 0;
    with_width(a.operand.width | b.operand.width,
               [&](auto w) { bits = test_pairs<decltype(w)::value>(a, b, term, needed); });
    return bits;
}

KF_DEVICE uint32_t evaluate(const group &own, const kf_term *terms, int count)
{
    uint32_t result = ALL, chosen = 0;
#pragma unroll 1
    for (const kf_term *term = terms; term < terms + count; term++) {
        /* A term flips the result only where that is not settled yet. */
        const int join = term->join;
        const bool ands = join == KF_JOIN_AND || join == KF_JOIN_THEN;
        const uint32_t open = ands                  ? result
                              : join == KF_JOIN_OR  ? ~result
                              : join == KF_JOIN_XOR ? ALL
                                                    : ~chosen;
        chosen = result;
        result ^= open & (test(own, *term, open & own.valid) ^ (term->negated != ands ? ALL : 0));
    }
    return result & own.valid;
}

} // namespace kerf

#endif
