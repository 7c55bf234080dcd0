/* Chooses the shape and the order of a layout's tiles. */
#ifndef KERF_CPU_TILING_H
#define KERF_CPU_TILING_H

#include "cpu/tile.h"

/* What a tile may hold. */
typedef struct kf_room {
    int64_t elements;
    int axes;          /* it spans only this many of the first */
    int64_t widest;    /* the bytes of an element, in the operand that has most */
    bool transposes;   /* it must cover runs of each input that is in another order than the output */
    int64_t run_bytes; /* of that length, if they fit */
} kf_room;

bool kf_has_other_order(const kf_layout *layout);

/* The tiling borrows the layout. Tiles count along the late axes slowest. */
void kf_choose_tiles(kf_tiling *tiling, const kf_layout *layout, kf_room room, kf_axes late);

/* Turns prefetching on, about this many bytes ahead if the order of the tiles allows. */
void kf_look_ahead(kf_tiling *tiling, int64_t widest, int64_t lead_bytes);

#endif
