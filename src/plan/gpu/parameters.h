/* What the GPU planner tells the kernels. Every kernel takes one block of bytes, which starts with the
   kernel's own struct. Lists follow it, so that a simple call needs only a small block. The structs of tiles,
   outer comparisons and the count engine have headers of their own. */
#ifndef KERF_PLAN_GPU_PARAMETERS_H
#define KERF_PLAN_GPU_PARAMETERS_H

#include "plan/placement.h"
#include "plan/select.h"

enum {
    KF_WARP = 32,
    KF_BLOCK_THREADS = 256,
    KF_BLOCK_WARPS = KF_BLOCK_THREADS / KF_WARP,
    KF_VECTOR_BYTES = 16,
    KF_SECTOR_BYTES = 32,    /* the least that the memory reads or writes */
    KF_GROUP = 32,           /* elements of a row that one lane locates and tests together, one bit each */
    KF_NEAR_REACH = 1 << 28, /* indices below this leave room in 32 bits for sums with positions */
    KF_LONGEST_COLUMN = 64,  /* in elements; a select's is no longer than a group */
    KF_PLANE_PLACEMENTS = 2, /* the most in a window that splits channels */
    KF_STRIP = 4,            /* vectors that a lane takes in the strip kernel */
    KF_NEAR_AXES = 4,        /* whose quotients stay in registers */
    KF_SWAPS_EACH = 4,       /* pairs that one thread exchanges */
    KF_CUT_WALK = 32         /* the longest over sectors that a condition cuts */
};

/* The sizes of parameter blocks. A launch copies the whole block, used or not. */
enum {
    KF_SMALL_BLOCK = 896,
    KF_MEDIUM_BLOCK = 2048,
    KF_LARGE_BLOCK = 5120, /* holds any select */
    KF_LIST_BLOCK = 16384
};

/* A byte offset in the block. */
typedef uint32_t kf_link;

/* n / d is the high half of n * multiplier, shifted right, for n below 2^31. */
typedef struct kf_near_divider {
    uint32_t multiplier, shift;
} kf_near_divider;

/* Likewise for n below 2^63. A multiplier of 0 divides by 1. */
typedef struct kf_far_divider {
    uint64_t multiplier, shift;
} kf_far_divider;

/* Numbers the points of a box, axis 0 fastest. Quotient k of a point's number is that number divided by the
   volume of the axes below k. A space of 2^31 points or more has only far axes. */
typedef struct kf_gpu_space {
    uint64_t count;
    kf_near_divider near[KF_NEAR_AXES - 1]; /* for axes 1 and up */
    kf_link far;
    uint16_t far_count;
    bool wide; /* there are far axes, or some operand strays 2^31 or more from its origin */
} kf_gpu_space;

/* An affine function over a space, as origin + sum(quotient[k] * weight[k]), which needs no remainders. For a
   tensor its value is an address, in bits if the width is 0. */
typedef struct kf_gpu_operand {
    uint64_t origin;
    uint64_t weights[KF_NEAR_AXES];
    int64_t step;        /* between the elements of a row */
    uint64_t first, end; /* the addresses of a tensor's span */
    kf_link far_weights;
    /* Kernels test these often, and a narrower field takes them an instruction more. */
    int32_t width;
    int32_t unit; /* the width, or the alignment if that is less; 1 for bits, and 0 if no tensor */
    /* Each group is whole aligned vectors of the span. Outside of rows, this says only that each point's
       address is aligned. */
    bool aligned;
} kf_gpu_operand;

/* How the output is stored. */
typedef enum kf_route {
    KF_ROUTE_VECTORS,  /* a lane stores 16 aligned bytes */
    KF_ROUTE_ELEMENTS, /* a lane stores one element, at any step and alignment */
    KF_ROUTE_WORDS,    /* a lane stores 32 adjacent bits */
    KF_ROUTE_BITS,     /* a lane stores bits that are not adjacent */
    KF_ROUTE_COLUMNS   /* a lane stores its own group, which runs across the output's rows */
} kf_route;

/* A kernel's operands are an array that directly follows its struct. These have fixed slots in it. */
enum {
    KF_SLOT_OUT,
    KF_SLOT_COLUMN, /* the index along the row */
    KF_SLOT_TRUE,
    KF_SLOT_FALSE,
    KF_SLOT_LEFT, /* the first term's a and b, in the kernels that have only one term */
    KF_SLOT_RIGHT,
    KF_SLOT_SIDES = KF_SLOT_TRUE,      /* a box has a run of slots for each side from here */
    KF_SLOT_PLACEMENTS = KF_SLOT_FALSE /* and a window for each placement */
};

enum { KF_SIDE_INDEX, KF_SIDE_LIMIT, KF_SIDE_SLOTS };

/* The index along the placed axis, and the values that come from tensors. */
enum { KF_PLACED_INDEX, KF_PLACED_START, KF_PLACED_LENGTH, KF_PLACED_REVERSE, KF_PLACED_SLOTS };

enum { KF_MAX_SLOTS = KF_SLOT_PLACEMENTS + KERF_MAX_RANK * KF_PLACED_SLOTS };

