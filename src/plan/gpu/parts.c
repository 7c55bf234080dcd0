#include "plan/gpu/parts.h"

bool kf_turn_relation(kf_term *term)
{
    if (term->relation != KERF_GT && term->relation != KERF_GE)
        return false;
    const int8_t a = term->a;
    term->a = term->b;
    term->b = a;
    term->relation = term->relation == KERF_GT ? KERF_LT : KERF_LE;
    return true;
}

/* Changes the number of one of the layout's operands into that of its slot, which is added if need be. */
static void slot_for(kf_parts *parts, const kf_layout *layout, int8_t *operand)
{
    kf_slots *slots = &parts->slots;
    if (*operand == KF_NO_OPERAND)
        return;
    /* Only the general kernel reads a tensor that is a branch too. It never has joined rows. */
    int slot = parts->form == KF_FORM_ANY ? 0 : KF_SLOT_LEFT;
    while (slot < slots->count && slots->operands[slot] != &layout->operands[*operand])
        slot++;
    if (slot == slots->count)
        slots->operands[slots->count++] = &layout->operands[*operand];
    *operand = (int8_t)slot;
}

static void gather_term(kf_term *term, kf_parts *parts, const kf_layout *layout)
{
    if (term->kind == KF_TERM_BAND) {
        slot_for(parts, layout, &term->as.band.low.index);
        slot_for(parts, layout, &term->as.band.low.tensor);
        slot_for(parts, layout, &term->as.band.high.index);
        slot_for(parts, layout, &term->as.band.high.tensor);
        return;
    }
    slot_for(parts, layout, &term->a);
    slot_for(parts, layout, &term->b);
}

static const kf_operand *operand_of(int operand, const kf_layout *layout)
{
    return operand == KF_NO_OPERAND ? NULL : &layout->operands[operand];
}

/* The output is as wide as the compared elements, or takes two constants as bytes or bits. */
static bool suits_strips(const kf_select_plan *plan, const kf_layout *layout)
{
    const int compared = layout->operands[plan->terms[0].a].width;
    const int width = layout->operands[KF_OUT].width;
    const bool constants = plan->if_true.operand == KF_NO_OPERAND && plan->if_false.operand == KF_NO_OPERAND;
    return width == compared || (width <= 1 && constants);
}

static kf_form form_of(const kf_select_plan *plan)
{
    if (plan->term_count == 0)
        return KF_FORM_COPY;
    const bool fills = plan->if_true.operand == KF_NO_OPERAND || plan->if_false.operand == KF_NO_OPERAND;
    if (plan->term_count == 1 && plan->terms[0].kind == KF_TERM_MASK)
        return fills ? KF_FORM_MASK_FILL : KF_FORM_MASK_WHERE;
    if (plan->term_count == 1 && plan->terms[0].kind == KF_TERM_COMPARE)
        return suits_strips(plan, &plan->layout) ? KF_FORM_COMPARE : KF_FORM_ANY;
    for (int i = 0; i < plan->term_count; i++)
        if (plan->terms[i].kind != KF_TERM_BAND)
            return KF_FORM_ANY;
    return fills ? KF_FORM_BAND_FILL : KF_FORM_ANY;
}

static void fix_slot(kf_slots *slots, const kf_layout *layout, int8_t *operand)
{
    slots->operands[slots->count++] = operand_of(*operand, layout);
    if (*operand != KF_NO_OPERAND)
        *operand = (int8_t)(slots->count - 1);
}

void kf_gather_parts(kf_parts *parts, const kf_select_plan *plan, int row)
{
    const kf_layout *layout = &plan->layout;
    const kf_form form = parts->form = form_of(plan);
    const bool swaps =
        (form == KF_FORM_MASK_FILL || form == KF_FORM_BAND_FILL) && plan->if_true.operand != KF_NO_OPERAND;
    parts->swapped = swaps;
    parts->if_true = swaps ? plan->if_false : plan->if_true;
    parts->if_false = swaps ? plan->if_true : plan->if_false;

    kf_slots *slots = &parts->slots;
    slots->operands[KF_SLOT_OUT] = &layout->operands[KF_OUT];
    slots->operands[KF_SLOT_COLUMN] = kf_index_along(row);
    slots->operands[KF_SLOT_TRUE] = operand_of(parts->if_true.operand, layout);
    slots->operands[KF_SLOT_FALSE] = operand_of(parts->if_false.operand, layout);
    slots->count = KF_SLOT_LEFT;
    slots->branch_count = 2;
    for (int i = 0; i < plan->term_count; i++) {
        kf_term *term = &parts->terms[i];
        *term = plan->terms[i];
        kf_turn_relation(term);
        if (form == KF_FORM_ANY || form == KF_FORM_BAND_FILL) {
            gather_term(term, parts, layout);
            continue;
        }
        fix_slot(slots, layout, &term->a);
        if (form == KF_FORM_COMPARE)
            fix_slot(slots, layout, &term->b);
    }
}
