/* A lane's group: up to 32 neighbours in a row. */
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

class group
{
  public:
    /* origins, unless NULL, has a value to add for each slot. */
    KF_DEVICE group(parameters params, const kf_gpu_select &select, uint64_t thread, const uint64_t *origins)
        : point_(params, select.rows.groups, group_number(select.rows, thread)),
          operands_(operands_of(select)), origins_(origins)
    {
        along_ = -int32_t(lead_at(select.rows, value(KF_SLOT_OUT)));
        const auto column = int64_t(point_.of(operands_[KF_SLOT_COLUMN]));
        const int32_t last =
            has_group(select.rows, thread) ? narrowed(select.rows.length - column) - along_ : 0;
        valid = elements_between(column == 0 ? -along_ : 0, last);
    }

    KF_DEVICE const kf_gpu_operand &operand(int slot) const
    {
        return operands_[slot];
    }

    /* An operand's value at the group's first element. */
    KF_DEVICE uint64_t value(int slot) const
    {
        return point_.of(operands_[slot], along_) + (origins_ ? origins_[slot] : 0);
    }

    uint32_t valid; /* the elements that exist */

  private:
    point point_;
    const kf_gpu_operand *operands_;
    const uint64_t *origins_;
    int32_t along_ = 0; /* less the lead */
};

} // namespace kerf

#endif
