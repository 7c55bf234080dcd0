#include "cpu/small.h"

#include "cpu/comparison.h"
#include "cpu/threads.h"

enum {
    /* Up to this many short rows take less time one by one than joined in a buffer. */
    FEW_ROWS = 16,
    /* Of an operand. Less is not worth a second thread. */
    MOST_BYTES = 64 << 10,
    MOST_WORDS = 512
};

static bool is_small(const kf_select_plan *plan, int64_t length, int64_t rows)
{
    const kf_layout *layout = &plan->layout;
    const kf_term *term = &plan->terms[0];
    const bool compares = term->kind == KF_TERM_COMPARE && kf_family_of(term->dtype) != KF_COMPLEX;
    if (plan->term_count > 1 || (term->kind != KF_TERM_MASK && !compares))
        return false;
    if ((length < KF_WORD_BITS && rows > FEW_ROWS) || kf_words_for(length) * rows > MOST_WORDS ||
        !layout->operands[term->a].strides[0])
        return false;
    for (const kf_operand *o = layout->operands; o < layout->operands + layout->operand_count; o++)
        if (!o->width || length * rows * o->width > MOST_BYTES ||
            (o->strides[0] != o->width && o->strides[0]))
            return false;
    return true;
}

KF_ALWAYS_INLINE void find_rows(kf_rows *rows, const kf_layout *layout, int number,
                                const kf_element *constant)
{
    if (number == KF_NO_OPERAND) {
        kf_set_rows(rows, constant, 0, true);
        return;
    }
    const kf_operand *o = &layout->operands[number];
    kf_set_rows(rows, o->base + o->origin, layout->rank > 1 ? o->strides[1] : 0, !o->strides[0]);
}

/* The blend is described before the test runs, so that its loads need not wait for these stores. */
static void test_and_blend(const kf_kernels *kernels, const kf_select_plan *plan, int64_t length,
                           int64_t rows)
{
    const kf_layout *layout = &plan->layout;
    const kf_term *term = &plan->terms[0];
    kf_rows a, b;
    find_rows(&a, layout, term->a, NULL);
    find_rows(&b, layout, term->b, &term->as.constant);
    const bool rows_are_alike = !a.pitch && !b.pitch;
    uint64_t words[MOST_WORDS + 1];
    kf_blend blend;
    find_rows(&blend.out, layout, KF_OUT, NULL);
    find_rows(&blend.a, layout, plan->if_true.operand, &plan->if_true.constant);
    find_rows(&blend.b, layout, plan->if_false.operand, &plan->if_false.constant);
    blend.bits =
        (kf_bit_rows){words, rows_are_alike ? 0 : kf_words_for(length), length, rows_are_alike ? 1 : rows, 0};
    blend.width = layout->operands[KF_OUT].width;
    blend.keeps = plan->if_false.operand == KF_OUT;
    blend.streams = false;
    if (term->kind == KF_TERM_MASK)
        kernels->outside(&blend.bits, &a, &kf_zero_byte);
    else
        kf_compare_reals(&blend.bits, &a, &b, kf_comparison_of(term), kernels);
    blend.bits.count = rows;
    if (term->negated)
        blend.bits.flip = ~blend.bits.flip;
    kernels->blend(&blend);
}

bool kf_select_if_small(kerf_context *ctx, const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const int64_t length = layout->extents[0], rows = layout->rank > 1 ? layout->extents[1] : 1;
    if (layout->rank > 2 || !is_small(plan, length, rows))
        return false;
    test_and_blend(ctx->state, plan, length, rows);
    kf_report_kernel(ctx, "select small", kf_one_piece(1));
    return true;
}
