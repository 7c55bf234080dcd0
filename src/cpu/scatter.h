/* Stores single elements into a strided output in place, which beats moving a whole tile out and back when
   few of them change. */
#ifndef KERF_CPU_SCATTER_H
#define KERF_CPU_SCATTER_H

#include "cpu/feed.h"

/* Stores the values whose bits are set. Returns false, and has done nothing, if too many are. */
bool kf_scatter_if_sparse(const kf_bit_rows *bits, const kf_rows *values, const kf_walk *walk,
                          const kf_tile *tile);

#endif
