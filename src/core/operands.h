/* Finds the tensors that a condition or a window points to. */
#ifndef KERF_CORE_OPERANDS_H
#define KERF_CORE_OPERANDS_H

#include "core/request.h"

enum { KF_MAX_INPUTS = 2 + 2 * KERF_MAX_TERMS };

/* The places that hold the pointers, so that staging can redirect them. */
typedef struct kf_operands {
    int count;
    const kerf_tensor **slots[KF_MAX_INPUTS];
} kf_operands;

static inline void kf_find_in_value(kf_operands *found, kerf_value *value)
{
    if (value->kind == KERF_VALUE_TENSOR)
        found->slots[found->count++] = &value->as.tensor;
}

void kf_find_in_condition(kf_operands *found, kerf_condition *condition);
void kf_find_in_windows(kf_operands *found, kerf_window *windows, int count);

/* The source, then the positions. Returns their number. */
int kf_window_inputs(const kerf_tensor *inputs[KF_MAX_INPUTS], const kf_window_request *request);

#endif
