/* Chooses between two rows by a row of bits. */
#ifndef KERF_CPU_KERNELS_BLEND_H
#define KERF_CPU_KERNELS_BLEND_H

#include "cpu/simd/vector.h"

enum { ALIGNED_ROW_BYTES = 512 };

typedef enum branch_kind { UNIFORM, VARIED, KEPT } branch_kind;

/* One row of a branch. Its kind is a constant, so each pair of kinds compiles to a loop of its own. */
typedef struct branch {
    branch_kind kind;
    const char *from;
    int64_t ahead;
    vec value; /* if uniform */
} branch;

/* Read in place of a word of elements that are all discarded. A branch there would often be mispredicted. */
static const _Alignas(KF_LINE_BYTES) char decoy[KF_WORD_BITS * 16];

ALWAYS_INLINE branch branch_of_row(const kf_rows *rows, branch_kind kind, int64_t row, int width)
{
    branch s = {kind, rows->first + row * rows->pitch, rows->ahead, {0}};
    if (kind == UNIFORM)
        s.value = vec_load_splat(s.from, width);
    return s;
}

ALWAYS_INLINE branch branch_of_word(branch s, int64_t offset, uint64_t wanted)
{
    if (s.kind == VARIED)
        s.from = __builtin_expect_with_probability(wanted != 0, true, 0.5) ? s.from + offset : decoy;
    else if (s.kind == KEPT)
        s.from += offset;
    return s;
}

ALWAYS_INLINE vec branch_vector(branch s, int64_t at, int64_t bytes)
{
    if (s.kind == UNIFORM)
        return s.value;
    return bytes == VEC_BYTES ? vec_load(s.from + at) : vec_load_part(s.from + at, bytes);
}

/* Whatever this tile skips, the next is likely to skip too, so only what is touched is prefetched. */
ALWAYS_INLINE void blend_word(char *out, int64_t ahead, uint64_t word, branch a, branch b, int64_t count,
                              int width)
{
    const int64_t bytes = count * width;
    if (b.kind == KEPT && !(word & kf_low_bits(count)))
        return;
    prefetch_run(out, bytes, ahead);
    if (a.kind == VARIED)
        prefetch_run(a.from, bytes, a.ahead);
    if (b.kind == VARIED)
        prefetch_run(b.from, bytes, b.ahead);
    int64_t at = 0;
    for (; at + VEC_BYTES <= bytes; at += VEC_BYTES)
        vec_store(out + at, vec_blend(word >> (at / width), branch_vector(a, at, VEC_BYTES),
                                      branch_vector(b, at, VEC_BYTES), width));
    if (at < bytes) {
        const int64_t rest = bytes - at;
        vec_store_part(
            out + at,
            vec_blend(word >> (at / width), branch_vector(a, at, rest), branch_vector(b, at, rest), width),
            rest);
    }
}

typedef struct blending {
    kf_rows out, a, b;
    kf_bit_rows bits;
} blending;

/* Part of a word, at element i of a row. */
ALWAYS_INLINE void blend_part(char *out, int64_t ahead, uint64_t word, branch a, branch b, int64_t i,
                              int64_t count, int width)
{
    blend_word(out + i * width, ahead, word, branch_of_word(a, i * width, true),
               branch_of_word(b, i * width, true), count, width);
}

/* A long row starts with as many elements as align the rest of its stores. */
ALWAYS_INLINE void blend_rows(blending job, branch_kind a_kind, branch_kind b_kind, int width)
{
    const int64_t length = job.bits.length;
    const uint64_t flip = job.bits.flip;
    for (int64_t row = 0; row < job.bits.count; row++) {
        char *out = job.out.first + row * job.out.pitch;
        const uint64_t *words = job.bits.words + row * job.bits.pitch;
        const branch a = branch_of_row(&job.a, a_kind, row, width);
        const branch b = branch_of_row(&job.b, b_kind, row, width);
        const int64_t head =
            length * width >= ALIGNED_ROW_BYTES ? bytes_to_boundary(out, VEC_BYTES) / width : 0;
        int64_t i = head;
        if (head)
            blend_part(out, job.out.ahead, *words ^ flip, a, b, 0, head, width);
        for (; i + KF_WORD_BITS <= length; i += KF_WORD_BITS, words++) {
            const uint64_t word = (head ? kf_word_at(words, head) : *words) ^ flip;
            blend_word(out + i * width, job.out.ahead, word, branch_of_word(a, i * width, word),
                       branch_of_word(b, i * width, ~word), KF_WORD_BITS, width);
        }
        if (i < length)
            blend_part(out, job.out.ahead, kf_word_at(words, head) ^ flip, a, b, i, length - i, width);
    }
}

ALWAYS_INLINE void blend_of_width(const blending *job, bool keeps, int width)
{
    if (keeps && job->a.uniform)
        blend_rows(*job, UNIFORM, KEPT, width);
    else if (keeps)
        blend_rows(*job, VARIED, KEPT, width);
    else if (job->b.uniform)
        blend_rows(*job, UNIFORM, UNIFORM, width);
    else if (job->a.uniform)
        blend_rows(*job, UNIFORM, VARIED, width);
    else
        blend_rows(*job, VARIED, VARIED, width);
}

static void blend(const kf_rows *out, const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, int width)
{
    const bool swaps = b && b->uniform;
    blending job = {*out, swaps ? *b : *a, swaps ? *a : *(b ? b : out), *bits};
    if (swaps)
        job.bits.flip = ~job.bits.flip;
    KF_WITH_WIDTH(width, blend_of_width, &job, !b);
}

#endif
