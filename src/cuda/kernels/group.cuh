/* A lane's group: up to 32 neighbours in a row, or in a column. */
#ifndef KERF_CUDA_KERNELS_GROUP_CUH
#define KERF_CUDA_KERNELS_GROUP_CUH

#include "cuda/kernels/kernel.cuh"

namespace kerf
{

/* The mask of the first n elements, for any n. */
KF_DEVICE uint32_t first_elements(int32_t n)
{
    return __funnelshift_lc(ALL, 0, max(n, 0));
}

KF_DEVICE uint32_t elements_between(int32_t first, int32_t last)
{
    return first_elements(last) & ~first_elements(first);
}

/* The nearest number that leaves room for small sums in 32 bits. */
KF_DEVICE int32_t narrowed(int64_t n)
{
    return n == int16_t(n) ? int32_t(n) : n < 0 ? INT16_MIN : INT16_MAX;
}

/* The nearest number within twice KF_NEAR_REACH, which compares alike with every number within that reach. */
KF_DEVICE int32_t saturated(int64_t n)
{
    const int32_t near = n == int32_t(n) ? int32_t(n) : int32_t(n >> 63) ^ INT32_MAX;
    return max(min(near, 2 * KF_NEAR_REACH), -2 * KF_NEAR_REACH);
}

/* How many elements lie within a distance, if they are 2^pitch_shift apart. */
KF_DEVICE int32_t steps_within(int32_t distance, uint32_t pitch_shift)
{
    return (distance + (1 << pitch_shift) - 1) >> pitch_shift;
}

KF_DEVICE uint32_t lead_at(const kf_gpu_rows &rows, uint64_t out)
{
    return (uint32_t(out) & rows.lead_mask) >> rows.lead_shift;
}

/* The number of the group of the given thread, counted over all that share the rows. */
KF_DEVICE uint64_t group_number(const kf_gpu_rows &rows, uint64_t thread)
{
    return thread >> rows.spread;
}

KF_DEVICE bool has_group(const kf_gpu_rows &rows, uint64_t thread)
{
    return group_number(rows, thread) < rows.groups.count &&
           (uint32_t(thread) & ((1U << rows.spread) - 1)) == 0;
}

/* Where a warp moves groups together, a lane has the same vector of each group that it meets. */
struct vector_share {
    uint32_t part;          /* which vector */
    uint32_t first, stride; /* of the groups */

    KF_DEVICE explicit vector_share(const kf_gpu_rows &rows)
        : part(lane() & ((1U << rows.vector_shift) - 1)), first(lane() >> rows.vector_shift),
          stride(KF_WARP >> rows.vector_shift)
    {
    }
};

class group
{
  public:
    KF_DEVICE group(parameters params, const kf_gpu_select &select, uint64_t thread)
        : point_(params, select.rows.groups, group_number(select.rows, thread)),
          operands_(operands_of(select))
    {
        along_ = -int32_t(lead_at(select.rows, value(KF_SLOT_OUT)));
        const auto column = int64_t(point_.of(operands_[KF_SLOT_COLUMN]));
        const int32_t last =
            has_group(select.rows, thread) ? narrowed(select.rows.length - column) - along_ : 0;
        valid = elements_between(column == 0 ? -along_ : 0, last);
    }

    /* The part of a group that lies in one of some other rows. The whole starts so far along that row. */
    KF_DEVICE group(parameters params, const kf_gpu_select &select, const kf_gpu_space &rows, uint32_t row,
                    int32_t along, uint32_t part)
        : valid(part), point_(params, rows, row), operands_(operands_of(select)), along_(along)
    {
    }

    KF_DEVICE const kf_gpu_operand &operand(int slot) const
    {
        return operands_[slot];
    }

    /* An operand's value at the group's first element. */
    KF_DEVICE uint64_t value(const kf_gpu_operand &operand) const
    {
        return point_.of(operand, along_);
    }

    KF_DEVICE uint64_t value(int slot) const
    {
        return value(operands_[slot]);
    }

    /* From one of the group's elements to the next. */
    KF_DEVICE int64_t step(int slot) const
    {
        return operands_[slot].step * (1 << pitch_shift);
    }

    uint32_t valid = 0; /* the elements that exist */
    const uint32_t pitch_shift = 0;

  protected:
    KF_DEVICE group(parameters params, const kf_gpu_select &select, uint32_t number, uint32_t pitch)
        : pitch_shift(pitch), point_(params, select.rows.groups, number), operands_(operands_of(select))
    {
    }

  private:
    point point_;
    const kf_gpu_operand *operands_;
    int32_t along_ = 0; /* less the lead */
};

} // namespace kerf

#endif
