/* Cuts a layout into columns, for where its rows are short or an operand is transposed. Neighbouring lanes
   take neighbouring elements of the output, across rows if need be, and each lane's group runs along a slower
   axis. */
#ifndef KERF_PLAN_GPU_COLUMNS_H
#define KERF_PLAN_GPU_COLUMNS_H

#include "plan/gpu/rows.h"

typedef struct kf_column_choice {
    int axis;
    int pitch_shift; /* 2^pitch_shift lanes share the axis, so that is how far apart a group's elements are */
    int64_t group;
    kf_axes crossed; /* along which a transposed operand runs */
    int run_shift;   /* as in kf_gpu_crossing */
} kf_column_choice;

/* How many columns follow each other along the axis. */
static inline int64_t kf_columns_along(const kf_layout *layout, const kf_column_choice *choice)
{
    return kf_divide_up(layout->extents[choice->axis], choice->group << choice->pitch_shift);
}

/* What an engine allows, and what rows would cost it. */
typedef struct kf_column_terms {
    kf_axes allowed;
    int longest;       /* of the groups */
    bool tests;        /* there is a condition */
    bool rows_are_cut; /* so that they count as ragged whatever their length */
    int row_bytes;     /* as many bytes as take the time that a ragged row's ends do */
} kf_column_terms;

/* Makes the cheapest choice. Returns false if there is none that should beat rows. */
bool kf_choose_columns(kf_column_choice *choice, const kf_layout *layout, const kf_column_terms *terms);

/* As kf_encode_rows, but gives no traversal. */
int64_t kf_encode_columns(kf_launch *launch, kf_gpu_rows *rows, const kf_layout *layout,
                          const kf_slots *slots, const kf_column_choice *choice);

#endif
