#include "plan/count.h"

#include "core/geometry.h"
#include "core/operands.h"
#include "core/view.h"
#include "plan/overlap.h"
#include "plan/term.h"

static double bits_in(const kerf_tensor *t)
{
    int64_t distinct = 1;
    for (int axis = 0; axis < t->rank; axis++)
        distinct *= t->strides[axis] ? t->shape[axis] : 1;
    return (double)distinct * kerf_dtype_bits(t->dtype);
}

static const kerf_tensor *largest_tensor(const kf_reduce_request *request)
{
    kf_operands found;
    found.count = 0;
    kf_find_in_condition(&found, (kerf_condition *)request->condition);
    const kerf_tensor *largest = found.count ? *found.slots[0] : request->out;
    for (int i = 1; i < found.count; i++)
        if (bits_in(*found.slots[i]) > bits_in(largest))
            largest = *found.slots[i];
    return largest;
}

/* The columns are the kept axes that lie inside every reduced one. Where no other kept axis lies inside a
   reduced one, the truths then have exactly the model's order. */
static void follow_model(kf_tally_plan *plan, kf_tally_order *order, const kf_reduce_request *request,
                         const kerf_tensor *model)
{
    const kerf_tensor *out = request->out;
    const int rank = out->rank;
    kerf_tensor *truths = &order->truths;
    *truths = kf_row_major(KERF_BIT, out->device, rank, request->shape.extents);
    kf_pack_like(truths, model, 0);
    plan->reduction = request->reduction;
    plan->length = plan->columns = 1;
    order->turned = 0;
    for (int axis = 0; axis < rank; axis++) {
        order->turned |= (kf_axes)(kf_broadcast_stride(model, axis, rank) < 0) << axis;
        if (!kf_has_axis(request->reduced, axis) || truths->shape[axis] == 1)
            continue;
        if (plan->length == 1 || truths->strides[axis] < plan->columns)
            plan->columns = truths->strides[axis];
        plan->length *= truths->shape[axis];
    }
    plan->outer = kf_product(rank, out->shape) / plan->columns;

    kf_axes inner = request->reduced;
    for (int axis = 0; axis < rank; axis++)
        inner |= (kf_axes)(truths->strides[axis] < plan->columns) << axis;
    kf_pack_like(truths, model, inner);
    const kerf_dtype dtype = request->reduction == KF_REDUCE_COUNT ? KERF_I64 : KERF_BOOL;
    order->results = kf_row_major(dtype, out->device, rank, out->shape);
    kf_pack_like(&order->results, model, 0);
}

void kf_plan_tally(kf_tally_plan *plan, kf_tally_order *order, const kf_reduce_request *request,
                   bool may_transpose)
{
    const kerf_tensor *largest = largest_tensor(request);
    follow_model(plan, order, request, largest);
    /* Rearranging the results writes and reads them once more. */
    if (!may_transpose || 2 * bits_in(&order->results) <= bits_in(largest))
        return;
    kerf_tensor out = *request->out;
    kf_turn(&out, order->turned);
    if (!kf_lies_like(&out, &order->results))
        follow_model(plan, order, request, request->out);
}

static bool is_apart_from_inputs(const kerf_tensor *results, const kerf_condition *condition)
{
    kf_operands found;
    found.count = 0;
    kf_find_in_condition(&found, (kerf_condition *)condition);
    bool apart = true;
    for (int i = 0; i < found.count; i++)
        apart &= kf_are_apart(results, *found.slots[i]);
    return apart;
}

static bool is_steady_along(const kf_direct_tally_plan *plan, int axis)
{
    const int other = plan->term.a == plan->row ? plan->term.b : plan->term.a;
    return other == KF_NO_OPERAND || plan->layout.operands[other].strides[axis] == 0;
}

static bool suits_short_rows(const kf_direct_tally_plan *plan)
{
    const kf_operand *row = &plan->layout.operands[plan->row];
    const int64_t *extents = plan->layout.extents;
    return plan->layout.rank > 1 && is_steady_along(plan, 1) &&
           row->strides[1] <= extents[0] * row->strides[0] + KF_LONGEST_SKIP &&
           extents[1] * row->strides[1] >= KF_SHORTEST_RUN_OF_ROWS;
}

