/* Evaluates a band as runs of set bits. */
#ifndef KERF_CPU_BAND_H
#define KERF_CPU_BAND_H

#include "cpu/feed.h"

/* Whether the corners of the tile show that one answer holds for all of it. */
bool kf_band_is_uniform(bool *answer, const kf_term *term, const kf_walk *walk, const kf_tile *tile);

/* Writes the words of bits. The band varies along the frame's rows. */
void kf_draw_band(const kf_bit_rows *bits, const kf_term *term, kf_frame frame, const kf_walk *walk,
                  const kf_tile *tile);

#endif