/* An order for the threads of a space whose slowest axes are those along which a transposed operand runs. A
   run of threads takes neighbouring points of the other axes. The next run takes the same ones at the next
   crossing, which is a point of the slowest axes. */
typedef struct kf_gpu_crossing {
    uint32_t points, crossings; /* both 0 for the space's own order */
    kf_near_divider divider;    /* by crossings */
    uint32_t run_shift;
} kf_gpu_crossing;

/* Rows, cut into groups. The cuts fall where the output is aligned, so a row's first group starts some
   elements before the row does: its lead. With columns, the rows run along the columns' axis. */
typedef struct kf_gpu_rows {
    kf_gpu_space groups;
    int64_t length;
    int64_t out_step;
    kf_element if_true, if_false; /* for a branch that is no tensor */
    /* What was worked out for a group serves walk groups, this far apart. */
    int64_t walk_out, walk_true, walk_false;
    int32_t walk;
    int32_t group; /* its length in elements */
    int32_t width;
    bool gaps;                     /* between rows, or between their elements */
    uint8_t route;                 /* kf_route */
    bool aligned;                  /* each branch is so, or is a constant */
    bool congruent;                /* or they would be, but for groups that stick out of their spans */
    uint8_t unit;                  /* the least of the output's and the branches' */
    uint8_t lead_mask, lead_shift; /* give the lead from the output's address */
    uint8_t vector_shift;          /* a group reaches into at most 2^vector_shift vectors */
    uint8_t strip_width;           /* of the compared elements if the groups are the strip kernel's, else 0 */
    uint8_t spread;                /* one lane in 2^spread takes a group, to share a small job among warps */
    uint8_t pitch_shift;           /* a column takes one element in 2^pitch_shift along its axis */
    kf_gpu_crossing crossing;      /* for columns */
} kf_gpu_rows;

/* Blocks at the start of the grid that do only the sectors that a condition cuts. They take one walk in every
   few, and go as far as all of those. */
typedef struct kf_gpu_cuts {
    uint32_t blocks, walk;
    kf_near_divider by_inner; /* the groups from one walk to the next */
    uint32_t skipped;         /* the groups after so many that they leave out */
} kf_gpu_cuts;

/* For groups that run across the rows of the condition, whose operands are then over those rows. */
typedef struct kf_gpu_joined {
    kf_gpu_operand number; /* over the groups: of the element, with axis 0 fastest */
    kf_gpu_space rows;
    kf_near_divider by_length;
    int32_t length;
} kf_gpu_joined;

typedef struct kf_gpu_select {
    kf_gpu_rows rows;
    kf_gpu_cuts cuts;
    uint32_t
        sector_starts; /* the mask of such elements in a fill in place; 0 if groups do not start at one */
    kf_link joined;    /* or 0 */
    kf_link terms;     /* kf_term, with slots for operands, and no relation but EQ, LT and LE */
    uint8_t term_count;
    bool swapped; /* the branches have changed places */
    bool keeps;   /* the false branch is the output */
} kf_gpu_select;

enum { KF_BOX_SIDES = 4, KF_BOX_WALK = 4 };

/* A fill in place, whose groups are sectors and whose space is not wide. An element is within a side if the
   index has reached the limit, which is 0 unless it is a tensor. */
typedef struct kf_gpu_box {
    kf_gpu_rows rows;
    uint32_t flips[KF_BOX_SIDES]; /* all ones if it is within until then instead */
    int32_t side_count;
    bool outside; /* fills what is not within all sides */
} kf_gpu_box;

typedef struct kf_gpu_placement {
    kf_placement rule;
    bool simple; /* within the tensor, its arithmetic needs no scale and only 32 bits, and nothing is
                    overwritten */
} kf_gpu_placement;

/* One of a list of windows. Its source is in KF_SLOT_TRUE, and its fill is the false branch. */
typedef struct kf_gpu_window {
    kf_gpu_rows rows;
    uint32_t blocks;
    kf_link next;
    kf_link placements; /* the one along the row, if any, comes first */
    /* In the first window: the grid is 2^round_shift rounds, in each of which every window has its share of
       blocks, rounded up. */
    uint8_t round_shift;
    uint8_t placement_count;
    bool row_is_placed, writes;
    bool vector_each; /* each thread has one aligned vector, which one axis places */
} kf_gpu_window;

/* Swaps units of up to 16 bytes. */
typedef struct kf_gpu_exchange {
    kf_gpu_space units;
    kf_gpu_operand left, right;
    uint8_t unit;
    uint8_t mirrored_width; /* if not 0, a unit's elements have this width and change their order too */
} kf_gpu_exchange;

enum { KF_SWAPPED_VECTORS = 2 }; /* of each side, for one lane */

/* Swaps rows at any alignment. A team of lanes takes a stretch of each side. */
typedef struct kf_gpu_row_exchange {
    kf_gpu_space stretches;
    kf_gpu_operand left, right, column;
    int64_t length;
    int32_t stretch;
    uint8_t team_shift;
} kf_gpu_row_exchange;

#endif
