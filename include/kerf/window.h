/* Copies whose position is shifted, bounded or reversed by values in device memory, so that a captured CUDA
   graph follows them. Every value has one defined result, and none leads outside a tensor.

   These move every dtype but bits. Destinations and overlap are as in select.h. */
#ifndef KERF_WINDOW_H
#define KERF_WINDOW_H

#include <kerf/value.h>

/* The most starts, lengths and reverse flags of one window that may be tensors. */
#define KERF_MAX_POSITION_TENSORS 8

/* What happens at a position outside the tensor. A write can only skip or wrap. */
typedef enum kerf_boundary {
    KERF_SKIP = 0,     /* nothing is written, so out must exist already */
    KERF_CONSTANT = 1, /* the fill value */
    KERF_EDGE = 2,     /* a a | a b c | c c; this and the next two are an error on an empty axis */
    KERF_REFLECT = 3,  /* c b | a b c | b a */
    KERF_WRAP = 4      /* b c | a b c | a b; where a write passes over itself, its last element stays */
} kerf_boundary;

/* What happens in a window past its length. A write can only skip. */
typedef enum kerf_tail {
    KERF_TAIL_SKIP = 0,
    KERF_TAIL_CONSTANT = 1,
    KERF_TAIL_FORWARD = 2 /* goes on at start + i, never reversed */
} kerf_tail;

/* Places a window along one axis of x. With n = length clamped to [0, size], index i < n of the window is
   position start + i of x, or start + n - 1 - i if reversed. A negative position is outside x.

   start and length are integers, or i32 or i64 tensors. reverse is an integer, or a mask. Tensors broadcast
   to the window's shape, and have extent 1 along this axis; in a write, along every placed axis. */
typedef struct kerf_window {
    int32_t axis;
    kerf_boundary boundary;
    kerf_tail tail;
    int64_t size;       /* the window's extent in a read; a write takes it from the values */
    kerf_value start;   /* none is 0 */
    kerf_value length;  /* none is size */
    kerf_value reverse; /* none is false */
} kerf_window;
KERF_ASSERT_SIZE(kerf_window, 96);

/* out = x[windows]. out has x's shape, with each window's size along its axis. fill is a scalar, and may be
   none if nothing asks for a constant. Where one axis skips and another fills, the element is skipped. */
KERF_API KERF_MUST_USE kerf_status kerf_window_read(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                                    const kerf_window *windows, int count, kerf_value fill);

/* x[windows] = values. values is right-aligned with x, and broadcasts along the axes without a window. */
KERF_API KERF_MUST_USE kerf_status kerf_window_write(kerf_context *ctx, kerf_tensor *x,
                                                     const kerf_window *windows, int count,
                                                     const kerf_tensor *values);

/* In the next three calls a position tensor holds one value per sample, and lines up with the leading axes
   of x: its shape is [batch], or [batch, heads], and so on. */

/* size elements along axis, from start. Outside x, KERF_CONSTANT gives zero bits. */
KERF_API KERF_MUST_USE kerf_status kerf_dynamic_slice(kerf_context *ctx, kerf_tensor *out,
                                                      const kerf_tensor *x, int axis, kerf_value start,
                                                      int64_t size, kerf_boundary boundary);

/* values go into x along axis, from start: ONNX's TensorScatter. */
typedef struct kerf_update {
    kerf_tensor *x;
    const kerf_tensor *values;
    int32_t axis;
    kerf_boundary boundary; /* KERF_SKIP for a linear cache, KERF_WRAP for a ring */
    kerf_value start;       /* none is 0 */
    kerf_value length;      /* how many of the values to write, so 0 for an idle row; none is all */
} kerf_update;
KERF_ASSERT_SIZE(kerf_update, 72);

/* Makes count updates in one launch, such as those of K and V. Their x must not overlap each other. */
KERF_API KERF_MUST_USE kerf_status kerf_dynamic_update(kerf_context *ctx, const kerf_update *updates,
                                                       int count);

/* A box in each image. */
typedef struct kerf_box {
    int32_t height_axis, width_axis;
    int64_t height, width;
    kerf_value top, left;
    kerf_value mirror; /* reverses the box along its width; none is false */
} kerf_box;
KERF_ASSERT_SIZE(kerf_box, 96);

/* Crops and mirrors each image. To write another layout, pass a permuted view as x or as out. */
KERF_API KERF_MUST_USE kerf_status kerf_crop(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                             kerf_box box, kerf_boundary boundary, kerf_value fill);

/* Reverses the first lengths[b] steps of each sequence b, and copies the rest: ONNX's ReverseSequence.
   lengths is an i32 or i64 tensor of rank 1. */
KERF_API KERF_MUST_USE kerf_status kerf_reverse_sequence(kerf_context *ctx, kerf_tensor *out,
                                                         const kerf_tensor *x, const kerf_tensor *lengths,
                                                         int batch_axis, int time_axis);

/* A negative amount crops, before the other end is padded. */
typedef struct kerf_padding {
    int32_t axis;
    int64_t before, after;
} kerf_padding;
KERF_ASSERT_SIZE(kerf_padding, 24);

KERF_API KERF_MUST_USE kerf_status kerf_pad(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                            const kerf_padding *paddings, int count, kerf_boundary boundary,
                                            kerf_value fill);

/* NumPy's roll: along axes[k], element i moves to i + shifts[k]. */
KERF_API KERF_MUST_USE kerf_status kerf_roll(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                             const int64_t *shifts, const int *axes, int count);

/* The arguments of one kerf_window_write. With no windows it is a plain copy. */
typedef struct kerf_transfer {
    kerf_tensor *x;
    const kerf_tensor *values;
    const kerf_window *windows;
    int32_t count;
} kerf_transfer;
KERF_ASSERT_SIZE(kerf_transfer, 32);

/* Makes count transfers in as few launches as their parameters allow, as if every input had been read first.
   Destinations that overlap each other are an error. */
KERF_API KERF_MUST_USE kerf_status kerf_copy_many(kerf_context *ctx, const kerf_transfer *transfers,
                                                  int count);

/* Joins one or more tensors whose shapes differ only along axis. */
KERF_API KERF_MUST_USE kerf_status kerf_concat(kerf_context *ctx, kerf_tensor *out,
                                               const kerf_tensor *const *parts, int count, int axis);

#endif
