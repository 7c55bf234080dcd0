/* Writes out the elements, or the indices, at which bits are set. */
#ifndef KERF_CPU_KERNELS_COMPACT_H
#define KERF_CPU_KERNELS_COMPACT_H

#include "cpu/kernels/bits.h"
#include "cpu/kernels/count.h"

enum {
    BLOCK_BITS = KF_WORD_BITS * KF_WORD_BITS,
    LONG_AXIS = 2 * BLOCK_BITS,
    BATCH_ELEMENTS = 256, /* whose indices are worked out together */
    OUTPUT_LEAD_BYTES = 2 << 10,
    /* Indices of up to this rank get a loop of their own. */
    UNROLLED_RANK = 4
};

/* How far a compaction has come. */
typedef struct cursor {
    const kf_layout *layout;
    int64_t row_first; /* the number of the first element of the layout's current row */
    int64_t index[KERF_MAX_RANK];
    const char *row; /* in the source */
    char *out;
} cursor;

__attribute__((noinline)) static void skip_rows(cursor *c, int64_t element)
{
    const kf_layout *layout = c->layout;
    int64_t carry = (element - c->row_first) / layout->extents[0];
    c->row_first += carry * layout->extents[0];
    for (int axis = 1; carry; axis++) {
        const int64_t old = c->index[axis], sum = old + carry, extent = layout->extents[axis];
        carry = sum < extent ? 0 : sum / extent;
        c->index[axis] = sum - carry * extent;
        if (c->row)
            c->row += (c->index[axis] - old) * layout->operands[0].strides[axis];
    }
}

/* Moves on to the row that holds an element, and returns the element's column. */
KF_ALWAYS_INLINE int64_t advance_to(cursor *c, int64_t element, int64_t length, bool has_source)
{
    const int64_t column = element - c->row_first;
    if (column < length)
        return column;
    if (column < 2 * length && c->index[1] + 1 < c->layout->extents[1]) {
        c->row_first += length;
        c->index[1]++;
        if (has_source)
            c->row += c->layout->operands[0].strides[1];
    } else {
        skip_rows(c, element);
    }
    return element - c->row_first;
}

/* Elements [first, first + length) of a compaction, of which the first count that are set are wanted. */
typedef struct block {
    const uint64_t *words;
    int64_t first, length, count;
    uint16_t list[BLOCK_BITS + KF_WORD_BITS]; /* of those elements, counted from first */
} block;

static void list_block(block *b)
{
    list_words(b->list, b->words, kf_words_for(b->length), 0);
}

/* Adds how far each listed element is from the cursor along an axis to its index there, and leaves what
   carries into the next axis in the list. Returns false if nothing does. This takes no branch where a row
   ends.

   The list's numbers are so small that a long axis can stand in for any longer one, and a product for a
   division. */
KF_ALWAYS_INLINE bool carry_along(int64_t *restrict steps, uint16_t *restrict list, int64_t count,
                                  int64_t index, int64_t extent)
{
    const uint32_t shortened = (uint32_t)kf_min(extent, LONG_AXIS);
    const uint32_t start = shortened - (uint32_t)kf_min(extent - index, shortened);
    if (start + list[count - 1] < shortened) {
        for (int64_t i = 0; i < count; i++)
            steps[i] = list[i];
        return false;
    }
    const uint32_t reciprocal = (UINT32_C(1) << 31) / shortened + 1;
    for (int64_t i = 0; i < count; i++) {
        const int64_t carry = (int64_t)((uint64_t)(start + list[i]) * reciprocal >> 31);
        steps[i] = list[i] - carry * extent;
        list[i] = (uint16_t)carry;
    }
    return true;
}

KF_ALWAYS_INLINE void write_indices_of_rank(cursor *c, block *b, int rank)
{
    const kf_layout *layout = c->layout;
    c->index[0] = advance_to(c, b->first, layout->extents[0], false);
    for (int64_t first = 0; first < b->count; first += BATCH_ELEMENTS) {
        const int64_t count = kf_min(b->count - first, BATCH_ELEMENTS);
        int64_t steps[KERF_MAX_RANK][BATCH_ELEMENTS], index[KERF_MAX_RANK];
        bool carries = true;
        for (int axis = 0; axis < rank; axis++) {
            index[axis] = c->index[axis];
            if (carries)
                carries =
                    carry_along(steps[axis], b->list + first, count, index[axis], layout->extents[axis]);
            else
                memset(steps[axis], 0, count * sizeof **steps);
        }
        int64_t *restrict out = (int64_t *)c->out + first * rank;
        for (int64_t i = 0; i < count; i++)
            for (int axis = 0; axis < rank; axis++)
                out[i * rank + rank - 1 - axis] = index[axis] + steps[axis][i];
    }
}

static void write_indices(cursor *c, block *b)
{
    const int rank = c->layout->rank;
    list_block(b);
    if (rank == 1)
        write_indices_of_rank(c, b, 1);
    else if (rank == 2)
        write_indices_of_rank(c, b, 2);
    else if (rank == 3)
        write_indices_of_rank(c, b, 3);
    else if (rank == UNROLLED_RANK)
        write_indices_of_rank(c, b, UNROLLED_RANK);
    else
        write_indices_of_rank(c, b, rank);
}

