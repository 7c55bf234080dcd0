/* Puts a case's image in the memory of the back end under test, and fetches it back. */
#ifndef KERF_CONFORM_STAGE_H
#define KERF_CONFORM_STAGE_H

#include "conform/case.h"

#define TRY(call)                         \
    do {                                  \
        const kerf_status tried = (call); \
        if (tried != KERF_OK)             \
            return tried;                 \
    } while (0)

enum { MAX_SLABS = 6 };

/* Bytes of the image, and where they are on the back end. */
typedef struct stage_piece {
    int64_t offset;
    kerf_tensor bytes;
} stage_piece;

/* Starts zeroed but for ctx. Usually the image is one piece, so a case costs one copy each way. */
typedef struct stage {
    kerf_context *ctx;
    kerf_tensor arena, wide_arena; /* kept from case to case */
    int piece_count;
    stage_piece
        pieces[MAX_OPERANDS + MAX_SLABS]; /* a later one replaces what it shares with an earlier one */
    int spread_operand, spread_axis;      /* the operand is -1 if none is spread out */
    int64_t spread_stride;
} stage;

kerf_status stage_load(stage *s, const random_case *c, const case_options *options,
                       const unsigned char *image);

/* Points the case's tensors at the loaded memory, or at an image on the host. */
kerf_status stage_bind(const stage *s, random_case *c);
kerf_status stage_bind_image(const kerf_context *ctx, random_case *c, unsigned char *image);

kerf_status stage_fetch(const stage *s, unsigned char *image);

void stage_close(stage *s);

#endif
