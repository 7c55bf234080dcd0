/* Selects by one comparison. Its result is needed just where it is made, so there are no groups and no jobs:
   a team of lanes takes a strip of a row, and each lane compares and stores a few vectors of that. */
#include "cuda/kernels/pairs.cuh"

namespace kerf
{

/* One bit for each element of a lane's vectors. */
template <int W>
struct masks {
    std::conditional_t<W == 1, uint64_t, uint32_t> bits = 0;

    KF_DEVICE uint32_t operator[](int k) const
    {
        return uint32_t(bits >> k * ELEMENTS<W>) & WHOLE<W>;
    }

    KF_DEVICE void add(int k, uint32_t mask)
    {
        bits |= decltype(bits){mask} << k * ELEMENTS<W>;
    }
};

/* A lane's vectors of one operand, which lie a team apart. */
template <int W>
class strip
{
  public:
    KF_DEVICE strip(const kf_gpu_operand &tensor, const kf_element &constant, uint64_t address, uint32_t team,
                    masks<W> needed)
    {
#pragma unroll
        for (vector &v : vectors)
            v = vector_of(constant);
        if (tensor.aligned) {
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                if (needed[k])
                    vectors[k] = memory<vector>(address + k * team * KF_VECTOR_BYTES);
        } else if (is_tensor(tensor) && needed.bits) {
            read_unaligned(tensor, address, team, needed);
        }
    }

    /* Waits for the loads, so it comes after those of other strips have been started. */
    KF_DEVICE void finish()
    {
        if (!steady_)
            return;
#pragma unroll
        for (int k = KF_STRIP - 1; k >= 0; k--)
            vectors[k] = repeated<W>(vectors[0]);
    }

    vector vectors[KF_STRIP];

  private:
    KF_DEVICE void read_unaligned(const kf_gpu_operand &tensor, uint64_t address, uint32_t team,
                                  masks<W> needed)
    {
        if (!is_plain(tensor, address, tensor.step, ((KF_STRIP - 1) * team + 1) * ELEMENTS<W>)) {
#pragma unroll 1
            for (int k = 0; k < KF_STRIP; k++, address += team * ELEMENTS<W> * tensor.step) {
#pragma unroll
                for (int i = 1; i < KF_STRIP; i++)
                    vectors[i - 1] = vectors[i];
                vectors[KF_STRIP - 1] = gather<W, 1>(address, tensor.step, needed[k]);
            }
        } else if (tensor.step == 0) {
            vectors[0] = {};
            put<W>(vectors[0], 0, memory<element<W>>(address));
            steady_ = true;
        } else {
            load<W> started[KF_STRIP];
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                started[k] = {{}, address, tensor.step > 0 ? W : -W, k * team, needed[k] != 0};
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                vectors[k] = started[k].finish();
        }
    }

    bool steady_ = false; /* only the first element has been loaded, and it stands for all */
};

template <int W>
class strip_lane
{
  public:
    KF_DEVICE strip_lane(parameters params, const kf_gpu_select &select)
        : select_(select), rows_(select.rows),
          point_(params, rows_.groups, group_number(rows_, thread_in_grid())), team_(1U << rows_.spread)
    {
        along_ = int32_t((threadIdx.x & (team_ - 1)) * ELEMENTS<W> - lead_at(rows_, address(KF_SLOT_OUT)));
        const auto column = int64_t(point_.of(operands_of(select)[KF_SLOT_COLUMN]));
        const bool exists = group_number(rows_, thread_in_grid()) < rows_.groups.count;
        const int32_t left = exists ? narrowed(rows_.length - column) - along_ : 0;
#pragma unroll
        for (int k = 0; k < KF_STRIP; k++)
            valid_.add(k, first_elements(left - int32_t(k * team_ * ELEMENTS<W>)) & WHOLE<W>);
        if (column == 0)
            valid_.bits ^= valid_[0] & first_elements(-along_);
    }

    KF_DEVICE void run(const kf_term &term)
    {
        test(term);
        if (rows_.width == W)
            store_vectors();
        else if (rows_.width == 0)
            store_bits();
        else if constexpr (W > 1)
            store_bytes();
    }

  private:
    KF_DEVICE uint64_t address(int slot) const
    {
        return point_.of(operands_of(select_)[slot], along_);
    }

    KF_DEVICE strip<W> start(int slot, const kf_element &constant, masks<W> needed) const
    {
        const kf_gpu_operand &operand = operands_of(select_)[slot];
        return {operand, constant, is_tensor(operand) ? address(slot) : 0, team_, needed};
    }

