#include "plan/window.h"

#include "core/geometry.h"

/* Below this, a row is joined with the placed axis outside it. Above it, rows are long enough as they are,
   and spare the kernels a division. */
enum { SHORT_ROW_BYTES = 1024 };

/* A tensor becomes an operand. Anything else is returned. */
static int64_t lower_position(int8_t *operand, kf_layout *layout, kerf_value value, int64_t if_none)
{
    *operand = KF_NO_OPERAND;
    if (value.kind == KERF_VALUE_TENSOR)
        *operand = (int8_t)kf_layout_append(layout, value.as.tensor);
    return kf_is_integer(value) ? value.as.integer : if_none;
}

static void add_placement(kf_window_plan *plan, const kerf_tensor *placed, const kerf_window *window)
{
    kf_layout *layout = &plan->layout;
    kf_operand *operand = &layout->operands[kf_placed_side(plan)];
    const int own_axis = kf_axis_from(window->axis, placed->rank);
    const int axis = placed->rank - 1 - own_axis;
    const int operands_before = layout->operand_count;
    kf_placement *p = &plan->placements[plan->placement_count];
    *p = (kf_placement){
        .size = layout->extents[axis],
        .extent = placed->shape[own_axis],
        .stride = operand->strides[axis],
        .scale = 1,
        .boundary = (uint8_t)window->boundary,
        .tail = (uint8_t)window->tail,
        .writes = plan->writes,
    };
    p->fixed.start = lower_position(&p->start, layout, window->start, 0);
    p->fixed.length = lower_position(&p->length, layout, window->length, p->size);
    p->fixed.reversed = lower_position(&p->reverse, layout, window->reverse, 0) != 0;

    /* A constant window that lies inside the tensor is only a view. */
    const kf_segment whole = kf_place(p, p->fixed, 0);
    if (layout->operand_count == operands_before && whole.action == KF_COPY && whole.length == p->size) {
        operand->origin += whole.offset;
        operand->strides[axis] = whole.step;
    } else {
        layout->pins[axis] = (uint8_t)++plan->placement_count;
    }
}

static bool positions_vary(const kf_layout *layout, int axis)
{
    for (int i = KF_SOURCE + 1; i < layout->operand_count; i++)
        if (layout->operands[i].strides[axis] != 0)
            return true;
    return false;
}

/* Makes the channels of a pixel, say, part of the placed row. */
static void absorb_short_row(kf_window_plan *plan)
{
    kf_layout *layout = &plan->layout;
    const int width = layout->operands[KF_OUT].width;
    const int64_t scale = layout->extents[0];
    if (layout->rank < 2 || layout->pins[0] || !layout->pins[1] || scale >= SHORT_ROW_BYTES / width)
        return;
    kf_placement *p = &plan->placements[layout->pins[1] - 1];
    if (p->fixed.reversed || p->reverse != KF_NO_OPERAND || positions_vary(layout, 0) ||
        positions_vary(layout, 1))
        return;
    for (int i = KF_OUT; i <= KF_SOURCE; i++)
        if (layout->operands[i].strides[0] != width || layout->operands[i].strides[1] != scale * width)
            return;
    p->scale = scale;
    layout->extents[1] *= scale;
    layout->operands[KF_OUT].strides[1] = layout->operands[KF_SOURCE].strides[1] = width;
    kf_layout_remove_axis(layout, 0);
}

static void init_layout(kf_layout *layout, const kf_window_request *request)
{
    const kerf_tensor *out = request->out;
    kf_shape shape = kf_shape_of(out);
    for (int i = 0; request->writes && i < request->count; i++) {
        const int axis = kf_axis_from(request->windows[i].axis, out->rank);
        shape.extents[axis] = kf_broadcast_extent(request->source, axis, out->rank);
    }
    kf_layout_init(layout, shape.rank, shape.extents);
    kf_layout_append(layout, out);
    kf_layout_append(layout, request->source);
}

bool kf_plan_window(kf_window_plan *plan, const kf_window_request *request)
{
    kf_layout *layout = &plan->layout;
    const kerf_tensor *out = request->out;
    init_layout(layout, request);
    if (kf_is_empty(layout->rank, layout->extents) || kf_is_empty(out->rank, out->shape))
        return false;

    plan->writes = request->writes;
    plan->fill = (kf_element){{0, 0}};
    if (request->fill.kind != KERF_VALUE_NONE)
        kf_scalar_store(&plan->fill, &request->fill, out->dtype);
    plan->placement_count = 0;
    for (int i = 0; i < request->count; i++)
        add_placement(plan, request->writes ? out : request->source, &request->windows[i]);

    kf_layout_simplify(layout);
    kf_layout_widen(layout, 1U << KF_OUT | 1U << KF_SOURCE);
    absorb_short_row(plan);

    int64_t *strides = layout->operands[kf_placed_side(plan)].strides;
    plan->varying = 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        plan->varying |= (kf_axes)positions_vary(layout, axis) << axis;
        plan->inside_strides[axis] = strides[axis];
        if (!layout->pins[axis])
            continue;
        kf_placement *p = &plan->placements[layout->pins[axis] - 1];
        p->axis = (uint8_t)axis;
        p->width = (uint8_t)layout->operands[KF_OUT].width;
        strides[axis] = 0;
    }
    return true;
}

void kf_inside_layout(kf_layout *inside, const kf_window_plan *plan)
{
    memcpy(inside, &plan->layout, offsetof(kf_layout, operands[KF_SOURCE + 1]));
    inside->operand_count = KF_SOURCE + 1;
    memcpy(inside->operands[kf_placed_side(plan)].strides, plan->inside_strides, sizeof plan->inside_strides);
}
