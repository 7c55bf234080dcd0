/* Evaluates a band as runs of set bits. */
#ifndef KERF_CPU_BAND_H
#define KERF_CPU_BAND_H

#include "cpu/feed.h"

kf_axes kf_band_axes(const kf_term *term, const kf_layout *layout);

/* Writes the words of bits. The band varies along the frame's rows, unless they are single elements. */
void kf_draw_band(const kf_bit_rows *bits, const kf_term *term, kf_frame frame, const kf_walk *walk,
                  const kf_tile *tile);

#endif
