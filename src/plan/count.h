/* The count engine's plans. Their kernels mostly meet only one layout, a dense run of truths. That is the
   caller's own mask where it can be, and otherwise bits that the select engine first writes to scratch
   memory. Results are dense and aligned. */
#ifndef KERF_PLAN_COUNT_H
#define KERF_PLAN_COUNT_H

#include "core/request.h"
#include "plan/select.h"

enum {
    KF_TRUTH_ALIGNMENT = 16,
    KF_TRUTH_BYTES = 32, /* the least size of a run. Scratch memory is padded to a multiple of it */
    /* Up to this many columns are counted one at a time, each through a comb that hides the others. */
    KF_COMBED_COLUMNS = 8,
    KF_LONGEST_SKIP = 32, /* bytes that are read though not wanted. A longer gap would save memory traffic */
    /* Elements are tallied where they lie only in rows of at least this many bytes. */
    KF_SHORTEST_BYTE_ROW = 256,
    /* Or down columns: of elements up to this width, in at least so many rows of at least so many bytes. */
    KF_WIDEST_DIRECT_COLUMN = 4,
    KF_FEWEST_DIRECT_ROWS = 8,
    KF_SHORTEST_DIRECT_ROW = 20,
    /* Or in shorter rows, if a run of them has so many bytes. */
    KF_SHORTEST_RUN_OF_ROWS = 1024
};

typedef struct kf_truths {
    const char *data;
    int64_t size; /* the bytes that may be read */
    int width;    /* 0 for bits, or 1 for bytes, which are true unless zero */
    bool negated;
} kf_truths;

/* The truths have the shape [outer][length][columns], none of them 0, and the results [outer][columns]. Bytes
   have one column. */
typedef struct kf_tally_plan {
    kf_truths truths;
    int64_t outer, length, columns;
    kf_reduction reduction;
    void *out; /* i64 for a count, else bool */
} kf_tally_plan;

typedef enum kf_direct_way {
    KF_ALONG_ROWS,       /* axis 0 is reduced */
    KF_ALONG_SHORT_ROWS, /* only axis 0 is. Rows nearly adjoin along axis 1, and the value is steady along
                            that too */
    KF_DOWN_COLUMNS      /* only one other axis is, and the value is steady along it too. Rows are dense */
} kf_direct_way;

/* A tally that needs no truths. Its condition is one comparison, of rows that are nearly dense with a value
   that is steady along them. Both are aligned. The results are operand KF_OUT, whose stride is 0 along the
   reduced axes. */
typedef struct kf_direct_tally_plan {
    kf_term term;
    int row; /* the operand that varies along axis 0 */
    kf_direct_way way;
    int down; /* the first reduced axis */
    kf_reduction reduction;
    kf_layout layout;
} kf_direct_tally_plan;

/* Truth i stands for element i of the layout, counted with axis 0 fastest. The layout has elements.

   If it has an operand, that is the source, and out gets its elements. If not, out gets a row of rank i64
   indices for each true element, the outermost axis first; rank may then be 0. */
typedef struct kf_compact_plan {
    kf_truths truths;
    int64_t capacity;
    void *out;
    int64_t *total;
    void *scratch; /* as much as the executor asked for, or NULL for none */
    kf_layout layout;
} kf_compact_plan;

/* Where a reduction's truths and results should lie, so that the condition's largest tensor is read in the
   order of its memory. Both are dense and have no data. They run backwards along the turned axes. */
typedef struct kf_tally_order {
    kerf_tensor truths, results;
    kf_axes turned; /* bit i is axis i of the request */
} kf_tally_order;

/* Sets all of the plan but its truths and out. The request's shape has elements. If truths may be
   transposed, they take the destination's order where that saves rearranging larger results. */
void kf_plan_tally(kf_tally_plan *plan, kf_tally_order *order, const kf_reduce_request *request,
                   bool may_transpose);

/* For results that are dense in some order. Returns false if the request is not of this kind. */
bool kf_plan_direct_tally(kf_direct_tally_plan *plan, const kf_reduce_request *request,
                          const kerf_tensor *results);

/* Returns false unless the condition is only a mask that, once turned, lies as the dense tensor does. */
bool kf_find_truths(kf_truths *truths, const kerf_condition *condition, const kerf_tensor *dense,
                    kf_axes turned);

/* The bits of a word that belong to its first column. */
static inline uint64_t kf_comb(int64_t columns)
{
    uint64_t comb = 1;
    for (int64_t shift = columns; shift < 64; shift *= 2)
        comb |= comb << shift;
    return comb;
}

#endif
