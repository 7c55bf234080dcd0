#include "plan/gpu/joined.h"

#include "plan/gpu/tuning.h"

static bool data_continues(const kf_select_plan *plan, int axis)
{
    const kf_layout *layout = &plan->layout;
    const int data[] = {KF_OUT, plan->if_true.operand, plan->if_false.operand};
    bool continues = true;
    for (size_t i = 0; i < sizeof data / sizeof *data; i++) {
        const int64_t *strides = layout->operands[data[i] == KF_NO_OPERAND ? KF_OUT : data[i]].strides;
        continues &= strides[axis] == strides[axis - 1] * layout->extents[axis - 1];
    }
    return continues;
}

/* Past some length, an axis is better left for a walk. */
int kf_joinable_axes(const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    if (out->width == 0 || out->strides[0] != out->width || kf_layout_count(layout) > INT32_MAX - KF_GROUP)
        return 1;
    const kf_axes walkable = plan->if_false.operand == KF_OUT ? kf_walkable_axes(plan) : 0;
    int next = 1;
    while (next < layout->rank && data_continues(plan, next) &&
           !(kf_has_axis(walkable, next) && out->strides[next] >= KF_WALKED_ROW_BYTES))
        next++;
    return next;
}

/* The operands of the condition keep the strides of the first axis, which mean nothing. */
void kf_join_rows(kf_select_plan *joined, const kf_select_plan *plan, int axes)
{
    *joined = *plan;
    kf_layout *layout = &joined->layout;
    for (int k = 1; k < axes; k++) {
        layout->extents[0] *= layout->extents[1];
        kf_layout_remove_axis(layout, 1);
    }
}

void kf_encode_joined(kf_launch *launch, kf_gpu_select *select, const kf_select_plan *plan,
                      const kf_select_plan *joined, const kf_slots *slots, const kf_traversal *groups)
{
    const kf_layout *layout = &plan->layout;
    kf_gpu_joined *encoded = kf_launch_append(launch, &select->joined, sizeof *encoded);
    kf_operand number = {.strides[0] = 1};
    for (int axis = 1; axis < joined->layout.rank; axis++)
        number.strides[axis] = number.strides[axis - 1] * joined->layout.extents[axis - 1];
    kf_encode_operand(launch, &encoded->number, groups, &number);
    encoded->length = (int32_t)layout->extents[0];
    encoded->by_length = kf_near_divider_of((uint64_t)layout->extents[0]);

    kf_traversal rows;
    kf_traversal_begin(&rows, 0);
    for (int axis = 1; axis < layout->rank; axis++)
        kf_traversal_add(&rows, axis, layout->extents[axis], 1);
    kf_encode_space(launch, &encoded->rows, &rows);
    kf_gpu_operand *operands = (kf_gpu_operand *)(select + 1);
    for (int slot = KF_SLOT_LEFT; slot < slots->count; slot++) {
        const kf_operand *own = &layout->operands[slots->operands[slot] - joined->layout.operands];
        kf_encode_operand(launch, &operands[slot], &rows, own);
        operands[slot].aligned = false;
        /* A part starts anywhere along its row, further on than the encoding allows for. */
        encoded->rows.wide |= own->size > INT32_MAX / 16;
    }
}
