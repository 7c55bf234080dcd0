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

KF_ALWAYS_INLINE branch branch_of_row(const kf_rows *rows, branch_kind kind, int64_t row, int width)
{
    branch s = {kind, rows->first + row * rows->pitch, rows->ahead, {0}};
    if (kind == UNIFORM)
        s.value = vec_load_splat(s.from, width);
    return s;
}

KF_ALWAYS_INLINE branch branch_of_word(branch s, uint64_t wanted)
{
    if (s.kind == VARIED)
        s.from = __builtin_expect_with_probability(wanted != 0, true, 0.5) ? s.from : decoy;
    return s;
}

KF_ALWAYS_INLINE vec branch_vector(branch s, int64_t at, int64_t bytes)
{
    if (s.kind == UNIFORM)
        return s.value;
    return bytes == VEC_BYTES ? vec_load(s.from + at) : vec_load_part(s.from + at, bytes);
}

/* Whatever this tile skips, the next is likely to skip too, so only what is touched is prefetched. */
KF_ALWAYS_INLINE void blend_word(char *out, int64_t ahead, uint64_t word, branch a, branch b, int64_t count,
                                 bool streams, int width)
{
    const int64_t bytes = count * width;
    if (b.kind == KEPT && !(word & kf_low_bits(count)))
        return;
    if (!streams)
        prefetch_run(out, bytes, ahead);
    if (a.kind == VARIED)
        prefetch_run(a.from, bytes, a.ahead);
    if (b.kind == VARIED)
        prefetch_run(b.from, bytes, b.ahead);
    int64_t at = 0;
    for (; at + VEC_BYTES <= bytes; at += VEC_BYTES) {
        const vec v = vec_blend(word >> (at / width), branch_vector(a, at, VEC_BYTES),
                                branch_vector(b, at, VEC_BYTES), width);
        if (streams && at + VEC_BYTES <= (bytes & -KF_LINE_BYTES))
            vec_stream(out + at, v);
        else
            vec_store(out + at, v);
    }
    if (at < bytes) {
        const int64_t rest = bytes - at;
        vec_store_part(
            out + at,
            vec_blend(word >> (at / width), branch_vector(a, at, rest), branch_vector(b, at, rest), width),
            rest);
    }
}

/* The place that a blend has reached in a row. */
typedef struct blend_place {
    char *out;
    int64_t ahead;
    branch a, b;
} blend_place;

KF_ALWAYS_INLINE void blend_onwards(blend_place *p, uint64_t word, int64_t count, bool streams, int width)
{
    blend_word(p->out, p->ahead, word, branch_of_word(p->a, word), branch_of_word(p->b, ~word), count,
               streams, width);
    p->out += count * width;
    p->a.from += p->a.kind == UNIFORM ? 0 : count * width;
    p->b.from += p->b.kind == UNIFORM ? 0 : count * width;
}

/* For whole words of bits that start shift bits into each. */
KF_ALWAYS_INLINE void blend_words(blend_place *p, const uint64_t *words, int64_t count, int64_t shift,
                                  uint64_t flip, bool streams, int width)
{
    for (const uint64_t *end = words + count; words != end; words++)
        blend_onwards(p, kf_word_at(words, shift) ^ flip, KF_WORD_BITS, streams, width);
}

/* If it aligns, a row starts with as many elements as bring the rest to a cache line. */
KF_ALWAYS_INLINE void blend_row(blend_place p, const uint64_t *words, kf_bit_rows bits, bool aligns,
                                bool streams, int width)
{
    const int64_t head = aligns ? bytes_to_boundary(p.out, KF_LINE_BYTES) / width : 0;
    const uint64_t rest = (uint64_t)(bits.length - head);
    const int64_t count = (int64_t)(rest / KF_WORD_BITS), tail = (int64_t)(rest % KF_WORD_BITS);
    if (head)
        blend_onwards(&p, *words ^ bits.flip, head, false, width);
    if (streams)
        blend_words(&p, words, count, head, bits.flip, true, width);
    else if (head)
        blend_words(&p, words, count, head, bits.flip, false, width);
    else
        blend_words(&p, words, count, 0, bits.flip, false, width);
    if (tail)
        blend_onwards(&p, kf_word_at(words + count, head) ^ bits.flip, tail, streams, width);
}