static bool suits_columns(const kf_direct_tally_plan *plan)
{
    const kf_operand *row = &plan->layout.operands[plan->row];
    return row->strides[0] == row->width && row->width <= KF_WIDEST_DIRECT_COLUMN &&
           is_steady_along(plan, plan->down) &&
           plan->layout.extents[0] * row->width >= KF_SHORTEST_DIRECT_ROW &&
           plan->layout.extents[plan->down] >= KF_FEWEST_DIRECT_ROWS;
}

/* For a layout that follows the rows. */
static bool choose_way(kf_direct_tally_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    for (int i = KF_OUT + 1; i < layout->operand_count; i++)
        if (kf_layout_alignment(layout, i, 0) < layout->operands[i].width)
            return false;
    const kf_operand *row = &layout->operands[plan->row];
    const int64_t step = row->strides[0];
    const kf_axes reduced =
        kf_all_axes(layout->rank) & ~kf_varying_axes(&layout->operands[KF_OUT], layout->rank);
    if (!reduced || !is_steady_along(plan, 0) || step == 0 ||
        step > kf_min((int64_t)KF_COMBED_COLUMNS * row->width, KF_LONGEST_SKIP))
        return false;
    plan->down = kf_first_axis(reduced);
    plan->way = plan->down                                         ? KF_DOWN_COLUMNS
                : layout->extents[0] * step < KF_SHORTEST_BYTE_ROW ? KF_ALONG_SHORT_ROWS
                                                                   : KF_ALONG_ROWS;
    return plan->way == KF_ALONG_ROWS ||
           (!kf_later_axes(reduced) && (plan->down ? suits_columns(plan) : suits_short_rows(plan)));
}

bool kf_plan_direct_tally(kf_direct_tally_plan *plan, const kf_reduce_request *request,
                          const kerf_tensor *results)
{
    if (request->condition->count != 1 || !is_apart_from_inputs(results, request->condition))
        return false;
    kf_layout *layout = &plan->layout;
    kf_term *term = &plan->term;
    kf_layout_init(layout, request->shape.rank, request->shape.extents);
    kf_layout_append(layout, results);
    kf_lower_term(term, layout, &request->condition->terms[0]);
    if (term->kind == KF_TERM_MASK && layout->operands[term->a].width) {
        term->kind = KF_TERM_COMPARE;
        term->negated ^= true;
        term->dtype = KERF_U8;
        term->relation = KERF_EQ;
        term->as.constant = (kf_element){{0, 0}};
    }
    if (term->kind != KF_TERM_COMPARE || term->a == term->b)
        return false;
    const bool right_is_larger =
        term->b != KF_NO_OPERAND && layout->operands[term->b].size > layout->operands[term->a].size;
    plan->row = right_is_larger ? term->b : term->a;
    plan->reduction = request->reduction;
    kf_layout_merge(layout);
    kf_layout_follow(layout, plan->row);
    return choose_way(plan);
}

bool kf_find_truths(kf_truths *truths, const kerf_condition *condition, const kerf_tensor *dense,
                    kf_axes turned)
{
    const kerf_term *term = &condition->terms[0];
    if (condition->count != 1 || term->kind != KERF_TERM_MASK || kf_width(term->a->dtype) > 1 ||
        term->a->rank != dense->rank)
        return false;
    kerf_tensor mask = *term->a;
    kf_turn(&mask, turned);
    if (!kf_lies_like(&mask, dense) || mask.bit_offset % 8 != 0)
        return false;
    const kf_span span = kf_span_of(&mask);
    *truths = (kf_truths){(const char *)mask.data + span.first, span.end - span.first, kf_width(mask.dtype),
                          term->negated};
    return (uintptr_t)truths->data % KF_TRUTH_ALIGNMENT == 0 && truths->size >= KF_TRUTH_BYTES;
}