/* Finds some listed elements in the source, from the block's first. */
static void find_offsets(int64_t *restrict offsets, uint16_t *list, int64_t count, const cursor *c)
{
    bool carries = true;
    for (int axis = 0; carries; axis++) {
        int64_t steps[BATCH_ELEMENTS];
        carries = carry_along(steps, list, count, c->index[axis], c->layout->extents[axis]);
        const int64_t stride = c->layout->operands[0].strides[axis];
        for (int64_t i = 0; i < count; i++)
            offsets[i] = (axis ? offsets[i] : 0) + steps[i] * stride;
    }
}

KF_ALWAYS_INLINE void gather_elements(cursor *c, block *b, int width)
{
    const int64_t length = c->layout->extents[0], stride = c->layout->operands[0].strides[0];
    c->index[0] = advance_to(c, b->first, length, true);
    const char *from = c->row + c->index[0] * stride;
    char *restrict out = c->out;
    if (c->index[0] + b->length <= length) {
        for (int64_t i = 0, count = b->count; i < count; i++)
            memcpy(out + i * width, from + b->list[i] * stride, width);
        return;
    }
    /* If rows lie side by side, each element is on a line of its own, which later rows read along. */
    const int64_t pitch = c->layout->operands[0].strides[1];
    const int64_t ahead = kf_abs(pitch) >= kf_min(kf_abs(stride), KF_LINE_BYTES) ? 0
                          : pitch < 0                                            ? -KF_LINE_BYTES
                                                                                 : KF_LINE_BYTES;
    for (int64_t first = 0; first < b->count; first += BATCH_ELEMENTS) {
        const int64_t count = kf_min(b->count - first, BATCH_ELEMENTS);
        int64_t offsets[BATCH_ELEMENTS];
        find_offsets(offsets, b->list + first, count, c);
        for (int64_t i = 0; i < count; i++) {
            if (ahead)
                prefetch(from + offsets[i], ahead);
            memcpy(out + (first + i) * width, from + offsets[i], width);
        }
    }
}

#if COMPRESSES
/* Returns the end of what it wrote. If spills is set, it may overwrite a vector's worth after that. */
KF_ALWAYS_INLINE char *compress_word(char *out, const char *from, uint64_t word, int64_t count, bool spills,
                                     int width)
{
    const int64_t lanes = VEC_BYTES / width;
    for (int64_t i = 0; i < count; i += lanes) {
        const int64_t bytes = (int64_t)__builtin_popcountll(word >> i & kf_low_bits(lanes)) * width;
        prefetch(out, OUTPUT_LEAD_BYTES);
        if (spills) {
            vec_store(out, vec_compress(word >> i, vec_load(from + i * width), width));
        } else {
            const vec v = vec_load_part(from + i * width, kf_min(count - i, lanes) * width);
            vec_store_part(out, vec_compress(word >> i, v, width), bytes);
        }
        out += bytes;
    }
    return out;
}

/* For a source whose rows are adjacent elements, and a block all of whose set elements are wanted. */
KF_ALWAYS_INLINE void compress_elements(cursor *c, const block *b, int width)
{
    const int64_t length = c->layout->extents[0], end = b->length;
    const char *bits = (const char *)b->words;
    const int64_t bit_bytes = 8 * kf_words_for(end);
    char *out = c->out;
    const char *out_end = out + b->count * width;
    for (int64_t at = 0; at < end;) {
        const int64_t column = advance_to(c, b->first + at, length, true);
        const char *from = c->row + column * width;
        for (int64_t left = kf_min(length - column, end - at); left > 0; left -= KF_WORD_BITS) {
            const int64_t count = kf_min(left, KF_WORD_BITS);
            const uint64_t word = load_word(bits, bit_bytes, at) & kf_low_bits(count);
            const int64_t room = out_end - out - (int64_t)__builtin_popcountll(word) * width;
            if (word && count == KF_WORD_BITS && room >= VEC_BYTES)
                out = compress_word(out, from, word, KF_WORD_BITS, true, width);
            else if (word)
                out = compress_word(out, from, word, count, false, width);
            at += count;
            from += count * width;
        }
    }
}
#endif

static void write_elements(cursor *c, block *b, bool takes_all)
{
    const kf_operand *source = &c->layout->operands[0];
#if COMPRESSES
    /* Compressing a vector takes about as long as gathering three elements. */
    const int64_t lanes = kf_min(VEC_BYTES / source->width, c->layout->extents[0]);
    if (takes_all && source->strides[0] == source->width && b->count * lanes > 3 * b->length) {
        KF_WITH_WIDTH(source->width, compress_elements, c, b);
        return;
    }
#endif
    (void)takes_all;
    list_block(b);
    KF_WITH_WIDTH(source->width, gather_elements, c, b);
}

static void compact(const kf_compaction *piece)
{
    const kf_compact_plan *plan = piece->plan;
    const kf_layout *layout = &plan->layout;
    const kf_operand *source = layout->operand_count ? &layout->operands[0] : NULL;
    const int64_t item_bytes = source ? source->width : layout->rank * (int64_t)sizeof(int64_t);
    cursor c = {layout, .row = source ? source->base + source->origin : NULL};
    block b;
    int64_t place = piece->place;
    for (b.first = piece->first; b.first < piece->last && place < plan->capacity; b.first += BLOCK_BITS) {
        b.words = piece->words + b.first / KF_WORD_BITS;
        b.length = kf_min(BLOCK_BITS, piece->last - b.first);
        const int64_t set = count_bits(b.words, 0, b.length);
        b.count = kf_min(set, plan->capacity - place);
        c.out = (char *)plan->out + place * item_bytes;
        if (set && source)
            write_elements(&c, &b, b.count == set);
        else if (set)
            write_indices(&c, &b);
        place += set;
    }
}

#endif
