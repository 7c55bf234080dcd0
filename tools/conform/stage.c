#include "conform/stage.h"

#include <stdlib.h>
#include <string.h>

/* A spread operand spans more than this, so that neither a signed nor an unsigned 32-bit offset reaches. */
#define WIDE_BYTES (INT64_C(1) << 32)

static kerf_status reserve(kerf_context *ctx, kerf_tensor *arena, int64_t bytes)
{
    if (arena->data && arena->shape[0] >= bytes)
        return KERF_OK;
    kerf_release(arena);
    const int64_t with_slack = bytes + (INT64_C(4) << 20);
    return kerf_alloc(ctx, arena, KERF_U8, 1, &with_slack);
}

static kerf_status add_piece(stage *s, const kerf_tensor *arena, int64_t at, int64_t offset, int64_t bytes)
{
    stage_piece *piece = &s->pieces[s->piece_count++];
    piece->offset = offset;
    return kerf_view_narrow(&piece->bytes, arena, 0, at, bytes);
}

/* The outermost axis of an operand that is alone in its region, if that axis cuts it into a few slabs of
   whole bytes. Otherwise -1. */
static int axis_to_spread(const random_case *c, const case_operand *operand)
{
    const kerf_tensor *t = &operand->layout;
    for (int i = 0; i < c->operand_count; i++)
        if (&c->operands[i] != operand && c->operands[i].region == operand->region)
            return -1;
    const bit_span span = operand_span(operand);
    for (int axis = 0; axis < t->rank && span.low < span.high; axis++) {
        const int64_t pitch = llabs(t->strides[axis]) * kerf_dtype_bits(t->dtype);
        const int64_t slab = span.high - span.low - (t->shape[axis] - 1) * pitch;
        if (t->shape[axis] > 1 && t->shape[axis] <= MAX_SLABS && pitch % 32 == 0 &&
            span.low % 8 + slab <= pitch)
            return axis;
    }
    return -1;
}

/* Moves one operand's slabs far apart. Only they are copied, so the case stays cheap. */
static kerf_status spread(stage *s, const random_case *c)
{
    const int chosen = (int)(c->palette % (uint64_t)c->operand_count);
    const case_operand *operand = &c->operands[chosen];
    const int axis = axis_to_spread(c, operand);
    if (axis < 0)
        return KERF_OK;
    const case_region *region = &c->regions[operand->region];
    const int64_t slabs = operand->layout.shape[axis];
    const int64_t stride = operand->layout.strides[axis];
    const int bits = kerf_dtype_bits(operand->layout.dtype);
    const int64_t gap = (WIDE_BYTES / (slabs - 1) + 255) / 256 * 256;
    TRY(reserve(s->ctx, &s->wide_arena, (slabs - 1) * gap + region->bytes));

    s->spread_operand = chosen;
    s->spread_axis = axis;
    s->spread_stride = stride + (stride < 0 ? -gap : gap) * 8 / bits;
    int64_t start = region->offset;
    for (int64_t slab = 0; slab < slabs; slab++) {
        const int64_t end = slab == slabs - 1
                                ? region->offset + region->bytes
                                : (operand_span(operand).low + (slab + 1) * llabs(stride) * bits) / 8;
        TRY(add_piece(s, &s->wide_arena, start - region->offset + slab * gap, start, end - start));
        start = end;
    }
    return KERF_OK;
}

static void drop_pieces(stage *s)
{
    while (s->piece_count > 0)
        kerf_release(&s->pieces[--s->piece_count].bytes);
}

kerf_status stage_load(stage *s, const random_case *c, const case_options *options,
                       const unsigned char *image)
{
    drop_pieces(s);
    s->spread_operand = -1;
    for (int i = 0; options->exact && i < c->region_count; i++) {
        s->pieces[i].offset = c->regions[i].offset;
        TRY(kerf_alloc(s->ctx, &s->pieces[i].bytes, KERF_U8, 1, &c->regions[i].bytes));
        s->piece_count++;
    }
    if (!options->exact) {
        TRY(reserve(s->ctx, &s->arena, c->image_bytes));
        TRY(add_piece(s, &s->arena, 0, 0, c->image_bytes));
    }
    if (options->wide)
        TRY(spread(s, c));

    for (stage_piece *piece = s->pieces; piece < s->pieces + s->piece_count; piece++) {
        if (piece->bytes.device != KERF_HOST)
            TRY(kerf_upload(s->ctx, &piece->bytes, image + piece->offset));
        else if (piece->bytes.shape[0] > 0)
            memcpy(piece->bytes.data, image + piece->offset, (size_t)piece->bytes.shape[0]);
    }
    return KERF_OK;
}

kerf_status stage_fetch(const stage *s, unsigned char *image)
{
    for (const stage_piece *piece = s->pieces; piece < s->pieces + s->piece_count; piece++) {
        if (piece->bytes.device != KERF_HOST)
            TRY(kerf_download(s->ctx, image + piece->offset, &piece->bytes));
        else if (piece->bytes.shape[0] > 0)
            memcpy(image + piece->offset, piece->bytes.data, (size_t)piece->bytes.shape[0]);
    }
    return KERF_OK;
}

/* first is the byte that holds element [0, 0, ...]. */
static kerf_status bind_operand(const kerf_context *ctx, random_case *c, int index, const kerf_tensor *layout,
                                unsigned char *first)
{
    const case_operand *operand = &c->operands[index];
    kerf_tensor *t = &c->tensors[index];
    if (layout->dtype == KERF_BIT) {
        /* A bit offset may be negative, or reach past the first byte. */
        const int64_t skew = first ? (int64_t)((c->palette + (uint64_t)index) % 7) - 3 : 0;
        return kerf_wrap_bits(ctx, t, first ? first - skew : NULL, operand->origin % 8 + 8 * skew,
                              layout->rank, layout->shape, layout->strides);
    }
    if (operand->is_written)
        return kerf_wrap(ctx, t, first, layout->dtype, layout->rank, layout->shape, layout->strides);
    return kerf_wrap_const(ctx, t, first, layout->dtype, layout->rank, layout->shape, layout->strides);
}

static bool is_empty(const case_operand *operand)
{
    const bit_span span = operand_span(operand);
    return span.low == span.high;
}

static unsigned char *loaded_at(const stage *s, int64_t offset)
{
    const stage_piece *piece = &s->pieces[s->piece_count - 1];
    while (offset < piece->offset || offset >= piece->offset + piece->bytes.shape[0])
        piece--;
    return (unsigned char *)piece->bytes.data + (offset - piece->offset);
}

kerf_status stage_bind(const stage *s, random_case *c)
{
    for (int i = 0; i < c->operand_count; i++) {
        const case_operand *operand = &c->operands[i];
        kerf_tensor layout = operand->layout;
        if (i == s->spread_operand)
            layout.strides[s->spread_axis] = s->spread_stride;
        TRY(bind_operand(s->ctx, c, i, &layout,
                         is_empty(operand) ? NULL : loaded_at(s, operand->origin / 8)));
    }
    return KERF_OK;
}

kerf_status stage_bind_image(const kerf_context *ctx, random_case *c, unsigned char *image)
{
    for (int i = 0; i < c->operand_count; i++) {
        const case_operand *operand = &c->operands[i];
        TRY(bind_operand(ctx, c, i, &operand->layout,
                         is_empty(operand) ? NULL : image + operand->origin / 8));
    }
    return KERF_OK;
}

void stage_close(stage *s)
{
    drop_pieces(s);
    kerf_release(&s->arena);
    kerf_release(&s->wide_arena);
}
