/* Compares rows of elements, to rows of bits. */
#ifndef KERF_CPU_COMPARISON_H
#define KERF_CPU_COMPARISON_H

#include "cpu/kernels.h"
#include "plan/select.h"

/* What the elements of two operands are tested for. The fields are a term's. */
typedef struct kf_comparison {
    uint8_t dtype, relation;
    bool magnitude;
} kf_comparison;

static inline kf_comparison kf_comparison_of(const kf_term *term)
{
    return (kf_comparison){term->dtype, term->relation, term->magnitude};
}

/* All three write the words of bits and set its flip. None applies a term's negation. */
void kf_compare_reals(kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, kf_comparison comparison,
                      const kf_kernels *kernels);
void kf_compare_with_element(kf_bit_rows *bits, const kf_rows *a, const char *element,
                             kf_comparison comparison, const kf_kernels *kernels);

/* spare has room for twice the words of bits. */
void kf_compare_complex(kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, const kf_term *term,
                        const kf_kernels *kernels, uint64_t *spare);

#endif
