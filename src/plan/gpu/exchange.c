#include "plan/gpu/schedule.h"

/* The widest unit, of whole elements or of a part of one, that is aligned on both sides. */
static int64_t widest_unit(const kf_layout *layout, const kf_operand *left, const kf_operand *right)
{
    const int64_t width = left->width;
    const bool dense = left->strides[0] == width && kf_abs(right->strides[0]) == width;
    /* A mirrored unit ends where its first element does. */
    uint64_t bits =
        kf_address_of(left) | (kf_address_of(right) + (right->strides[0] < 0 ? (uint64_t)width : 0));
    bits |= dense ? (uint64_t)(layout->extents[0] * width) | KF_VECTOR_BYTES : (uint64_t)width;
    for (int axis = dense; axis < layout->rank; axis++)
        bits |= (uint64_t)(left->strides[axis] | right->strides[axis]);
    return (int64_t)(bits & -bits);
}

void kf_gpu_schedule_exchange(kf_launch *launch, const kf_layout *layout)
{
    kf_operand right = layout->operands[1];
    const int64_t width = right.width;
    const int64_t unit = widest_unit(layout, &layout->operands[0], &right);
    const int64_t joined = kf_max(unit / width, 1);
    const bool mirrored = joined > 1 && right.strides[0] < 0;
    if (mirrored)
        right.origin -= unit - width;

    kf_traversal units;
    kf_traversal_begin(&units, KF_NO_AXIS);
    kf_traversal_add(&units, 0, layout->extents[0] / joined, joined);
    for (int axis = 1; axis < layout->rank; axis++)
        kf_traversal_add(&units, axis, layout->extents[axis], 1);

    kf_launch_begin(launch);
    kf_gpu_exchange *exchange = kf_launch_append(launch, NULL, sizeof *exchange);
    kf_encode_space(launch, &exchange->units, &units);
    kf_encode_operand(launch, &exchange->left, &units, &layout->operands[0]);
    kf_encode_operand(launch, &exchange->right, &units, &right);
    exchange->unit = (uint8_t)unit;
    exchange->mirrored_width = (uint8_t)(mirrored ? width : 0);
    launch->kernel = KF_KERNEL_EXCHANGE;
    launch->name = "exchange";
    launch->vector_bytes = (int)unit;
    launch->blocks = kf_divide_up((int64_t)exchange->units.count, (int64_t)KF_BLOCK_THREADS * KF_SWAPS_EACH);
}
