/* Logical indices, and the elements that they name. */
#ifndef KERF_CPU_REFERENCE_ELEMENT_H
#define KERF_CPU_REFERENCE_ELEMENT_H

#include "core/request.h"

/* Holds any sum of a few int64 values. */
__extension__ typedef __int128 kf_exact_int;

/* One element's bits, padded with zeros. */
typedef struct kf_raw {
    uint64_t low, high;
} kf_raw;

typedef struct kf_index {
    int rank;
    int64_t at[KERF_MAX_RANK];
} kf_index;

/* Walks a shape in row-major order: for (bool more = kf_index_first(...); more; more = kf_index_next(...)) */
bool kf_index_first(kf_index *index, int rank, const int64_t *extents);
bool kf_index_next(kf_index *index, const int64_t *extents);

/* The product of the extents, or INT64_MAX if it is larger. */
int64_t kf_index_count(int rank, const int64_t *extents);

/* An axis that may count from the end, counted from the start. */
int kf_index_axis(int axis, int rank);

typedef struct kf_address {
    unsigned char *byte;
    int bit; /* KERF_BIT only */
} kf_address;

/* These broadcast t to the index: axes line up from the right, and an extent of 1 repeats. */
kf_address kf_address_at(const kerf_tensor *t, const kf_index *index);
kf_raw kf_raw_at(const kerf_tensor *t, const kf_index *index);
int64_t kf_position_at(const kerf_tensor *t, const kf_index *index); /* t is i32 or i64 */

#endif
