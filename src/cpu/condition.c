#include "cpu/condition.h"

#include "cpu/band.h"
#include "cpu/comparison.h"
#include "cpu/plane.h"

const uint64_t kf_no_bits[KF_TILE_WORDS];

static unsigned truth_table(const kf_term *term, const kf_kernels *kernels)
{
    static const uint8_t tables[] = {
        [KERF_EQ] = 0x9, [KERF_LT] = 0x2, [KERF_LE] = 0xB, [KERF_GT] = 0x4, [KERF_GE] = 0xD};
    if (term->kind != KF_TERM_CLOSE)
        return tables[term->relation];
    /* The kernel sees to the floating-point mode. */
    char lefts[] = {0, 0, 1, 1};
    char rights[] = {0, 1, 0, 1};
    uint64_t table = 0;
    const kf_closeness closeness = {&kf_dtypes[KERF_U8], term->as.close.scalar, term->as.close.tolerance};
    kernels->close(&(kf_bit_rows){.words = &table, .length = sizeof lefts, .count = 1},
                   &(kf_rows){.first = lefts}, term->b == KF_NO_OPERAND ? NULL : &(kf_rows){.first = rights},
                   &closeness);
    return (unsigned)table;
}

void kf_plan_tests(kf_tests *tests, const kf_select_plan *plan, const kf_walk *walk)
{
    const kf_frame frame = walk->schedule.frame;
    tests->count = plan->term_count;
    tests->varying = 0;
    for (int i = 0; i < plan->term_count; i++) {
        kf_test *test = &tests->tests[i];
        const kf_term *term = test->term = &plan->terms[i];
        const kf_axes varying = kf_term_axes(term, walk->layout);
        tests->varying |= varying;
        const kf_axes across = frame.across & varying ? frame.across : 0;
        test->frame = frame.along & varying ? (kf_frame){frame.along, across, frame.planes & across}
                                            : (kf_frame){.along = across};
        if (term->kind == KF_TERM_TRUE || term->kind == KF_TERM_BAND)
            continue;
        if (term->kind != KF_TERM_MASK && kf_family_of(term->dtype) == KF_TRUTH)
            test->table = truth_table(term, walk->kernels);
        test->a_buffer = term->a == plan->if_false.operand;
        kf_plan_feed(&test->a, walk, term->a, test->frame, false);
        if (term->b != KF_NO_OPERAND)
            kf_plan_feed(&test->b, walk, term->b, test->frame, term->kind == KF_TERM_COMPARE);
    }
}

KF_ALWAYS_INLINE kf_bit_rows rows_of_frame(uint64_t *words, kf_frame frame, const kf_tiling *tiling,
                                           const kf_tile *tile)
{
    kf_bit_rows bits = {.length = kf_frame_size(tiling, frame.along, tile->extents), .count = 1};
    bits.words = words;
    if (frame.across) {
        bits.pitch = kf_words_for(kf_frame_size(tiling, frame.along, tiling->extents));
        bits.count = kf_frame_size(tiling, frame.across, tile->extents);
    }
    return bits;
}

static void compare_rows(kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, const kf_term *term,
                         const kf_kernels *kernels, uint64_t *spare)
{
    if (term->kind == KF_TERM_CLOSE) {
        const kf_closeness closeness = {&kf_dtypes[term->dtype], term->as.close.scalar,
                                        term->as.close.tolerance};
        kernels->close(bits, a, b->uniform ? NULL : b, &closeness);
    } else if (kf_family_of(term->dtype) == KF_COMPLEX) {
        kf_compare_complex(bits, a, b, term, kernels, spare);
    } else {
        kf_compare_reals(bits, a, b, kf_comparison_of(term), kernels);
    }
}

static void compare_elements(kf_bit_rows *bits, const kf_test *test, const kf_walk *walk, kf_workspace *space)
{
    const kf_term *term = test->term;
    kf_rows a, b;
    kf_read_rows(&a, &test->a, &space->tile, &space->buffers[test->a_buffer]);
    if (term->b == KF_NO_OPERAND)
        kf_set_rows(&b, &term->as.constant, 0, true);
    else
        kf_read_rows(&b, &test->b, &space->tile, &space->buffers[!test->a_buffer]);
    char *a_start = a.first, *b_start = b.first;
    kf_plane plane;
    kf_first_plane(&plane, bits, a.strides || b.strides, test->frame, &walk->schedule.tiling, &space->tile);
    do {
        a.first = kf_plane_start(&plane, a_start, &a);
        b.first = kf_plane_start(&plane, b_start, &b);
        compare_rows(&plane.bits, &a, &b, term, walk->kernels, space->spare);
    } while (kf_next_plane(&plane, &space->tile));
    bits->flip = plane.bits.flip;
}

