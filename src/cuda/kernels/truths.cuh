/* What the count engine's kernels share: reading a dense run of bits or bytes, as words of 32 truths. */
#ifndef KERF_CUDA_KERNELS_TRUTHS_CUH
#define KERF_CUDA_KERNELS_TRUTHS_CUH

#include "cuda/kernels/compare.cuh"
#include "cuda/kernels/group.cuh"
#include "plan/gpu/count_parameters.h"

namespace kerf
{

/* Words [first, first + count) of a run of W-byte truths; later ones have any value. It takes no branch,
   so that a lane can have many loads in flight. */
template <int W, class Index = int32_t>
class word_reader
{
  public:
    static constexpr int WORD_BYTES = KF_GROUP / (W ? 1 : 8);

    KF_DEVICE word_reader(const kf_gpu_truths &truths, int64_t first, Index count)
        : flip_(truths.flip), ragged_(0)
    {
        first = kf_min(first, truths.whole_words);
        address_ = truths.first + first * WORD_BYTES;
        last_ = Index(kf_min(truths.whole_words - first, count) - 1);
        if (last_ == count - 1)
            return;
        const uint64_t spare = truths.first + truths.whole_words * WORD_BYTES;
#pragma unroll 1
        for (int i = 0; i < truths.spare_bytes; i++) {
            const uint32_t byte = memory<uint8_t>(spare + i);
            ragged_ |= W ? uint32_t(byte != 0) << i : byte << 8 * i;
        }
    }

    KF_DEVICE uint32_t operator[](Index i) const
    {
        const uint64_t at = address_ + int64_t{min(i, last_)} * WORD_BYTES;
        uint32_t word;
        if constexpr (W == 0) {
            word = memory<uint32_t>(at);
        } else {
            const vector low = memory<vector>(at), high = memory<vector>(at + KF_VECTOR_BYTES);
            word = nonzero_bytes(low) | nonzero_bytes(high) << ELEMENTS<1>;
        }
        return (i > last_ ? ragged_ : word) ^ flip_;
    }

    /* The 32 truths from any one on. */
    KF_DEVICE uint32_t from(Index truth) const
    {
        return __funnelshift_r((*this)[truth >> 5], (*this)[(truth >> 5) + 1], uint32_t(truth));
    }

  private:
    uint64_t address_;
    Index last_;             /* of the whole words. It may be -1, since the run has at least one */
    uint32_t flip_, ragged_; /* the second is the word that the run's end cuts */
};

KF_DEVICE uint64_t quotient(uint64_t n, const kf_far_divider &d)
{
    return d.multiplier ? __umul64hi(n, d.multiplier) >> d.shift : n;
}

/* Every lane of a team gets the team's sum. */
template <class T>
KF_DEVICE T team_sum(T own, int team)
{
    for (int partner = 1; partner < team; partner *= 2)
        own += __shfl_xor_sync(ALL, own, partner);
    return own;
}

} // namespace kerf

#endif
