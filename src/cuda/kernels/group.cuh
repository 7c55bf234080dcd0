/* A lane's group: up to 32 neighbours in a row. */
#ifndef KERF_CUDA_KERNELS_GROUP_CUH
#define KERF_CUDA_KERNELS_GROUP_CUH

#include "cuda/kernels/kernel.cuh"

namespace kerf
{

/* The mask of the first n elements, for any n. */
KF_DEVICE uint32_t first_elements(int64_t n)
{
    return n <= 0 ? 0 : n >= KF_GROUP ? ALL : (1U << n) - 1;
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
        const uint64_t uncut = value_before_lead(KF_SLOT_OUT);
        lead_ = lead_at(select.rows, uncut);
        out = uncut - lead_ * select.rows.out_step;
        const auto column = int64_t(point_.of(operands_[KF_SLOT_COLUMN]) - lead_);
        valid = has_group(select.rows, thread) ? first_elements(select.rows.length - column) : 0;
        if (column < 0)
            valid &= ALL << lead_;
    }

    KF_DEVICE const kf_gpu_operand &operand(int slot) const
    {
        return operands_[slot];
    }

    /* An operand's value at the group's first element. */
    KF_DEVICE uint64_t value(int slot) const
    {
        return value_before_lead(slot) - lead_ * operands_[slot].step;
    }

    uint64_t out;
    uint32_t valid; /* the elements that exist */

  private:
    KF_DEVICE uint64_t value_before_lead(int slot) const
    {
        return point_.of(operands_[slot]) + (origins_ ? origins_[slot] : 0);
    }

    point point_;
    const kf_gpu_operand *operands_;
    const uint64_t *origins_;
    uint32_t lead_;
};

} // namespace kerf

#endif
