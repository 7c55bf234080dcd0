/* The set of bits that a tensor occupies, in the form in which overlap is decided. */
#ifndef KERF_PLAN_LATTICE_H
#define KERF_PLAN_LATTICE_H

#include <kerf/tensor.h>

/* An address in bits. */
__extension__ typedef __int128 kf_bit_address;

/* Elements at start + sum(i * steps[axis]), all within length bits. Steps are positive, and ascend. */
typedef struct kf_lattice {
    kf_bit_address start, length;
    int rank;
    kf_bit_address steps[KERF_MAX_RANK];
    int64_t extents[KERF_MAX_RANK];
} kf_lattice;

/* For a tensor that has elements. Unit and broadcast axes are left out. */
void kf_lattice_of(kf_lattice *lattice, const kerf_tensor *t);

/* The largest step, or 0 for a single element. */
kf_bit_address kf_lattice_top(const kf_lattice *lattice);

/* Drops the axis of the largest step, which leaves the same bits modulo that step. */
void kf_lattice_peel(kf_lattice *lattice);

kf_bit_address kf_gcd(kf_bit_address a, kf_bit_address b);

bool kf_lattices_apart(kf_lattice a, kf_lattice b);

#endif
