/* Reads and writes tensors and words of bits. */
#ifndef KERF_CPU_KERNELS_BITS_H
#define KERF_CPU_KERNELS_BITS_H

#include "cpu/simd/vector.h"

/* The word that starts shift bits into a byte, from that byte and the next eight. */
KF_ALWAYS_INLINE uint64_t shifted_word(const char *from, int64_t shift)
{
    return kf_load_unsigned(from, 8) >> shift | kf_load_unsigned(from + 1, 8) << (8 - shift);
}

/* Bits past the end of the span are 0. */
KF_ALWAYS_INLINE uint64_t load_word(const char *base, int64_t size, int64_t bit)
{
    const int64_t byte = bit >> 3;
    if (byte + 8 < size)
        return shifted_word(base + byte, bit & 7);
    uint64_t word = 0;
    for (int64_t i = size - 1; i >= byte; i--)
        word = word << 8 | (uint8_t)base[i];
    return word >> (bit & 7);
}

/* A bit for each of up to 64 words, set unless it is zero. */
KF_ALWAYS_INLINE uint64_t occupied_words(const uint64_t *words, int64_t count)
{
    const vec lowest = vec_splat(UINT64_C(1) << 63, 8);
    uint64_t occupied = 0;
    int64_t i = 0;
    for (; i + VEC_BYTES / 8 <= count; i += VEC_BYTES / 8)
        occupied |= vec_greater(vec_load(words + i) ^ lowest, lowest, 8) << i;
    for (; i < count; i++)
        occupied |= (uint64_t)(words[i] != 0) << i;
    return occupied;
}

/* Lists the set bits of a word. Up to a word's worth of the list after them is overwritten. */
KF_ALWAYS_INLINE void list_word(uint16_t *list, uint64_t word, uint16_t first)
{
#if COMPRESSES
    enum { LANES = VEC_BYTES / 2 };
    vec_u16 numbers = {0};
    for (int i = 0; i < LANES; i++)
        numbers[i] = (uint16_t)i;
    for (int at = 0; at < KF_WORD_BITS; at += LANES) {
        vec_store(list, vec_compress(word >> at, (vec)(numbers + (uint16_t)(first + at)), 2));
        list += __builtin_popcountll(word >> at & kf_low_bits(LANES));
    }
#else
    /* Two at a time, set or not, so that sparse words take no branch. */
    do {
        for (int i = 0; i < 2; i++, word &= word - 1)
            *list++ = (uint16_t)(first + __builtin_ctzll(word | UINT64_C(1) << 63));
    } while (word);
#endif
}

/* The same for up to 64 words, numbered from first, with no branch on empty ones. Returns the list's end. */
KF_ALWAYS_INLINE uint16_t *list_words(uint16_t *list, const uint64_t *words, int64_t count, int64_t first)
{
    for (uint64_t occupied = occupied_words(words, count); occupied; occupied &= occupied - 1) {
        const int i = __builtin_ctzll(occupied);
        list_word(list, words[i], (uint16_t)((first + i) * KF_WORD_BITS));
        list += __builtin_popcountll(words[i]);
    }
    return list;
}

/* Stops soon after it has passed most. */
KF_ALWAYS_INLINE int64_t count_in_rows(kf_bit_rows bits, int64_t most)
{
    const int64_t last = kf_words_for(bits.length) - 1;
    int64_t set = 0;
    for (int64_t row = 0; row < (bits.pitch ? bits.count : 1) && set <= most; row++) {
        const uint64_t *words = bits.words + row * bits.pitch;
        set += __builtin_popcountll((words[last] ^ bits.flip) << (-bits.length & (KF_WORD_BITS - 1)));
        for (int64_t first = 0; first < last && set <= most; first += KF_WORD_BITS)
            for (int64_t i = first, end = kf_min(first + KF_WORD_BITS, last); i < end; i++)
                set += __builtin_popcountll(words[i] ^ bits.flip);
    }
    return set;
}

static int64_t list_bits(uint16_t *list, int64_t most, const kf_bit_rows *rows)
{
    const kf_bit_rows bits = *rows;
    const int64_t set = count_in_rows(bits, most);
    if (set == 0 || set > most)
        return set;
    const int64_t count = kf_words_taken(&bits), last = kf_words_for(bits.length) - 1;
    uint64_t words[KF_TILE_WORDS];
    for (int64_t i = 0; i < count; i++)
        words[i] = bits.words[i] ^ bits.flip;
    for (int64_t at = last; at < count; at += kf_max(bits.pitch, 1)) {
        words[at] &= kf_low_bits(bits.length - last * KF_WORD_BITS);
        for (int64_t i = at + 1; i < kf_min(at - last + bits.pitch, count); i++)
            words[i] = 0;
    }
    for (int64_t first = 0; first < count; first += KF_WORD_BITS)
        list = list_words(list, words + first, kf_min(count - first, KF_WORD_BITS), first);
    return set;
}

/* Going backwards, no bit is overwritten before its turn. */
static void spread_bits(const kf_bit_rows *rows, int64_t words)
{
    const kf_bit_rows bits = *rows;
    for (int64_t row = bits.length - 1; row >= 0; row--)
        kf_fill_words(bits.words + row * bits.pitch, words,
                      -((bits.words[(uint64_t)row / KF_WORD_BITS] >> ((uint64_t)row % KF_WORD_BITS)) & 1));
}

static void read_bits(uint64_t *restrict words, const kf_bit_runs *runs)
{
    const kf_bit_runs r = *runs;
    const char *base = r.operand->base;
    const int64_t size = r.operand->size, count = kf_words_for(r.length);
    for (int64_t row = 0; row < r.loop.count; row++, words += r.loop.to) {
        const int64_t bit = r.first + row * r.loop.from;
        /* The run itself goes on after these words, so they need no check. */
        for (int64_t i = 0; i < count - 1; i++)
            words[i] = shifted_word(base + (bit >> 3) + 8 * i, bit & 7);
        words[count - 1] = load_word(base, size, bit + (count - 1) * KF_WORD_BITS);
    }
}

static void write_words(char *restrict to, const uint64_t *words, int64_t bit, int64_t count, uint64_t flip)
{
    words += bit / KF_WORD_BITS;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t word = kf_word_at(words + i, (uint64_t)bit % KF_WORD_BITS) ^ flip;
        memcpy(to + 8 * i, &word, sizeof word);
    }
}

static void unpack_bits(char *bytes, const kf_bit_runs *runs)
{
    const kf_bit_runs r = *runs;
    const char *base = r.operand->base;
    const int64_t size = r.operand->size;
    for (int64_t row = 0; row < r.loop.count; row++) {
        const int64_t bit = r.first + row * r.loop.from;
        char *to = bytes + row * r.loop.to;
        if (r.length == 1) {
            *to = (char)(((uint8_t)base[bit >> 3] >> (bit & 7)) & 1);
            continue;
        }
        for (int64_t i = 0; i < r.length; i += KF_WORD_BITS) {
            const uint64_t word = load_word(base, size, bit + i);
            for (int at = 0; at < KF_WORD_BITS; at += VEC_BYTES)
                vec_store(to + i + at, vec_blend(word >> at, vec_splat(1, 1), (vec){0}, 1));
        }
    }
}

#endif
