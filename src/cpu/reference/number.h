/* Exact numbers. Everything but kf_number_to_double is integer arithmetic. */
#ifndef KERF_CPU_REFERENCE_NUMBER_H
#define KERF_CPU_REFERENCE_NUMBER_H

#include <kerf/condition.h>

#include "cpu/reference/element.h"

typedef enum kf_number_kind { KF_NUMBER_FINITE, KF_NUMBER_INFINITE, KF_NUMBER_NAN } kf_number_kind;

/* If finite, significand * 2^exponent. A NaN keeps its payload in the top bits of the significand. */
typedef struct kf_number {
    uint64_t significand;
    int exponent;
    kf_number_kind kind;
    bool negative;
} kf_number;

/* A real number has an imaginary part of zero. */
typedef struct kf_complex_number {
    kf_number re, im;
} kf_complex_number;

kf_complex_number kf_number_of_element(kf_raw element, kerf_dtype dtype);

/* The value that a scalar has when it is compared with a tensor of this dtype. */
kf_complex_number kf_number_as_compared(kerf_value scalar, kerf_dtype dtype);

/* The element that stores a scalar, which the dtype must be able to hold. */
kf_raw kf_number_as_stored(kerf_value scalar, kerf_dtype dtype);

bool kf_numbers_relate(kf_complex_number a, kerf_relation relation, kf_complex_number b);

/* Needs the default floating-point environment. */
double kf_number_to_double(kf_number number);

#endif
