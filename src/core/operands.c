#include "core/operands.h"

_Static_assert(KF_MAX_INPUTS > KERF_MAX_POSITION_TENSORS, "a window's inputs must fit");

static void find_in_pointer(kf_operands *found, const kerf_tensor **slot)
{
    if (*slot)
        found->slots[found->count++] = slot;
}

void kf_find_in_condition(kf_operands *found, kerf_condition *condition)
{
    for (int i = 0; i < condition->count; i++) {
        kerf_term *term = &condition->terms[i];
        find_in_pointer(found, &term->a);
        if (term->kind == KERF_TERM_COMPARE) {
            kf_find_in_value(found, &term->as.compare.b);
        } else if (term->kind == KERF_TERM_CLOSE) {
            kf_find_in_value(found, &term->as.close.b);
        } else if (term->kind == KERF_TERM_BAND) {
            find_in_pointer(found, &term->as.band.low.tensor);
            find_in_pointer(found, &term->as.band.high.tensor);
        }
    }
}

void kf_find_in_windows(kf_operands *found, kerf_window *windows, int count)
{
    for (int i = 0; i < count; i++) {
        kf_find_in_value(found, &windows[i].start);
        kf_find_in_value(found, &windows[i].length);
        kf_find_in_value(found, &windows[i].reverse);
    }
}

int kf_window_inputs(const kerf_tensor *inputs[KF_MAX_INPUTS], const kf_window_request *request)
{
    kf_operands found;
    found.count = 0;
    kf_find_in_windows(&found, (kerf_window *)request->windows, request->count);
    inputs[0] = request->source;
    for (int i = 0; i < found.count; i++)
        inputs[1 + i] = *found.slots[i];
    return 1 + found.count;
}
