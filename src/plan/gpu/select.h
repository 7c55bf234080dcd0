/* What the ways of scheduling a select share. */
#ifndef KERF_PLAN_GPU_SELECT_H
#define KERF_PLAN_GPU_SELECT_H

#include "plan/gpu/rows.h"

/* Which kernels can take a plan. */
typedef enum kf_select_form {
    KF_FORM_COPY,
    KF_FORM_MASK_FILL, /* a fill's true branch is a constant */
    KF_FORM_BAND_FILL, /* any number of bands; the others have one term */
    KF_FORM_MASK_WHERE,
    KF_FORM_COMPARE,
    KF_FORM_ANY
} kf_select_form;

/* A plan as the kernels take it. */
typedef struct kf_select_parts {
    kf_select_form form;
    bool swapped;
    kf_branch if_true, if_false;
    kf_slots slots;
    kf_term terms[KF_MAX_PLAN_TERMS];
} kf_select_parts;

/* Kernels have no GT or GE. Swaps the sides of such a term, and returns whether it did. */
bool kf_turn_relation(kf_term *term);

/* The layout is the plan's own, or a tile of it with the same operands. */
void kf_gather_select(kf_select_parts *parts, const kf_select_plan *plan, const kf_layout *layout, int row);

/* Starts the block. Returns its struct, and sets the launch's blocks as if there were no tiles. */
kf_gpu_select *kf_encode_select(kf_launch *launch, const kf_select_plan *plan, const kf_layout *layout,
                                const kf_select_parts *parts, const kf_row_choice *choice);

/* Each returns false, with the launch spoilt, if the plan is not of its kind. */
bool kf_gpu_schedule_outer(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);
bool kf_gpu_schedule_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu);

#endif
