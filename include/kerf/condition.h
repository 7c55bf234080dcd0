/* A condition is a small description that the kernel evaluates, so that no mask needs storing.

   It borrows its kerf_tensor structs until the operation returns, and its tensors broadcast with the
   operation's other inputs. Building one never fails: the operation reports any fault. */
#ifndef KERF_CONDITION_H
#define KERF_CONDITION_H

#include <kerf/value.h>

#define KERF_MAX_TERMS 4

/* IEEE 754: with a NaN on either side only KERF_NE holds. Complex numbers have only KERF_EQ and KERF_NE. */
typedef enum kerf_relation {
    KERF_EQ = 0,
    KERF_NE = 1,
    KERF_LT = 2,
    KERF_LE = 3,
    KERF_GT = 4,
    KERF_GE = 5
} kerf_relation;

/* One end of a band: the exact sum of a constant and up to two other parts. */
typedef struct kerf_bound {
    int64_t constant;
    const kerf_tensor *tensor; /* i32 or i64, broadcast; or NULL */
    int32_t axis;
    bool adds_index; /* adds the index along axis */
} kerf_bound;
KERF_ASSERT_SIZE(kerf_bound, 24);

/* |a - b| <= absolute + relative * |b|, in f64. Neither tolerance may be negative or NaN. */
typedef struct kerf_tolerance {
    double relative, absolute;
    bool equal_nan; /* two NaNs are close */
} kerf_tolerance;
KERF_ASSERT_SIZE(kerf_tolerance, 24);

/* The next four types are public only so that a condition can live on the stack. */
typedef enum kerf_term_kind {
    KERF_TERM_MASK = 1,
    KERF_TERM_COMPARE = 2,
    KERF_TERM_BAND = 3,
    KERF_TERM_NAN = 4,
    KERF_TERM_INF = 5,
    KERF_TERM_FINITE = 6,
    KERF_TERM_CLOSE = 7,
    KERF_TERM_BAD_PAST = 8 /* a named band was given a past that is no integer */
} kerf_term_kind;

typedef enum kerf_join {
    KERF_JOIN_AND = 0,
    KERF_JOIN_OR = 1,
    KERF_JOIN_XOR = 2,
    KERF_JOIN_MIXED = 3 /* too complex */
} kerf_join;

typedef struct kerf_term {
    kerf_term_kind kind;
    bool negated;
    const kerf_tensor *a; /* NULL for a band */
    union {
        struct {
            kerf_value b;
            kerf_relation relation;
        } compare;
        struct {
            kerf_value b;
            kerf_tolerance tolerance;
        } close;
        struct {
            kerf_bound low, high;
            int32_t axis;
        } band;
        int32_t sign; /* of an infinity */
    } as;
} kerf_term;

typedef struct kerf_condition {
    int32_t count; /* above KERF_MAX_TERMS if too many were joined */
    kerf_join join;
    kerf_term terms[KERF_MAX_TERMS];
} kerf_condition;
KERF_ASSERT_SIZE(kerf_condition, 296);

/* mask is bool, bits or any integer dtype. Any non-zero element is true. */
KERF_API kerf_condition kerf_if_mask(const kerf_tensor *mask);

/* b is a scalar, or a tensor of a's dtype. Bools and bits compare with each other, by truth. */
KERF_API kerf_condition kerf_if(const kerf_tensor *a, kerf_relation relation, kerf_value b);

/* Integers are always finite. A complex number is NaN or infinite if either part is. sign picks positive
   infinities if above 0, negative ones if below, and both if 0, which is the only choice for complex. */
KERF_API kerf_condition kerf_if_nan(const kerf_tensor *a);
KERF_API kerf_condition kerf_if_inf(const kerf_tensor *a, int sign);
KERF_API kerf_condition kerf_if_finite(const kerf_tensor *a);

/* NumPy's isclose, for real dtypes: a == b, or b is finite and within the tolerance. */
KERF_API kerf_condition kerf_if_close(const kerf_tensor *a, kerf_value b, kerf_tolerance tolerance);

/* low <= i < high, where i is the index along an axis of the result. */
KERF_API kerf_condition kerf_if_band(int axis, kerf_bound low, kerf_bound high);

/* Named bands over the last two axes, true where an element is kept. past is an integer, or an i32 or i64
   tensor such as one length per sequence. */
KERF_API kerf_condition kerf_if_tril(int64_t diagonal);  /* column <= row + diagonal */
KERF_API kerf_condition kerf_if_triu(int64_t diagonal);  /* column >= row + diagonal */
KERF_API kerf_condition kerf_if_causal(kerf_value past); /* column <= row + past */
/* row + past - size < column <= row + past */
KERF_API kerf_condition kerf_if_sliding_window(kerf_value past, int64_t size);

/* i < lengths along axis. lengths is i32 or i64, and broadcasts: [batch, 1, 1] for a result of rank 3. */
KERF_API kerf_condition kerf_if_within(int axis, const kerf_tensor *lengths);

/* Negates the result, never the relation: not (NaN < 1) is true. */
KERF_API kerf_condition kerf_not(kerf_condition c);

/* A condition has up to KERF_MAX_TERMS terms, all joined in one way. kerf_not turns AND into OR and back. */
KERF_API kerf_condition kerf_and(kerf_condition a, kerf_condition b);
KERF_API kerf_condition kerf_or(kerf_condition a, kerf_condition b);
KERF_API kerf_condition kerf_xor(kerf_condition a, kerf_condition b);

#endif
