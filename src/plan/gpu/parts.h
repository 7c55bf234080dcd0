/* A select's plan as the kernels take it: with its operands in slots, and its terms in few forms. */
#ifndef KERF_PLAN_GPU_PARTS_H
#define KERF_PLAN_GPU_PARTS_H

#include "plan/gpu/rows.h"

/* Which kernels can take a plan. */
typedef enum kf_form {
    KF_FORM_COPY,
    KF_FORM_MASK_FILL, /* a fill's true branch is a constant */
    KF_FORM_BAND_FILL, /* any number of bands; the others have one term */
    KF_FORM_MASK_WHERE,
    KF_FORM_COMPARE,
    KF_FORM_ANY
} kf_form;

typedef struct kf_parts {
    kf_form form;
    bool swapped;
    kf_branch if_true, if_false;
    kf_slots slots;
    kf_term terms[KF_MAX_PLAN_TERMS];
} kf_parts;

/* Takes the narrowest form. row is the axis that KF_SLOT_COLUMN counts along. */
void kf_gather_parts(kf_parts *parts, const kf_select_plan *plan, int row);

/* The axes over which the condition is broadcast. */
static inline kf_axes kf_walkable_axes(const kf_select_plan *plan)
{
    return plan->term_count ? kf_all_axes(plan->layout.rank) & ~kf_condition_axes(plan) : 0;
}

/* Kernels have no GT or GE. Swaps the sides of such a term, and returns whether it did. */
bool kf_turn_relation(kf_term *term);

#endif
