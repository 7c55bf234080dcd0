/* Writes a tile's condition into a tensor of bits. */
#ifndef KERF_CPU_BIT_OUTPUT_H
#define KERF_CPU_BIT_OUTPUT_H

#include "cpu/feed.h"

/* Other bits stay as they were, also while another thread writes them. spare has room for the bits. */
void kf_write_bits(const kf_bit_rows *bits, const kf_walk *walk, const kf_tile *tile, uint64_t *spare);

#endif