    KF_DEVICE void test(const kf_term &term)
    {
        strip<W> left = start(KF_SLOT_LEFT, term.as.constant, valid_);
        strip<W> right = start(KF_SLOT_RIGHT, term.as.constant, valid_);
        left.finish();
        right.finish();
        if (term.magnitude) {
#pragma unroll
            for (vector &v : left.vectors)
                clear_signs<W>(v, term);
        }
        with_comparison<W>(term, [&](auto related) {
#pragma unroll
            for (int k = 0; k < KF_STRIP; k++)
                truths_.add(k, related(left.vectors[k], right.vectors[k]));
        });
        truths_.bits = (term.negated ? ~truths_.bits : truths_.bits) & valid_.bits;
    }

    /* A branch that was compared comes from the cache. */
    KF_DEVICE void store_vectors() const
    {
        masks<W> written;
#pragma unroll
        for (int k = 0; k < KF_STRIP; k++)
            written.add(k, select_.keeps && !truths_[k] ? 0 : valid_[k]);
        const masks<W> untrue = {written.bits & ~truths_.bits};
        strip<W> if_true = start(KF_SLOT_TRUE, rows_.if_true, truths_);
        strip<W> if_false = start(KF_SLOT_FALSE, rows_.if_false, untrue);
        if_true.finish();
        if_false.finish();
        const uint64_t out = address(KF_SLOT_OUT);
#pragma unroll
        for (int k = 0; k < KF_STRIP; k++)
            if (written[k])
                store<W>(out + k * team_ * KF_VECTOR_BYTES,
                         blend<W>(truths_[k], if_true.vectors[k], if_false.vectors[k]), written[k]);
    }

    /* Both branches are constants. */
    KF_DEVICE void store_bytes() const
    {
        const uint64_t out = address(KF_SLOT_OUT);
#pragma unroll
        for (int k = 0; k < KF_STRIP; k++) {
            const vector bytes = blend<1>(truths_[k], vector_of(rows_.if_true), vector_of(rows_.if_false));
            const uint64_t to = out + k * team_ * ELEMENTS<W>;
            if (valid_[k] == WHOLE<W>)
                memory<element<ELEMENTS<W>>>(to) = get<ELEMENTS<W>>(bytes, 0);
            else if (valid_[k])
                store_elements<1>(to, bytes, valid_[k] & WHOLE<W>);
        }
    }

    /* Each 2W lanes hold a word for each vector between them, and hand those out one to a lane. */
    KF_DEVICE void store_bits() const
    {
        const uint64_t out = address(KF_SLOT_OUT);
        const bool whole = !__any_sync(ALL, (valid_[0] & valid_[KF_STRIP - 1]) != WHOLE<W>);
#pragma unroll
        for (int first = 0; first < KF_STRIP; first += 2 * W) {
            const auto own_word = [&](masks<W> m) {
                return transpose_fields<W>(uint32_t(m.bits >> first * ELEMENTS<W>));
            };
            const uint32_t bits = own_word(truths_), valid = whole ? ALL : own_word(valid_);
            if (const uint32_t k = first + lane() % (2 * W); k < KF_STRIP)
                store_in_word(out + k * team_ * ELEMENTS<W>, bits, valid);
        }
    }

    const kf_gpu_select &select_;
    const kf_gpu_rows &rows_;
    point point_;
    uint32_t team_;
    int32_t along_ = 0;
    masks<W> valid_, truths_;
};

template <int W>
__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(4))
    compare_strips(const __grid_constant__ block<KF_SMALL_BLOCK> given)
{
    const parameters params = enter(given);
    const kf_gpu_select &select = *params.at<kf_gpu_select>(0);
    strip_lane<W> own(params, select);
    await_turn();
    own.run(*params.at<kf_term>(select.terms));
}

} // namespace kerf

const kf_cuda_kernel kf_compare_strips_1 = kerf::entry(kerf::compare_strips<1>);
const kf_cuda_kernel kf_compare_strips_2 = kerf::entry(kerf::compare_strips<2>);
const kf_cuda_kernel kf_compare_strips_4 = kerf::entry(kerf::compare_strips<4>);
const kf_cuda_kernel kf_compare_strips_8 = kerf::entry(kerf::compare_strips<8>);
const kf_cuda_kernel kf_compare_strips_16 = kerf::entry(kerf::compare_strips<16>);
