/* The reference's window engine. */
#include "cpu/reference/window.h"

#include "core/error.h"
#include "cpu/reference/journal.h"
#include "cpu/reference/number.h"

/* What becomes of one element of a window. Of its axes' outcomes, the one listed last wins. */
typedef enum outcome { COPIED, FILLED, SKIPPED } outcome;

static kf_exact_int integer_at(kerf_value value, const kf_index *index, int64_t if_none)
{
    switch (value.kind) {
    case KERF_VALUE_TENSOR:
        return kf_position_at(value.as.tensor, index);
    case KERF_VALUE_INT:
        return value.as.integer;
    case KERF_VALUE_UINT:
        return value.as.natural;
    default:
        return if_none;
    }
}

static bool is_reversed_at(kerf_value reverse, const kf_index *index)
{
    if (reverse.kind == KERF_VALUE_TENSOR)
        return kf_raw_at(reverse.as.tensor, index).low != 0;
    return integer_at(reverse, index, 0) != 0;
}

static int64_t modulo(kf_exact_int value, int64_t period)
{
    return (int64_t)((value % period + period) % period);
}

static int64_t reflect(kf_exact_int position, int64_t extent)
{
    if (extent == 1)
        return 0;
    const int64_t period = 2 * (extent - 1);
    const int64_t phase = modulo(position, period);
    return phase < extent ? phase : period - phase;
}

static outcome apply_boundary(int64_t *inside, kf_exact_int position, int64_t extent, kerf_boundary boundary)
{
    if (0 <= position && position < extent)
        *inside = (int64_t)position;
    else if (boundary == KERF_EDGE)
        *inside = position < 0 ? 0 : extent - 1;
    else if (boundary == KERF_REFLECT)
        *inside = reflect(position, extent);
    else if (boundary == KERF_WRAP)
        *inside = modulo(position, extent);
    else
        return boundary == KERF_CONSTANT ? FILLED : SKIPPED;
    return COPIED;
}

/* Finds where an index of the window lies along one axis of x. */
static outcome place(kf_index *in_x, const kerf_tensor *x, const kerf_window *window, const kf_shape *shape,
                     const kf_index *index)
{
    const int axis = kf_index_axis(window->axis, x->rank);
    const int64_t i = index->at[axis];
    const int64_t size = shape->extents[axis];
    const kf_exact_int length = integer_at(window->length, index, size);

    kf_exact_int step = i;
    if (i >= length && window->tail != KERF_TAIL_FORWARD)
        return window->tail == KERF_TAIL_CONSTANT ? FILLED : SKIPPED;
    if (i < length && is_reversed_at(window->reverse, index))
        step = (length < size ? length : size) - 1 - i;
    const kf_exact_int position = integer_at(window->start, index, 0) + step;
    return apply_boundary(&in_x->at[axis], position, x->shape[axis], window->boundary);
}

static kf_shape window_shape(const kf_window_request *request)
{
    kf_shape shape = {.rank = request->out->rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.extents[axis] = request->out->shape[axis];
    for (int i = 0; request->writes && i < request->count; i++) {
        const int axis = kf_index_axis(request->windows[i].axis, shape.rank);
        const int of_values = axis - (shape.rank - request->source->rank);
        shape.extents[axis] = of_values < 0 ? 1 : request->source->shape[of_values];
    }
    return shape;
}

/* Row-major order leaves the last element where a write passes over itself. */
static void note_request(kf_journal *journal, const kf_window_request *request)
{
    const kf_shape shape = window_shape(request);
    const kerf_tensor *x = request->writes ? request->out : request->source;
    kf_raw fill = {0, 0};
    if (request->fill.kind != KERF_VALUE_NONE)
        fill = kf_number_as_stored(request->fill, request->out->dtype);

    kf_index index;
    for (bool more = kf_index_first(&index, shape.rank, shape.extents); more;
         more = kf_index_next(&index, shape.extents)) {
        kf_index in_x = index;
        outcome result = COPIED;
        for (int i = 0; i < request->count; i++) {
            const outcome along_axis = place(&in_x, x, &request->windows[i], &shape, &index);
            result = along_axis > result ? along_axis : result;
        }
        const kf_index *to = request->writes ? &in_x : &index;
        const kf_index *from = request->writes ? &index : &in_x;
        if (result != SKIPPED)
            kf_journal_write(journal, request->out, to,
                             result == FILLED ? fill : kf_raw_at(request->source, from));
    }
}

kerf_status kf_reference_window(kerf_context *ctx, const kf_window_request *requests, int count)
{
    kf_exact_int bytes = 0;
    for (int i = 0; i < count; i++) {
        const kf_shape shape = window_shape(&requests[i]);
        bytes += kf_journal_bytes(requests[i].out, kf_index_count(shape.rank, shape.extents));
    }
    kf_journal journal;
    TRY(kf_journal_open(ctx, &journal, bytes));
    for (int i = 0; i < count; i++)
        note_request(&journal, &requests[i]);
    kf_journal_commit(ctx, &journal);
    return KERF_OK;
}
