/* A value is a scalar or a tensor.

   A scalar that is stored is rounded once, to nearest even, and is an error if the dtype cannot hold it. A
   NaN keeps its sign and the top of its payload.
   Compared with integers, a scalar keeps its true value. Compared with floats, it is rounded once to their
   dtype, unless that would overflow or turn a non-zero into zero. */
#ifndef KERF_VALUE_H
#define KERF_VALUE_H

#include <kerf/tensor.h>

typedef enum kerf_value_kind {
    KERF_VALUE_NONE = 0,
    KERF_VALUE_FLOAT = 1,
    KERF_VALUE_INT = 2,
    KERF_VALUE_UINT = 3,
    KERF_VALUE_COMPLEX = 4,
    KERF_VALUE_LOWEST = 5,
    KERF_VALUE_HIGHEST = 6,
    KERF_VALUE_TENSOR = 7
} kerf_value_kind;

/* Build one with the functions below. A zeroed value is kerf_none(). */
typedef struct kerf_value {
    kerf_value_kind kind;
    union {
        double real;
        int64_t integer;
        uint64_t natural;
        double parts[2]; /* real, imaginary */
        const kerf_tensor *tensor;
    } as;
} kerf_value;
KERF_ASSERT_SIZE(kerf_value, 24);

KERF_API kerf_value kerf_float(double value);
KERF_API kerf_value kerf_int(int64_t value);
KERF_API kerf_value kerf_uint(uint64_t value);
KERF_API kerf_value kerf_complex(double re, double im);

/* The finite ends of whichever dtype the value meets. An error for complex dtypes. */
KERF_API kerf_value kerf_lowest(void);
KERF_API kerf_value kerf_highest(void);

/* Borrows the struct until the operation returns. */
KERF_API kerf_value kerf_of(const kerf_tensor *t);

/* Leaves an optional value out. */
KERF_API kerf_value kerf_none(void);

#endif
