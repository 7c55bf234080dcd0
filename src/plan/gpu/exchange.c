#include "core/geometry.h"
#include "plan/gpu/schedule.h"
#include "plan/gpu/select.h"
#include "plan/gpu/tuning.h"

/* Narrower units leave too few bytes in flight. */
enum { LEAST_FAST_UNIT = 4 };

/* The widest unit, of whole elements or of a part of one, that is aligned on both sides. */
static int64_t widest_unit(const kf_layout *layout, const kf_operand *left, const kf_operand *right)
{
    const int64_t width = left->width;
    const bool dense = left->strides[0] == width && kf_abs(right->strides[0]) == width;
    /* A mirrored unit ends where its first element does. */
    uint64_t bits =
        kf_address_of(left) | (kf_address_of(right) + (right->strides[0] < 0 ? (uint64_t)width : 0));
    bits |= dense ? (uint64_t)(layout->extents[0] * width) | KF_VECTOR_BYTES : (uint64_t)width;
    for (int axis = dense; axis < layout->rank; axis++)
        bits |= (uint64_t)(left->strides[axis] | right->strides[axis]);
    return (int64_t)(bits & -bits);
}

/* A row that keeps its direction is exchanged as bytes. Returns false if the rows are not dense and long. */
static bool schedule_rows(kf_launch *launch, const kf_layout *layout, int64_t unit)
{
    kf_operand left = layout->operands[0], right = layout->operands[1];
    const int64_t bytes = layout->extents[0] * left.width;
    if (left.strides[0] != left.width || kf_abs(right.strides[0]) != left.width ||
        bytes < KF_EXCHANGED_ROW_BYTES || (right.strides[0] < 0 && unit < left.width))
        return false;
    if (right.strides[0] > 0)
        left.strides[0] = right.strides[0] = left.width = right.width = 1;

    /* A stretch may reach into one vector more than it would fill. */
    const int64_t vectors = kf_divide_up(bytes, KF_VECTOR_BYTES);
    const int64_t count = kf_divide_up(vectors, KF_WARP * KF_SWAPPED_VECTORS - 1);
    const int64_t each = kf_divide_up(vectors, count);
    kf_launch_begin(launch);
    kf_gpu_row_exchange *exchange = kf_launch_append(launch, NULL, sizeof *exchange);
    exchange->length = bytes / left.width;
    exchange->stretch = (int32_t)(each * KF_VECTOR_BYTES / left.width);
    exchange->team_shift = (uint8_t)kf_log2_up((uint64_t)kf_divide_up(each + 1, KF_SWAPPED_VECTORS));

    kf_traversal stretches;
    kf_traversal_begin(&stretches, 0);
    kf_traversal_add(&stretches, 0, count, exchange->stretch);
    for (int axis = 1; axis < layout->rank; axis++)
        kf_traversal_add(&stretches, axis, layout->extents[axis], 1);
    kf_encode_space(launch, &exchange->stretches, &stretches);
    kf_encode_operand(launch, &exchange->left, &stretches, &left);
    kf_encode_operand(launch, &exchange->right, &stretches, &right);
    kf_encode_operand(launch, &exchange->column, &stretches, kf_index_along(0));
    launch->kernel = KF_KERNEL_EXCHANGE_ROWS;
    launch->name = "exchange rows";
    launch->vector_bytes = KF_VECTOR_BYTES;
    launch->blocks =
        kf_divide_up((int64_t)exchange->stretches.count << exchange->team_shift, KF_BLOCK_THREADS);
    return launch->used <= KF_SMALL_BLOCK;
}

static void schedule_units(kf_launch *launch, const kf_layout *layout, int64_t unit)
{
    kf_operand right = layout->operands[1];
    const int64_t width = right.width;
    const int64_t joined = kf_max(unit / width, 1);
    const bool mirrored = joined > 1 && right.strides[0] < 0;
    if (mirrored)
        right.origin -= unit - width;

    kf_traversal units;
    kf_traversal_begin(&units, KF_NO_AXIS);
    kf_traversal_add(&units, 0, layout->extents[0] / joined, joined);
    for (int axis = 1; axis < layout->rank; axis++)
        kf_traversal_add(&units, axis, layout->extents[axis], 1);

    kf_launch_begin(launch);
    kf_gpu_exchange *exchange = kf_launch_append(launch, NULL, sizeof *exchange);
    kf_encode_space(launch, &exchange->units, &units);
    kf_encode_operand(launch, &exchange->left, &units, &layout->operands[0]);
    kf_encode_operand(launch, &exchange->right, &units, &right);
    exchange->unit = (uint8_t)unit;
    exchange->mirrored_width = (uint8_t)(mirrored ? width : 0);
    launch->kernel = KF_KERNEL_EXCHANGE;
    launch->name = "exchange";
    launch->vector_bytes = (int)unit;
    launch->blocks = kf_divide_up((int64_t)exchange->units.count, (int64_t)KF_BLOCK_THREADS * KF_SWAPS_EACH);
}

void kf_gpu_schedule_exchange(kf_launch *launch, const kf_layout *layout)
{
    const int64_t unit = widest_unit(layout, &layout->operands[0], &layout->operands[1]);
    if (unit >= LEAST_FAST_UNIT || !schedule_rows(launch, layout, unit))
        schedule_units(launch, layout, unit);
}

bool kf_gpu_schedule_mirror(kf_launch *launch, kf_select_plan *plan, const kf_select_request *request,
                            const kf_gpu *gpu)
{
    const kerf_tensor *out = request->out;
    if (kf_product(out->rank, out->shape) / KF_LARGE_ELEMENTS < gpu->multiprocessors ||
        !kf_plan_select(plan, request))
        return false;
    const kf_layout *layout = &plan->layout;
    const int width = layout->operands[KF_OUT].width;
    /* An exchange's units divide the row, or each half of one that is mirrored. */
    const int64_t parts = layout->operands[1].strides[0] < 0 ? 2 : 1;
    return width < LEAST_FAST_UNIT && layout->extents[0] * width % (parts * LEAST_FAST_UNIT) != 0 &&
           layout->rank > 1 && kf_gpu_schedule_mirrored_tiles(launch, plan, gpu);
}