static void compare_truths(kf_bit_rows *bits, const kf_test *test, const kf_walk *walk, kf_workspace *space)
{
    kf_bit_rows other = *bits;
    kf_read_truths(bits, &test->a, walk, &space->tile, space->buffers);
    if (test->term->b != KF_NO_OPERAND) {
        other.words = space->spare;
        kf_read_truths(&other, &test->b, walk, &space->tile, space->buffers);
    }
    uint64_t answers[2][2];
    for (int i = 0; i < 4; i++)
        answers[i / 2][i % 2] = (test->table >> i) & 1 ? UINT64_MAX : 0;
    for (int64_t i = 0, words = kf_words_taken(bits); i < words; i++) {
        const uint64_t a = bits->words[i], b = other.words[i];
        bits->words[i] = (~a & ~b & answers[0][0]) | (~a & b & answers[0][1]) | (a & ~b & answers[1][0]) |
                         (a & b & answers[1][1]);
    }
}

/* The result has the shape of the tile, and gets the term's bits. */
static void evaluate_term(kf_bit_rows *result, const kf_test *test, const kf_walk *walk, kf_workspace *space)
{
    const kf_term *term = test->term;
    kf_bit_rows bits = rows_of_frame(space->term, test->frame, &walk->schedule.tiling, &space->tile);
    const uint64_t negation = term->negated ? UINT64_MAX : 0;
    bool answer = true;
    if (term->kind == KF_TERM_TRUE ||
        (term->kind == KF_TERM_BAND && kf_band_is_uniform(&answer, term, walk, &space->tile))) {
        result->words = (uint64_t *)kf_no_bits;
        result->pitch = 0;
        result->flip = answer ? ~negation : negation;
        return;
    }
    if (term->kind == KF_TERM_MASK)
        kf_read_truths(&bits, &test->a, walk, &space->tile, space->buffers);
    else if (term->kind == KF_TERM_BAND)
        kf_draw_band(&bits, term, test->frame, walk, &space->tile);
    else if (kf_family_of(term->dtype) == KF_TRUTH)
        compare_truths(&bits, test, walk, space);
    else
        compare_elements(&bits, test, walk, space);

    if (test->frame.along != walk->schedule.frame.along) {
        bits.pitch = bits.length > 1 ? result->pitch : 0;
        walk->kernels->spread_bits(&bits, kf_words_for(result->length));
    }
    result->words = bits.words;
    result->pitch = bits.pitch;
    result->flip = bits.flip ^ negation;
}

static void join_words(uint64_t *restrict result, uint64_t *restrict chosen, const uint64_t *term,
                       uint64_t flip, int64_t count, kf_join join)
{
    if (join == KF_JOIN_THEN)
        memcpy(chosen, result, count * sizeof *result);
    for (int64_t i = 0; i < count; i++) {
        if (join == KF_JOIN_OR)
            result[i] |= term[i] ^ flip;
        else if (join == KF_JOIN_XOR)
            result[i] ^= term[i] ^ flip;
        else if (join == KF_JOIN_ELSE)
            result[i] |= (term[i] ^ flip) & ~chosen[i];
        else
            result[i] &= term[i] ^ flip;
    }
}

static void join_terms(const kf_bit_rows *result, const kf_tests *tests, const kf_walk *walk,
                       kf_workspace *space)
{
    kf_fill_words(result->words, kf_words_taken(result), UINT64_MAX);
    for (int i = 0; i < tests->count; i++) {
        kf_bit_rows term = {NULL, result->pitch, result->length, result->count, 0};
        evaluate_term(&term, &tests->tests[i], walk, space);
        const bool alike = term.pitch == result->pitch;
        const int64_t words = alike ? kf_words_taken(result) : kf_words_for(result->length);
        for (int64_t row = 0; row < (alike ? 1 : result->count); row++)
            join_words(result->words + row * result->pitch, space->chosen + row * result->pitch, term.words,
                       term.flip, words, tests->tests[i].term->join);
    }
}

void kf_evaluate(kf_bit_rows *result, const kf_tests *tests, const kf_walk *walk, kf_workspace *space)
{
    *result = rows_of_frame(space->result, walk->schedule.frame, &walk->schedule.tiling, &space->tile);
    if (tests->count == 1 && tests->tests[0].term->join == KF_JOIN_AND)
        evaluate_term(result, &tests->tests[0], walk, space);
    else
        join_terms(result, tests, walk, space);
}
