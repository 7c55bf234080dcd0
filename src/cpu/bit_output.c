#include "cpu/bit_output.h"

/* Lines of the output never interleave, so only the first and last byte of one can hold another's bits. */
typedef struct line {
    const kf_kernels *kernels;
    uint8_t *base;
    const uint64_t *words;
    uint64_t flip;
    int64_t length, stride;
    int64_t first_own, last_own; /* no other thread writes these bytes, nor those between */
} line;

/* is_inner says that the byte is neither the first nor the last of its line. */
static inline void merge_byte(const line *l, int64_t at, uint64_t bits, uint64_t mask, bool is_inner)
{
    uint8_t *byte = l->base + at;
    const uint8_t changes = (uint8_t)((__atomic_load_n(byte, __ATOMIC_RELAXED) ^ bits) & mask);
    if (is_inner || (at >= l->first_own && at <= l->last_own))
        *byte ^= changes;
    else
        __atomic_fetch_xor(byte, changes, __ATOMIC_RELAXED);
}

static inline uint64_t word_at(const line *l, uint64_t bit)
{
    return kf_word_at(l->words, bit) ^ l->flip;
}

/* Stores the first and the last size bytes of a run. */
static inline void store_ends(uint8_t *to, const line *l, int64_t from, int64_t bytes, int size)
{
    const uint64_t first = word_at(l, from), last = word_at(l, from + 8 * (bytes - size));
    memcpy(to, &first, size);
    memcpy(to + bytes - size, &last, size);
}

static inline void store_bytes(uint8_t *restrict to, const line *l, int64_t from, int64_t bytes)
{
    if (bytes > 16)
        l->kernels->write_words((char *)to, l->words, from, bytes / 8, l->flip);
    if (bytes >= 8)
        store_ends(to, l, from, bytes, 8);
    else if (bytes >= 4)
        store_ends(to, l, from, bytes, 4);
    else if (bytes >= 2)
        store_ends(to, l, from, bytes, 2);
    else if (bytes)
        *to = (uint8_t)word_at(l, from);
}

static inline void write_adjacent(line l, uint64_t to, int64_t from)
{
    const int64_t head = kf_min((int64_t)(-to % 8), l.length), bytes = (l.length - head) >> 3,
                  tail = (l.length - head) & 7;
    const int64_t whole = (int64_t)((to + 7) / 8);
    if (head)
        merge_byte(&l, whole - 1, word_at(&l, from) << (to % 8), kf_low_bits(head) << (to % 8), false);
    store_bytes(l.base + whole, &l, from + head, bytes);
    if (tail)
        merge_byte(&l, whole + bytes, word_at(&l, from + head + 8 * bytes), kf_low_bits(tail), false);
}

/* Bits that share a byte are merged into it together. */
static void write_apart(line l, uint64_t to, uint64_t from)
{
    const uint64_t first = to / 8, end = to + (uint64_t)(l.length * l.stride), last = (end - l.stride) / 8;
    while (to < end) {
        const uint64_t byte = to / 8, stop = byte == last ? end : 8 * byte + 8;
        uint64_t word = word_at(&l, from), bits = 0, mask = 0;
        for (; to < stop; to += l.stride, from++, word >>= 1) {
            bits |= (word & 1) << (to % 8);
            mask |= 1U << (to % 8);
        }
        merge_byte(&l, (int64_t)byte, bits, mask, byte != first && byte != last);
    }
}

/* Takes the padding out from between rows. */
static void join_rows(uint64_t *restrict to, kf_bit_rows bits)
{
    const int64_t whole_words = (bits.length - 1) / KF_WORD_BITS,
                  rest = bits.length - whole_words * KF_WORD_BITS;
    uint64_t pending = 0, filled = 0;
    for (int64_t row = 0; row < bits.count; row++) {
        const uint64_t *words = bits.words + row * bits.pitch;
        for (int64_t i = 0; i < whole_words; i++) {
            *to++ = pending | words[i] << filled;
            pending = words[i] >> 1 >> (KF_WORD_BITS - 1 - filled);
        }
        const uint64_t last = words[whole_words] & kf_low_bits(rest);
        const uint64_t spills = (filled + rest) / KF_WORD_BITS;
        *to = pending | last << filled;
        pending = (*to & (spills - 1)) | last >> 1 >> (KF_WORD_BITS - 1 - filled);
        to += spills;
        filled = (filled + rest) % KF_WORD_BITS;
    }
    *to = pending;
}

static void write_lines(line l, int64_t to, int64_t from, kf_loop lines)
{
    for (int64_t i = 0; i < lines.count; i++, to += lines.to, from += lines.from) {
        if (l.stride == 1)
            write_adjacent(l, to, from);
        else
            write_apart(l, to, from);
    }
}

/* Other threads write nothing between the ends of a tile that is one stretch of the output's order. */
static void find_own_bytes(line *l, const kf_walk *walk, const kf_tile *tile)
{
    const kf_tiling *tiling = &walk->schedule.tiling;
    const int64_t *strides = walk->layout->operands[KF_OUT].strides;
    l->first_own = 0;
    l->last_own = walk->schedule.split.threads > 1 ? -1 : INT64_MAX;
    if (l->last_own > 0 || tiling->spanned >> __builtin_ctz(~tiling->whole) > 1)
        return;
    int64_t last = tile->offsets[KF_OUT];
    for (int axis = 0; axis < walk->layout->rank; axis++)
        last += (tile->extents[axis] - 1) * strides[axis];
    l->first_own = tile->offsets[KF_OUT] / 8 + 1;
    l->last_own = last / 8 - 1;
}

void kf_write_bits(const kf_bit_rows *bits, const kf_walk *walk, const kf_tile *tile, uint64_t *spare)
{
    const kf_operand *out = &walk->layout->operands[KF_OUT];
    const kf_tiling *tiling = &walk->schedule.tiling;
    const kf_frame frame = walk->schedule.frame;
    line l = {walk->kernels, (uint8_t *)out->base, bits->words, bits->flip, bits->length, .stride = 1};
    find_own_bytes(&l, walk, tile);
    if (kf_single_stride(&l.stride, tiling, frame.along | frame.across, out)) {
        if (bits->count > 1 && bits->pitch * KF_WORD_BITS != bits->length) {
            join_rows(spare, *bits);
            l.words = spare;
        }
        l.length *= bits->count;
        write_lines(l, tile->offsets[KF_OUT], 0, (kf_loop){.count = 1});
        return;
    }
    /* A line takes in as many of a row's axes as one stride can. */
    kf_axes along = frame.along;
    while (!kf_single_stride(&l.stride, tiling, along, out))
        along &= ~(1U << (31 - __builtin_clz(along)));
    l.length = kf_frame_size(tiling, along, tile->extents);
    kf_axes others = (frame.along & ~along) | frame.across;
    int64_t places[KERF_MAX_RANK], index[KERF_MAX_RANK] = {0};
    kf_pack_axes(places, tiling, frame.along, 1);
    kf_pack_axes(places, tiling, frame.across, bits->pitch * KF_WORD_BITS);
    const int next = kf_first_axis(others);
    const kf_loop lines = {tile->extents[next], out->strides[next], places[next]};
    others = kf_later_axes(others);
    do
        write_lines(l, tile->offsets[KF_OUT] + kf_dot(index, out->strides, others),
                    kf_dot(index, places, others), lines);
    while (kf_next_index(index, tile->extents, others));
}
