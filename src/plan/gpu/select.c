/* Chooses how a select goes. The rules were fitted to an H100's sweep. A wrong choice costs only speed. */
#include "plan/gpu/select.h"

#include "plan/gpu/schedule.h"
#include "plan/gpu/tuning.h"

/* What the rules ask of a layout. An input counts if it is large enough to take a share of the time. */
typedef struct traits {
    int64_t row_bytes; /* of the output */
    int64_t run_bytes; /* that lie side by side there */
    int widest;
    bool ragged;     /* the output's rows do not all start and end at sectors */
    bool transposed; /* some input runs across the rows */
    bool stepped;    /* or skips elements along them */
    bool gathered;   /* some input does either, whether it counts or not */
    bool outer;      /* no input counts */
} traits;

static traits traits_of(const kf_layout *layout)
{
    const kf_operand *out = &layout->operands[KF_OUT];
    traits t = {.row_bytes = layout->extents[0] * out->width,
                .run_bytes = out->width,
                .widest = out->width,
                .outer = true};
    t.ragged = t.row_bytes % KF_SECTOR_BYTES != 0 || kf_layout_alignment(layout, KF_OUT, 1) < KF_VECTOR_BYTES;
    for (int axis = 0; axis < layout->rank && out->strides[axis] == t.run_bytes; axis++)
        t.run_bytes *= layout->extents[axis];
    for (const kf_operand *input = out + 1; input < out + layout->operand_count; input++) {
        t.gathered |= input->width && kf_abs(input->strides[0]) > input->width;
        if (!input->base || input->size <= kf_layout_count(layout) / KF_WARP)
            continue;
        const bool transposed = input->width && kf_cross_axis(layout, input, input->strides[0]) != KF_NO_AXIS;
        t.transposed |= transposed;
        t.stepped |= !transposed && kf_abs(input->strides[0]) > kf_max(input->width, 1);
        t.widest = (int)kf_max(t.widest, input->width);
        t.outer = false;
    }
    return t;
}

static bool suits_joining(const kf_select_plan *plan, const traits *t)
{
    const int64_t length = plan->layout.extents[0];
    const int64_t longest =
        plan->if_false.operand == KF_OUT ? KF_LONGEST_KEPT_BYTES : KF_LONGEST_JOINED_BYTES;
    return (t->ragged || length < KF_GROUP) && !t->transposed && length >= KF_SHORTEST_JOINED_ROW &&
           t->row_bytes >= KF_SHORTEST_JOINED_BYTES && t->row_bytes <= longest;
}

static bool has_short_rows(const traits *t)
{
    return t->row_bytes < (t->ragged ? KF_RAGGED_ROW_BYTES : KF_SHORT_ROW_BYTES);
}

/* Tiles read all of every input, whatever the condition discards, and take several instructions for each
   element. Columns do as well with wide elements. */
static bool suits_tiles(const kf_select_plan *plan, const traits *t)
{
    const bool narrow = t->widest <= 2;
    if (t->run_bytes < KF_TILED_RUN_BYTES)
        return false;
    if (plan->term_count == 0)
        return t->outer ? narrow && (t->gathered || has_short_rows(t)) : t->transposed || has_short_rows(t);
    if (plan->terms[0].kind == KF_TERM_MASK)
        return narrow && (t->transposed ? t->ragged : t->row_bytes < KF_MASKED_ROW_BYTES);
    return t->widest < KF_VECTOR_BYTES &&
           (t->transposed || t->stepped || (t->gathered && narrow) ||
            (has_short_rows(t) && plan->layout.operands[KF_OUT].width <= 2 && (narrow || !t->outer)));
}

static bool has_limit_tensor(const kf_select_plan *plan)
{
    for (const kf_term *term = plan->terms; term < plan->terms + plan->term_count; term++)
        if (term->kind == KF_TERM_BAND &&
            (term->as.band.low.tensor != KF_NO_OPERAND || term->as.band.high.tensor != KF_NO_OPERAND))
            return true;
    return false;
}

/* A column may have to read a band's limit for each element, which narrow ones leave no time for. And only
   rows ask in advance for the sectors that gaps in the output cut. */
static bool suits_columns(const kf_select_plan *plan, const traits *t)
{
    if (t->transposed || t->outer)
        return true;
    if (plan->layout.operands[KF_OUT].width <= 2 && has_limit_tensor(plan))
        return plan->layout.extents[0] < KF_LONG_AXIS;
    const bool has_gaps = t->run_bytes == t->row_bytes;
    return !has_gaps || t->widest < 4 || t->row_bytes < KF_SECTOR_BYTES;
}

/* Returns false if plain rows are best. */
static bool schedule_large(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    const bool has_rows = plan->layout.rank > 1;
    if (has_rows && (kf_gpu_schedule_outer(launch, plan, gpu) || kf_gpu_schedule_box(launch, plan, gpu) ||
                     kf_gpu_schedule_bit_tiles(launch, plan, gpu)))
        return true;
    const traits t = traits_of(&plan->layout);
    if ((suits_joining(plan, &t) && kf_gpu_schedule_joined(launch, plan, gpu)) ||
        (suits_tiles(plan, &t) && kf_gpu_schedule_tiles(launch, plan, gpu)))
        return true;
    return has_rows && suits_columns(plan, &t) && kf_gpu_schedule_columns(launch, plan);
}

void kf_gpu_schedule_select(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    const bool large = kf_is_large(&plan->layout, gpu);
    if (!large || !schedule_large(launch, plan, gpu))
        kf_gpu_schedule_rows(launch, plan, large, gpu);
}
