#include "cpu/unplanned.h"

#include "core/geometry.h"
#include "cpu/comparison.h"
#include "cpu/small.h"
#include "cpu/threads.h"
#include "engine/engine.h"

enum {
    /* Up to this many elements are copied one by one in less time than a route takes to plan. */
    FEW_ELEMENTS = 48
};

/* A tensor's first element, or a scalar's bits, which are then kept in constant. */
KF_ALWAYS_INLINE char *data_of(const kerf_value *value, kf_element *constant, kerf_dtype dtype)
{
    if (value->kind == KERF_VALUE_TENSOR)
        return value->as.tensor->data;
    kf_scalar_store(constant, value, dtype);
    return (char *)constant;
}

/* The loops count elements. Returns false if a copy has too many elements, or needs a third loop. */
KF_ALWAYS_INLINE bool find_loops(kf_loop *inner, kf_loop *outer, const kerf_tensor *out, const kerf_value *x)
{
    *inner = *outer = (kf_loop){1, 0, 0};
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        const kf_loop next = {
            out->shape[axis], out->strides[axis],
            x->kind == KERF_VALUE_TENSOR ? kf_broadcast_stride(x->as.tensor, axis, out->rank) : 0};
        if (next.count == 1)
            continue;
        if (inner->count == 1)
            *inner = next;
        else if (outer->count == 1)
            *outer = next;
        else if (next.to == outer->to * outer->count && next.from == outer->from * outer->count)
            outer->count *= next.count;
        else
            return false;
    }
    return inner->count * outer->count <= FEW_ELEMENTS;
}

KF_ALWAYS_INLINE void copy_grid(char *to, const char *from, kf_loop inner, kf_loop outer, int width)
{
    for (int64_t row = 0; row < outer.count; row++) {
        int64_t written = row * outer.to, read = row * outer.from, left = inner.count;
        do {
            memcpy(to + written * width, from + read * width, width);
            written += inner.to;
            read += inner.from;
        } while (--left);
    }
}

__attribute__((noinline)) static kerf_status copy_if_few(kerf_context *ctx, const kf_select_request *request)
{
    const kerf_tensor *out = request->out;
    const kerf_value *x = &request->if_true;
    kf_loop inner, outer;
    if (out->dtype == KERF_BIT ||
        (x->kind == KERF_VALUE_TENSOR &&
         (x->as.tensor->dtype == KERF_BIT || x->as.tensor->data == out->data)) ||
        !find_loops(&inner, &outer, out, x))
        return kf_engine_select(ctx, request);
    kf_element constant;
    const char *from = data_of(x, &constant, out->dtype);
    ctx->report.merged.rank = outer.count > 1 ? 2 : 1;
    ctx->report.merged.extents[0] = inner.count;
    ctx->report.merged.extents[1] = outer.count;
    kf_report_kernel(ctx, "copy small", kf_one_piece(1));
    KF_WITH_WIDTH(kf_width(out->dtype), copy_grid, out->data, from, inner, outer);
    return KERF_OK;
}

/* Returns false, having written no words, unless the term compares real numbers and depends on them. */
KF_ALWAYS_INLINE bool compare_flat(kf_bit_rows *bits, const kerf_term *given, const kf_kernels *kernels)
{
    const kerf_dtype dtype = given->a->dtype;
    const kerf_value *b = &given->as.compare.b;
    if (kf_family_of(dtype) == KF_TRUTH || kf_family_of(dtype) == KF_COMPLEX)
        return false;
    kf_element constant;
    kf_scalar_test test = {.relation = given->as.compare.relation};
    if (b->kind != KERF_VALUE_TENSOR)
        test = kf_scalar_compare(&constant, test.relation, b, dtype);
    if (test.is_fixed)
        return false;
    const kf_comparison comparison = {dtype, test.relation == KERF_NE ? KERF_EQ : test.relation, false};
    const kf_rows a = {.first = given->a->data};
    if (b->kind == KERF_VALUE_TENSOR)
        kf_compare_reals(bits, &a, &(kf_rows){.first = b->as.tensor->data}, comparison, kernels);
    else
        kf_compare_with_element(bits, &a, (const char *)&constant, comparison, kernels);
    bits->flip ^= test.relation == KERF_NE ? UINT64_MAX : 0;
    return true;
}

KF_ALWAYS_INLINE bool test_flat(kf_bit_rows *bits, const kerf_term *term, const kf_kernels *kernels)
{
    if (term->kind == KERF_TERM_COMPARE)
        return compare_flat(bits, term, kernels);
    if (term->kind != KERF_TERM_MASK || kf_width(term->a->dtype) != 1)
        return false;
    kernels->outside(bits, &(kf_rows){.first = term->a->data}, &kf_zero_byte);
    return true;
}

KF_ALWAYS_INLINE void find_row(kf_rows *row, const kerf_value *value, kf_element *constant, kerf_dtype dtype)
{
    kf_set_rows(row, data_of(value, constant, dtype), 0, value->kind != KERF_VALUE_TENSOR);
}

/* The blend is described before the test runs, so that its loads need not wait for these stores. */
__attribute__((noinline)) static kerf_status select_flat(kerf_context *ctx, const kf_select_request *request)
{
    const kf_kernels *kernels = ctx->state;
    const kerf_tensor *out = request->out;
    const kerf_term *term = &request->condition->terms[0];
    uint64_t words[KF_SMALL_BYTES / KF_WORD_BITS + 1];
    kf_element constants[2];
    kf_blend blend;
    blend.out = (kf_rows){.first = out->data};
    /* A branch that is the output goes second, where it can be kept. */
    const bool swaps =
        request->if_true.kind == KERF_VALUE_TENSOR && request->if_true.as.tensor->data == out->data;
    find_row(&blend.a, swaps ? &request->if_false : &request->if_true, &constants[0], out->dtype);
    find_row(&blend.b, swaps ? &request->if_true : &request->if_false, &constants[1], out->dtype);
    blend.bits = (kf_bit_rows){.words = words, .length = request->flat_count, .count = 1};
    blend.width = kf_width(out->dtype);
    blend.keeps = blend.b.first == out->data;
    blend.streams = false;
    if (!test_flat(&blend.bits, term, kernels))
        return kf_engine_select(ctx, request);
    if (term->negated != swaps)
        blend.bits.flip = ~blend.bits.flip;
    ctx->report.merged.rank = 1;
    ctx->report.merged.extents[0] = request->flat_count;
    kf_report_kernel(ctx, "select small", kf_one_piece(1));
    kernels->blend(&blend);
    return KERF_OK;
}

/* No term of a flat request is a band, so each has a tensor. */
static bool is_small_and_flat(const kf_select_request *request)
{
    if (!request->flat_count || request->condition->count > 1)
        return false;
    const int64_t widest =
        kf_max(kf_width(request->out->dtype), kf_width(request->condition->terms[0].a->dtype));
    return request->flat_count * widest <= KF_SMALL_BYTES;
}

kerf_status kf_cpu_select_request(kerf_context *ctx, const kf_select_request *request)
{
    if (request->strategy == KF_STAGED || request->strategy == KF_SWAPPED)
        return kf_engine_select(ctx, request);
    if (!request->condition)
        return copy_if_few(ctx, request);
    return is_small_and_flat(request) ? select_flat(ctx, request) : kf_engine_select(ctx, request);
}
