/* Moves single elements of a tile, which beats moving all of it when few are wanted. */
#ifndef KERF_CPU_SPARSE_H
#define KERF_CPU_SPARSE_H

#include "cpu/feed.h"

enum { KF_MOST_SPARSE_ELEMENTS = 1024 };

/* The few bits of a tile that are set. */
typedef struct kf_sparse {
    const kf_bit_rows *bits;
    int64_t count;
    uint16_t places[KF_MOST_SPARSE_ELEMENTS + KF_WORD_BITS]; /* in the words, in rising order */
} kf_sparse;

/* Returns false unless so few bits are set that the feed's elements are best taken one by one. */
bool kf_list_if_sparse(kf_sparse *sparse, const kf_bit_rows *bits, const kf_feed *feed, const kf_walk *walk);

/* Copies the listed elements: from the rows if the operand is the output, and otherwise to them.
 */
void kf_move_sparse(const kf_sparse *sparse, int operand, const kf_rows *rows, const kf_walk *walk,
                    const kf_tile *tile);

#endif
