/* Moves single elements of a tile, which beats moving all of it when few are wanted. */
#ifndef KERF_CPU_SPARSE_H
#define KERF_CPU_SPARSE_H

#include "cpu/feed.h"

/* Whether so few bits are set that the feed's elements are best taken one by one. */
bool kf_is_sparse(const kf_bit_rows *bits, const kf_feed *feed, const kf_walk *walk);

/* Copies the elements whose bits are set: from the rows if the operand is the output, and otherwise to them.
 */
void kf_move_sparse(const kf_bit_rows *bits, int operand, const kf_rows *rows, const kf_walk *walk,
                    const kf_tile *tile);

#endif
