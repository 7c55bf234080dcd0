/* Cuts a layout into rows of groups, for the select and window kernels. */
#ifndef KERF_PLAN_GPU_ROWS_H
#define KERF_PLAN_GPU_ROWS_H

#include "plan/gpu/launch.h"

/* The operands that a kernel gets. A branch that is a constant is NULL. */
typedef struct kf_slots {
    int count;
    int branch_count; /* from KF_SLOT_TRUE */
    const kf_operand *operands[KF_MAX_SLOTS];
} kf_slots;

typedef struct kf_row_choice {
    int axis;         /* along which rows run; KF_NO_AXIS for rows of one element */
    int cross;        /* visited first, so that an input that runs along it stays in cache; or KF_NO_AXIS */
    int64_t out_step; /* positive */
    /* The OR of the low bytes of what a window adds to a slot's addresses. */
    uint8_t wander[KF_SLOT_TRUE + 1];
    kf_axes walkable;   /* along these nothing changes but the addresses of the data */
    bool skips;         /* many groups may have nothing to move */
    int strip_width;    /* if not 0, strips of such elements are wanted where the route allows */
    int lane_bytes;     /* if not 0, a group is so long and so aligned, and its own lane moves it */
    int group_bytes;    /* up to which groups may outgrow a mask */
    int64_t busy_warps; /* enough to keep the device busy */
    int64_t walking_warps, longest_walk;
} kf_row_choice;

/* Axis 0 unless that is short or ruled out. strides are the output's. */
int kf_choose_row_axis(const kf_layout *layout, const int64_t *strides, kf_axes allowed);

/* Lists the axes along which an operand moves, by rising distance. Returns how many. */
int kf_axes_by_stride(int *axes, const kf_operand *operand, int rank);

/* An axis along which a tensor's elements share sectors, and are closer than along the row; or KF_NO_AXIS. */
int kf_cross_axis(const kf_layout *layout, const kf_operand *operand, int64_t step);

/* Appends the operands, which must directly follow the kernel's struct, and fills in rows but for its
   constants. Gives the traversal of the groups, and returns the number of warps. */
int64_t kf_encode_rows(kf_launch *launch, kf_gpu_rows *rows, kf_traversal *groups, const kf_layout *layout,
                       const kf_slots *slots, const kf_row_choice *choice);

/* For rows that have been encoded. It has every bit that any of their leads has. */
int64_t kf_longest_lead(const kf_gpu_rows *rows, const kf_layout *layout, const kf_row_choice *choice);

/* Whether a job repays planning that takes longer. */
bool kf_is_large(const kf_layout *layout, const kf_gpu *gpu);

#endif
