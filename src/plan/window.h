/* The window engine's plan. */
#ifndef KERF_PLAN_WINDOW_H
#define KERF_PLAN_WINDOW_H

#include "core/request.h"
#include "core/scalar.h"
#include "plan/layout.h"
#include "plan/placement.h"

enum { KF_SOURCE = 1 };

/* Copies operand KF_SOURCE to KF_OUT over the window's index space. One of the two, the output if writes is
   set, is the placed tensor: its strides along the placed axes are 0 in the layout, and kf_place gives the
   offset to add instead. The other operands are positions. All are apart from the output.

   Placed axes keep their direction and may have extent 1. With no placements this is a plain copy. */
typedef struct kf_window_plan {
    bool writes;
    kf_axes varying; /* along these some position changes */
    kf_element fill;
    int placement_count;
    kf_placement placements[KERF_MAX_RANK];
    int64_t inside_strides[KERF_MAX_RANK]; /* the placed tensor's, if every window lay inside it */
    kf_layout layout;
} kf_window_plan;

static inline int kf_placed_side(const kf_window_plan *plan)
{
    return plan->writes ? +KF_OUT : +KF_SOURCE;
}

static inline const kf_operand *kf_placed_operand(const kf_window_plan *plan)
{
    return &plan->layout.operands[kf_placed_side(plan)];
}

/* The copy as it would be if every window lay inside its tensor. */
void kf_inside_layout(kf_layout *inside, const kf_window_plan *plan);

/* Plans a request whose inputs are apart from its output. Returns false if the window has no elements. */
bool kf_plan_window(kf_window_plan *plan, const kf_window_request *request);

#endif
