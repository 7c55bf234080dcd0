/* Scalars, converted exactly and whatever the caller's floating-point mode. */
#ifndef KERF_CORE_SCALAR_H
#define KERF_CORE_SCALAR_H

#include <kerf/condition.h>

/* Whether as.integer is its value. */
static inline bool kf_is_integer(kerf_value value)
{
    return value.kind == KERF_VALUE_INT || (value.kind == KERF_VALUE_UINT && value.as.integer >= 0);
}

/* One element's bits, repeated to fill 16 bytes. A true KERF_BIT is stored as a bool. */
typedef struct kf_element {
    uint64_t words[2];
} kf_element;

/* For a width of 1 to 8 bytes. */
kf_element kf_repeated(uint64_t bits, int width);

/* Rounds a scalar for storing. Returns false if the dtype cannot hold it. */
bool kf_scalar_store(kf_element *element, kerf_value scalar, kerf_dtype dtype);

/* "x relation scalar" for x of some dtype, as a fixed answer or one comparison within that dtype. */
typedef struct kf_scalar_test {
    bool is_fixed, answer;
    kerf_relation relation;
    kf_element element;
} kf_scalar_test;

kf_scalar_test kf_scalar_compare(kerf_relation relation, kerf_value scalar, kerf_dtype dtype);

/* The value that a real scalar has in a comparison with a real dtype, to the nearest f64. */
double kf_scalar_as_compared(kerf_value scalar, kerf_dtype dtype);

#endif
