/* Schedules a comparison of a row with a column. It reads next to nothing, so the other kernels would spend
   longer on their groups than the memory does on the bytes. */
#include "plan/gpu/outer_parameters.h"
#include "plan/gpu/select.h"
#include "plan/gpu/tuning.h"

static bool writes_bytes_of_constants(const kf_select_plan *plan)
{
    const kf_operand *out = &plan->layout.operands[KF_OUT];
    return plan->if_true.operand == KF_NO_OPERAND && plan->if_false.operand == KF_NO_OPERAND &&
           out->width == 1 && out->strides[0] == 1;
}

/* The longest axis along which the row is broadcast, or KF_NO_AXIS if the plan is no outer comparison. */
static int column_axis(const kf_select_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const kf_term *term = &plan->terms[0];
    if (plan->term_count != 1 || term->kind != KF_TERM_COMPARE || term->b == KF_NO_OPERAND)
        return KF_NO_AXIS;
    const kf_operand *column = &layout->operands[term->b];
    if (!writes_bytes_of_constants(plan) || column->strides[0] != 0 || column->width > 8 ||
        kf_layout_alignment(layout, term->b, 1) < column->width)
        return KF_NO_AXIS;
    int longest = KF_NO_AXIS;
    for (int axis = 1; axis < layout->rank; axis++)
        if (layout->operands[term->a].strides[axis] == 0 &&
            (longest == KF_NO_AXIS || layout->extents[axis] > layout->extents[longest]))
            longest = axis;
    return longest;
}

static bool has_ragged_rows(const kf_layout *layout)
{
    return layout->extents[0] % KF_VECTOR_BYTES != 0 ||
           kf_layout_alignment(layout, KF_OUT, 1) < KF_VECTOR_BYTES;
}

/* The rows in a step, or 0 if the layout does not suit. */
static int64_t pitch_of(const kf_layout *layout, int down)
{
    const int64_t length = layout->extents[0], bits = length | KF_SECTOR_BYTES;
    if (length > KF_NEAR_REACH / KF_SECTOR_BYTES || layout->extents[down] > KF_NEAR_REACH)
        return 0;
    if (!has_ragged_rows(layout))
        return 1;
    const int64_t pitch = KF_SECTOR_BYTES / (bits & -bits);
    const bool runs_on = layout->operands[KF_OUT].strides[down] == length && length >= KF_SECTOR_BYTES;
    return runs_on && layout->extents[down] >= KF_SHORTEST_OUTER_WALK * pitch ? pitch : 0;
}

static void encode_start(kf_launch *launch, kf_gpu_operand *encoded, const kf_traversal *vectors,
                         kf_operand operand, int down)
{
    const int64_t step = operand.strides[0] | operand.strides[down];
    operand.strides[0] = operand.strides[down] = 0;
    kf_encode_operand(launch, encoded, vectors, &operand);
    encoded->unit |= (int32_t)(step & (KF_VECTOR_BYTES - 1));
    encoded->unit &= -encoded->unit;
}

bool kf_gpu_schedule_outer(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const int down = column_axis(plan);
    const int64_t pitch = down == KF_NO_AXIS ? 0 : pitch_of(layout, down);
    if (pitch == 0)
        return false;
    const kf_term *term = &plan->terms[0];
    const bool ragged = has_ragged_rows(layout);
    const int64_t busy = (int64_t)KF_BUSY_WARPS * KF_WARP * KF_VECTOR_BYTES * gpu->multiprocessors;
    /* A lead takes the end of the last row into one more. */
    const int64_t steps = kf_divide_up(layout->extents[down] + ragged, pitch);
    const int64_t walks = kf_divide_up(steps, kf_clamp(kf_layout_count(layout) / busy, 1, KF_OUTER_WALK));
    const int64_t walk = kf_divide_up(steps, walks);
    kf_traversal vectors;
    kf_traversal_begin(&vectors, KF_NO_AXIS);
    kf_traversal_add(&vectors, 0, pitch * layout->extents[0] / KF_VECTOR_BYTES, KF_VECTOR_BYTES);
    for (int axis = 1; axis < layout->rank; axis++)
        kf_traversal_add(&vectors, axis, axis == down ? walks : layout->extents[axis],
                         axis == down ? walk * pitch : 1);

    kf_launch_begin(launch);
    kf_gpu_outer *outer = kf_launch_append(launch, NULL, sizeof *outer);
    *outer = (kf_gpu_outer){
        .row_step = layout->operands[term->a].strides[0],
        .column_step = layout->operands[term->b].strides[down],
        .walk_out = pitch * layout->operands[KF_OUT].strides[down],
        .walk_column = pitch * layout->operands[term->b].strides[down],
        .length = (int32_t)layout->extents[0],
        .height = (int32_t)layout->extents[down],
        .by_length = kf_near_divider_of((uint64_t)layout->extents[0]),
        .walk = (int32_t)walk,
        .pitch = (int32_t)pitch,
        .lead_mask = ragged ? KF_SECTOR_BYTES - 1 : 0,
        .if_true = term->negated ? plan->if_false.constant : plan->if_true.constant,
        .if_false = term->negated ? plan->if_true.constant : plan->if_false.constant,
        .term = *term,
    };
    outer->row_is_left = !kf_turn_relation(&outer->term);
    kf_encode_space(launch, &outer->vectors, &vectors);
    kf_encode_operand(launch, &outer->out, &vectors, &layout->operands[KF_OUT]);
    encode_start(launch, &outer->row, &vectors, layout->operands[term->a], down);
    encode_start(launch, &outer->column, &vectors, layout->operands[term->b], down);
    kf_encode_operand(launch, &outer->across, &vectors, kf_index_along(0));
    kf_encode_operand(launch, &outer->down, &vectors, kf_index_along(down));
    launch->kernel = KF_KERNEL_COMPARE_OUTER;
    launch->name = "compare outer";
    launch->vector_bytes = KF_VECTOR_BYTES;
    launch->blocks = kf_divide_up((int64_t)outer->vectors.count, KF_BLOCK_THREADS);
    return launch->used <= KF_SMALL_BLOCK;
}
