/* The count engine's plans. The select engine first writes the condition to scratch memory as bits, in the
   order that suits, so these kernels meet only one layout.

   The bits are 16-byte aligned and padded to a multiple of KF_BITS_PADDING bytes with any values. Results are
   dense and aligned. */
#ifndef KERF_PLAN_COUNT_H
#define KERF_PLAN_COUNT_H

#include "core/request.h"
#include "plan/layout.h"

enum { KF_BITS_PADDING = 128 };

/* Result i reduces bits [i * length, (i + 1) * length). Both counts are positive. */
typedef struct kf_tally_plan {
    const void *bits;
    int64_t results, length;
    kf_reduction reduction;
    void *out; /* i64 for a count, else bool */
} kf_tally_plan;

/* Bit i stands for element i of the layout, counted with axis 0 fastest. The layout has elements.

   If it has an operand, that is the source, and out gets its elements. If not, out gets a row of rank i64
   indices for each set bit, the outermost axis first; rank may then be 0. */
typedef struct kf_compact_plan {
    const void *bits;
    int64_t capacity;
    void *out;
    int64_t *total;
    void *scratch; /* as much as the executor asked for */
    kf_layout layout;
} kf_compact_plan;

#endif
