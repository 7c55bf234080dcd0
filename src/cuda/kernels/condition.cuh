/* Evaluates a condition for each lane's group, as one bit for each element. The whole warp takes part.
   Elements that are not needed are not read, and their bits are undefined. */
#ifndef KERF_CUDA_KERNELS_CONDITION_CUH
#define KERF_CUDA_KERNELS_CONDITION_CUH

#include "cuda/kernels/band.cuh"
#include "cuda/kernels/pairs.cuh"

namespace kerf
{

KF_DEVICE uint32_t read_bits(const kf_gpu_operand &mask, uint64_t address, int64_t step, uint32_t needed)
{
    const uint64_t lowest = step < 0 ? address - (KF_GROUP - 1) : address;
    const uint64_t word = lowest / 32 * 4;
    const uint32_t shift = lowest % 32;
    if (kf_abs(step) == 1 && spans(mask, word, shift ? 8 : 4)) {
        const uint32_t bits =
            __funnelshift_r(memory<uint32_t>(word), shift ? memory<uint32_t>(word + 4) : 0, shift);
        return step < 0 ? __brev(bits) : bits;
    }
    /* Every eighth element has the same place in its byte. */
    uint32_t bits = 0;
#pragma unroll 4
    for (int i = 0; i < 8; i++, address += step) {
        uint32_t bytes = 0;
#pragma unroll
        for (int k = 0; k < 4; k++)
            if (needed >> i >> 8 * k & 1)
                bytes |= uint32_t{memory<uint8_t>(address / 8 + k * step)} << 8 * k;
        bits |= (bytes >> address % 8 & 0x01010101) << i;
    }
    return bits;
}

KF_DEVICE uint32_t read_mask(const column &own, int slot, uint32_t needed)
{
    if (own.operand(slot).width == 0)
        return read_bits(own.operand(slot), own.value(slot), own.step(slot), needed);
    const bundle<1> bytes = bundle_of<1>(own, slot, {}, 0, needed);
    return nonzero_bytes(bytes.vectors[0]) | nonzero_bytes(bytes.vectors[1]) << ELEMENTS<1>;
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
        return read_bits(mask, address, mask.step, needed);
    if (mask.aligned) {
        const aligned_load low({}, address, 1, 0, part_of<1>(needed, 0)),
            high({}, address, 1, 1, part_of<1>(needed, 1));
        return nonzero_bytes(low.finish()) | nonzero_bytes(high.finish()) << ELEMENTS<1>;
    }
    const uint64_t lowest = mask.step < 0 ? address - (KF_GROUP - 1) : address;
    if (kf_abs(mask.step) == 1 && adjacent_vectors<2>::fit(mask, lowest)) {
        const adjacent_vectors<2> bytes(lowest);
        const uint32_t bits = nonzero_bytes(bytes.at(0)) | nonzero_bytes(bytes.at(1)) << ELEMENTS<1>;
        return mask.step < 0 ? __brev(bits) : bits;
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

template <class Group>
KF_DEVICE uint32_t test_truths(const Group &own, const kf_term &term, uint32_t needed)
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

/* A kernel for fewer kinds of term needs fewer instructions and registers. The first has one term, in a fixed
   slot. */
enum class condition { mask, bands, any };

template <condition C, class Group>
KF_DEVICE uint32_t test(const Group &own, const kf_term &term, uint32_t needed)
{
    if (C == condition::bands || term.kind == KF_TERM_BAND)
        return test_band(own, term, needed);
    if (term.kind == KF_TERM_TRUE)
        return ALL;
    if (term.kind == KF_TERM_MASK || term.dtype == KERF_BOOL || term.dtype == KERF_BIT)
        return test_truths(own, term, needed);
    uint32_t bits = 0;
    with_width(own.operand(slot_of_side(term.a)).width | own.operand(slot_of_side(term.b)).width,
               [&](auto w) { bits = test_pairs<decltype(w)::value>(own, term, needed); });
    return bits;
}

template <condition C, class Group>
KF_DEVICE uint32_t evaluate(const Group &own, const kf_term *terms, int count)
{
    if constexpr (C == condition::mask)
        return read_mask(own, KF_SLOT_LEFT, own.valid) ^ (terms->negated ? ALL : 0);
    uint32_t result = ALL, chosen = 0;
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        /* A term flips the result only where that is not settled yet. */
        const int join = terms[i].join;
        const bool ands = join == KF_JOIN_AND || join == KF_JOIN_THEN;
        const uint32_t open = ands                  ? result
                              : join == KF_JOIN_OR  ? ~result
                              : join == KF_JOIN_XOR ? ALL
                                                    : ~chosen;
        chosen = result;
        if (__any_sync(ALL, open & own.valid))
            result ^=
                open & (test<C>(own, terms[i], open & own.valid) ^ (terms[i].negated != ands ? ALL : 0));
    }
    return result;
}

/* The elements that take the true branch. */
template <condition C, class Group>
KF_DEVICE uint32_t truths_of(parameters params, const kf_gpu_select &select, const Group &own)
{
    const uint32_t result = evaluate<C>(own, params.at<kf_term>(select.terms), select.term_count);
    return (select.swapped ? ~result : result) & own.valid;
}

} // namespace kerf

#endif
