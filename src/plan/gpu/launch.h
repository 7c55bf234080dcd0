/* A kernel launch, as the GPU planner builds it, and the means of filling its parameter block. */
#ifndef KERF_PLAN_GPU_LAUNCH_H
#define KERF_PLAN_GPU_LAUNCH_H

#include "plan/gpu/parameters.h"

/* All that the planner knows of a device. */
typedef struct kf_gpu {
    int multiprocessors;
    int shared_bytes; /* in each */
} kf_gpu;

typedef enum kf_kernel {
    KF_KERNEL_COPY_ROWS,
    KF_KERNEL_MASK_FILL_ROWS,
    KF_KERNEL_BAND_FILL_ROWS,
    KF_KERNEL_FILL_BOX,
    KF_KERNEL_MASK_WHERE_ROWS,
    KF_KERNEL_SELECT_ROWS,
    KF_KERNEL_COMPARE_STRIPS_1,
    KF_KERNEL_COMPARE_STRIPS_2,
    KF_KERNEL_COMPARE_STRIPS_4,
    KF_KERNEL_COMPARE_STRIPS_8,
    KF_KERNEL_COMPARE_STRIPS_16,
    KF_KERNEL_COMPARE_OUTER,
    KF_KERNEL_MASK_COLUMNS,
    KF_KERNEL_SELECT_COLUMNS,
    KF_KERNEL_COPY_TILES,
    KF_KERNEL_MASK_TILES,
    KF_KERNEL_COMPARE_TILES,
    KF_KERNEL_CONCAT_TILES,
    KF_KERNEL_WINDOW_ROWS,
    KF_KERNEL_WINDOW_COLUMNS,
    KF_KERNEL_WINDOW_PLANES,
    KF_KERNEL_WINDOW_LIST,
    KF_KERNEL_WINDOW_LIST_LONG, /* the same with a larger block */
    KF_KERNEL_EXCHANGE,
    KF_KERNEL_EXCHANGE_ROWS,
    KF_KERNEL_MASK_BIT_TILES,
    KF_KERNEL_COMPARE_BIT_TILES,
    KF_KERNEL_TALLY_ROWS,
    KF_KERNEL_TALLY_SHORT_ROWS,
    KF_KERNEL_TALLY_SECTORS,
    KF_KERNEL_TALLY,
    KF_KERNEL_TALLY_SHORT,
    KF_KERNEL_TALLY_COLUMNS,
    KF_KERNEL_COMPACT,
    KF_KERNEL_COUNT
} kf_kernel;

typedef struct kf_launch {
    kf_kernel kernel;
    const char *name; /* of the kernel and its route, for kerf_explain */
    int vector_bytes, index_bits;
    int64_t blocks; /* of KF_BLOCK_THREADS threads */
    uint32_t shared_bytes;
    kf_link used;
    uint64_t block[KF_LIST_BLOCK / sizeof(uint64_t)];
} kf_launch;

/* Empties the block. */
static inline void kf_launch_begin(kf_launch *launch)
{
    launch->blocks = launch->shared_bytes = launch->used = 0;
    launch->index_bits = 32;
}

/* Takes the block's next bytes, which the caller knows to be there. link may be NULL. */
static inline void *kf_launch_append(kf_launch *launch, kf_link *link, size_t bytes)
{
    void *room = (char *)launch->block + launch->used;
    if (link)
        *link = launch->used;
    launch->used += (kf_link)((bytes + sizeof(uint64_t) - 1) & -sizeof(uint64_t));
    return room;
}

enum { KF_NO_AXIS = -1 };

/* Moves extent times along an axis, scale elements at a time. */
typedef struct kf_level {
    int axis;
    int64_t extent, scale;
} kf_level;

/* The order in which a kernel visits a layout. */
typedef struct kf_traversal {
    int depth;
    kf_gpu_space *space; /* set by kf_encode_space */
    int row;             /* the axis that gives operands their step, or KF_NO_AXIS */
    kf_level levels[KERF_MAX_RANK + 1];
} kf_traversal;

static inline void kf_traversal_begin(kf_traversal *traversal, int row)
{
    traversal->depth = 0;
    traversal->row = row;
}

/* Adds a slower level. One axis may get two. */
static inline void kf_traversal_add(kf_traversal *traversal, int axis, int64_t extent, int64_t scale)
{
    const kf_level level = {axis, extent, scale};
    if (extent > 1)
        traversal->levels[traversal->depth++] = level;
}

/* Visits every element, axis 0 fastest. */
void kf_traverse_elements(kf_traversal *traversal, const kf_layout *layout);

/* For d from 2 to 2^31 - 1. */
kf_near_divider kf_near_divider_of(uint64_t d);

kf_far_divider kf_far_divider_of(uint64_t d);

void kf_encode_space(kf_launch *launch, kf_gpu_space *space, kf_traversal *traversal);

/* Encodes an operand over a space that has been encoded. NULL gives the constant 0. */
void kf_encode_operand(kf_launch *launch, kf_gpu_operand *encoded, const kf_traversal *traversal,
                       const kf_operand *operand);

/* The index along an axis, or 0 for KF_NO_AXIS. */
const kf_operand *kf_index_along(int axis);

/* Of a tensor's first element, in bits if its width is 0. */
static inline uint64_t kf_address_of(const kf_operand *operand)
{
    return ((uint64_t)(uintptr_t)operand->base << (operand->width ? 0 : 3)) + (uint64_t)operand->origin;
}

/* For n below 2^32. */
static inline int64_t kf_largest_divisor(int64_t n, int64_t most)
{
    uint32_t divisor = (uint32_t)kf_min(n, most);
    while ((uint32_t)n % divisor != 0)
        divisor--;
    return divisor;
}

/* The least k with 2^k >= n, for n >= 1. */
static inline int kf_log2_up(uint64_t n)
{
    return n > 1 ? 64 - __builtin_clzll(n - 1) : 0;
}

#endif
