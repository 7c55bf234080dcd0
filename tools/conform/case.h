/* A random case: one call, described apart from any back end. Its tensors lie in regions of one image of
   memory, which is filled before the call and compared whole after it. */
#ifndef KERF_CONFORM_CASE_H
#define KERF_CONFORM_CASE_H

#include <stdio.h>

#include <kerf/kerf.h>

#include "conform/random.h"

enum {
    MAX_TRANSFERS = 48, /* more than one launch's parameters hold */
    MAX_WINDOWS = 2 * MAX_TRANSFERS,
    MAX_OPERANDS = 3 * MAX_TRANSFERS,
};

typedef enum content { CONTENT_ANY, CONTENT_COMPARED, CONTENT_MASK, CONTENT_POSITIONS } content;

typedef struct case_operand {
    kerf_tensor layout; /* only its dtype, rank, shape and strides */
    int region;
    int64_t origin; /* bits from the start of the image to element [0, 0, ...] */
    bool is_written;
    content content;
    int64_t low, high; /* where most positions lie */
} case_operand;

/* Bytes of the image. Only tensors in one region can overlap. */
typedef struct case_region {
    int64_t offset, bytes;
} case_region;

/* Each operation uses a few of these. The tensors point into the case's own. */
typedef struct case_arguments {
    kerf_tensor *out, *total;
    const kerf_tensor *x, *y;
    kerf_value value, other;
    kerf_condition condition;
    kerf_boundary boundary;
    int64_t number; /* a diagonal, a size or a capacity */
    int axis_count, range_count, padding_count, window_count, transfer_count, part_count;
    int axes[KERF_MAX_RANK];
    int64_t shifts[KERF_MAX_RANK];
    kerf_range ranges[KERF_MAX_RANK];
    kerf_padding paddings[KERF_MAX_RANK];
    kerf_window windows[MAX_WINDOWS];
    kerf_transfer transfers[MAX_TRANSFERS];
    const kerf_tensor *parts[MAX_TRANSFERS];
} case_arguments;

/* Where kerf provides the result, it is then copied to the arguments' out. */
typedef enum destination {
    DESTINATION_EXISTING,
    DESTINATION_NEW,
    DESTINATION_REUSE,       /* of a buffer that holds the donor's elements */
    DESTINATION_REUSE_SHARED /* likewise, with a second owner who must see no change */
} destination;

typedef enum expectation { EXPECT_SUCCESS, EXPECT_REFUSAL, EXPECT_EITHER } expectation;

struct draft;

typedef struct case_operation {
    const char *name;
    int weight; /* its share of the cases */
    void (*draw)(struct draft *draft);
    kerf_status (*call)(kerf_context *ctx, kerf_tensor *out, const case_arguments *a);
} case_operation;

typedef struct case_options {
    uint64_t seed;
    const case_operation *operation; /* NULL for all */
    int64_t elements;                /* about how many each case has; 0 for a mix that is mostly small */
    bool exact;                      /* no guard bytes: each region gets an allocation that ends with it */
    bool wide;                       /* some tensors are spread over 4 GiB */
} case_options;

typedef struct random_case {
    uint64_t number;
    const case_operation *operation;
    destination destination;
    int donor; /* the operand that is reused */
    expectation expectation;
    random_source source; /* what is left of the case's sequence, for its contents and its run */
    uint64_t palette;     /* seeds the values that tensors and scalars share */
    case_arguments arguments;
    int operand_count, region_count;
    int64_t image_bytes;
    case_operand operands[MAX_OPERANDS];
    case_region regions[MAX_OPERANDS];
    kerf_tensor tensors[MAX_OPERANDS]; /* the operands, bound to memory for each run */
} random_case;

/* The operations in turn, then NULL. */
const case_operation *case_operation_at(int index);

/* The options and the number decide the whole case. It points into itself, so it cannot be moved. */
void case_generate(random_case *c, const case_options *options, uint64_t number);

/* Writes the image's image_bytes. */
void case_fill(const random_case *c, unsigned char *image);

void case_describe(FILE *stream, const random_case *c);

/* If two images differ, names the first such element or guard byte, and shows what each holds there. */
bool case_images_match(FILE *stream, const random_case *c, const unsigned char *expected,
                       const unsigned char *actual);

/* The bits [low, high) of the image that an operand spans; empty if it has no elements. */
typedef struct bit_span {
    int64_t low, high;
} bit_span;

bit_span operand_span(const case_operand *operand);

#endif
