#include "cpu/small.h"

#include "cpu/comparison.h"
#include "cpu/threads.h"

enum {
    /* Up to this many short rows take less time one by one than joined in a buffer, */
    FEW_ROWS = 16,
    /* and up to this many planes less than a schedule takes to make. */
    FEW_PLANES = 8,
    MOST_WORDS = 512
};

/* A layout's three axes. */
typedef struct grid {
    int64_t length, rows, planes;
} grid;

static int64_t stride_of(const kf_layout *layout, int number, int axis)
{
    return number != KF_NO_OPERAND && axis < layout->rank ? layout->operands[number].strides[axis] : 0;
}

/* Whether a term is a mask with one byte for each row. */
static bool picks_rows(const kf_term *term, const kf_layout *layout)
{
    return term->kind == KF_TERM_MASK && stride_of(layout, term->a, 0) == 0 &&
           stride_of(layout, term->a, 1) == 1;
}

static bool is_small(const kf_select_plan *plan, grid g)
{
    const kf_layout *layout = &plan->layout;
    const kf_term *term = &plan->terms[0];
    const bool compares = term->kind == KF_TERM_COMPARE && kf_family_of(term->dtype) != KF_COMPLEX;
    if (plan->term_count > 1 || (term->kind != KF_TERM_MASK && !compares))
        return false;
    if (g.planes > FEW_PLANES || (g.length < KF_WORD_BITS && g.rows * g.planes > FEW_ROWS) ||
        kf_words_for(g.length) * g.rows > MOST_WORDS ||
        !(stride_of(layout, term->a, 0) || picks_rows(term, layout)))
        return false;
    for (const kf_operand *o = layout->operands; o < layout->operands + layout->operand_count; o++)
        if (!o->width || g.length * g.rows * g.planes * o->width > KF_SMALL_BYTES ||
            (o->strides[0] != o->width && o->strides[0]))
            return false;
    return true;
}

KF_ALWAYS_INLINE void find_rows(kf_rows *rows, const kf_layout *layout, int number,
                                const kf_element *constant, int64_t plane)
{
    if (number == KF_NO_OPERAND) {
        kf_set_rows(rows, constant, 0, true);
        return;
    }
    const kf_operand *o = &layout->operands[number];
    kf_set_rows(rows, o->base + o->origin + plane * stride_of(layout, number, 2),
                stride_of(layout, number, 1), !o->strides[0]);
}

/* Sets all of bits but its words. */
KF_ALWAYS_INLINE void test_plane(kf_bit_rows *bits, const kf_kernels *kernels, const kf_select_plan *plan,
                                 grid g, int64_t plane)
{
    const kf_term *term = &plan->terms[0];
    kf_rows a, b;
    find_rows(&a, &plan->layout, term->a, NULL, plane);
    find_rows(&b, &plan->layout, term->b, &term->as.constant, plane);
    const bool rows_are_alike = !a.pitch && !b.pitch;
    bits->pitch = rows_are_alike ? 0 : kf_words_for(g.length);
    bits->length = a.uniform ? g.rows : g.length;
    bits->count = a.uniform || rows_are_alike ? 1 : g.rows;
    bits->flip = 0;
    if (term->kind == KF_TERM_MASK)
        kernels->outside(bits, &a, &kf_zero_byte);
    else
        kf_compare_reals(bits, &a, &b, kf_comparison_of(term), kernels);
    if (a.uniform)
        kernels->spread_bits(bits, bits->pitch);
    bits->length = g.length;
    bits->count = g.rows;
    bits->flip ^= term->negated ? UINT64_MAX : 0;
}

/* The blend is described before the test runs, so that its loads need not wait for these stores. */
static void test_and_blend(const kf_kernels *kernels, const kf_select_plan *plan, grid g)
{
    const kf_layout *layout = &plan->layout;
    uint64_t words[MOST_WORDS + 1];
    kf_blend blend;
    blend.bits.words = words;
    blend.width = layout->operands[KF_OUT].width;
    blend.keeps = plan->if_false.operand == KF_OUT;
    blend.streams = false;
    for (int64_t plane = 0; plane < g.planes; plane++) {
        find_rows(&blend.out, layout, KF_OUT, NULL, plane);
        find_rows(&blend.a, layout, plan->if_true.operand, &plan->if_true.constant, plane);
        find_rows(&blend.b, layout, plan->if_false.operand, &plan->if_false.constant, plane);
        if (plane == 0 || stride_of(layout, plan->terms[0].a, 2) || stride_of(layout, plan->terms[0].b, 2))
            test_plane(&blend.bits, kernels, plan, g, plane);
        kernels->blend(&blend);
    }
}

bool kf_select_if_small(kerf_context *ctx, const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const grid g = {layout->extents[0], layout->rank > 1 ? layout->extents[1] : 1,
                    layout->rank > 2 ? layout->extents[2] : 1};
    if (layout->rank > 3 || !is_small(plan, g))
        return false;
    test_and_blend(ctx->state, plan, g);
    kf_report_kernel(ctx, "select small", kf_one_piece(1));
    return true;
}