KF_ALWAYS_INLINE void blend_rows(kf_blend job, branch_kind a_kind, branch_kind b_kind, int width)
{
    const bool aligns = job.bits.length * width >= ALIGNED_ROW_BYTES &&
                        ((uintptr_t)job.out.first | (uintptr_t)job.out.pitch) % width == 0;
    const bool streams = STREAMS && b_kind != KEPT && job.streams && aligns;
    for (int64_t row = 0; row < job.bits.count; row++) {
        const blend_place p = {job.out.first + row * job.out.pitch, job.out.ahead,
                               branch_of_row(&job.a, a_kind, row, width),
                               branch_of_row(&job.b, b_kind, row, width)};
        blend_row(p, job.bits.words + row * job.bits.pitch, job.bits, aligns, streams, width);
    }
}

KF_ALWAYS_INLINE kf_blend with_uniform_first(const kf_blend *given)
{
    kf_blend job = *given;
    if (given->b.uniform) {
        job.a = given->b;
        job.b = given->a;
        job.bits.flip = ~job.bits.flip;
    }
    return job;
}

KF_ALWAYS_INLINE void blend_of_width(const kf_blend *job, int width)
{
    if (job->keeps && job->a.uniform)
        blend_rows(*job, UNIFORM, KEPT, width);
    else if (job->keeps)
        blend_rows(*job, VARIED, KEPT, width);
    else if (job->a.uniform && job->b.uniform)
        blend_rows(*job, UNIFORM, UNIFORM, width);
    else if (job->a.uniform || job->b.uniform)
        blend_rows(with_uniform_first(job), UNIFORM, VARIED, width);
    else
        blend_rows(*job, VARIED, VARIED, width);
}

__attribute__((noinline)) static void blend_every_word(const kf_blend *job)
{
    KF_WITH_WIDTH(job->width, blend_of_width, job);
}

/* For rows that are alike. Cuts off the words at each end that keep their elements. */
__attribute__((noinline)) static void blend_trimmed(const kf_blend *whole)
{
    kf_blend job = *whole;
    kf_bit_rows *bits = &job.bits;
    int64_t first = 0, last = kf_words_for(bits->length) - 1;
    while (first < last && bits->words[first] == bits->flip)
        first++;
    for (; first < last &&
           !((bits->words[last] ^ bits->flip) & kf_low_bits(bits->length - last * KF_WORD_BITS));
         last--)
        bits->length = last * KF_WORD_BITS;
    bits->words += first;
    bits->length -= first * KF_WORD_BITS;
    job.b.first = job.out.first += first * KF_WORD_BITS * job.width;
    job.a.first += job.a.uniform ? 0 : first * KF_WORD_BITS * job.width;
    blend_every_word(&job);
}

KF_ALWAYS_INLINE vec first_vector(const kf_rows *rows, int64_t bytes, int width)
{
    return rows->uniform ? vec_load_splat(rows->first, width) : vec_load_part(rows->first, bytes);
}

KF_ALWAYS_INLINE void blend_one_vector(const kf_blend *job, int width)
{
    const int64_t bytes = job->bits.length * width;
    const vec a = first_vector(&job->a, bytes, width), b = first_vector(&job->b, bytes, width);
    vec_store_part(job->out.first, vec_blend(*job->bits.words ^ job->bits.flip, a, b, width), bytes);
}

/* Entering the loops costs three times as much as a blend that fits one vector. */
static void blend(const kf_blend *job)
{
    if (job->bits.count == 1 && job->bits.length * job->width <= VEC_BYTES)
        KF_WITH_WIDTH(job->width, blend_one_vector, job);
    else if (job->keeps && !job->bits.pitch && job->bits.count > 1)
        blend_trimmed(job);
    else
        blend_every_word(job);
}

#endif
