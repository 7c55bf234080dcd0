/* Tensors: how to describe, allocate, own and move them. */
#ifndef KERF_TENSOR_H
#define KERF_TENSOR_H

#include <kerf/context.h>

#define KERF_MAX_RANK 12

/* The bound on an extent, on the number of elements, and on the bytes (or bits) that a tensor spans. */
#define KERF_MAX_SIZE (INT64_C(1) << 60)

/* The device of a tensor in a CPU or reference context. */
#define KERF_HOST (-1)

enum kerf_tensor_flag {
    KERF_READ_ONLY = 1, /* refused as a destination; views inherit it */
    KERF_OWNING = 2,    /* this struct holds a reference to owner; only kerf sets it */
    KERF_PENDING = 4    /* made by kerf_new or kerf_reuse, and not yet a tensor; only kerf sets it */
};

/* Reference-counted memory. */
typedef struct kerf_buffer kerf_buffer;

/* A plain description of strided memory. Assigning the struct does not add a reference. */
typedef struct kerf_tensor {
    void *data;         /* element [0, 0, ...], at any alignment; may be NULL if there are no elements */
    int64_t bit_offset; /* KERF_BIT only: bits from data to that element, of either sign */
    kerf_dtype dtype;
    int32_t device; /* a CUDA ordinal, or KERF_HOST */
    uint32_t flags;
    int32_t rank;
    kerf_buffer *owner; /* the buffer that holds the elements; NULL for wrapped memory */
    int64_t shape[KERF_MAX_RANK];
    int64_t strides[KERF_MAX_RANK]; /* in elements; may be zero or negative */
    uint64_t reserved[3];           /* zero */
} kerf_tensor;
KERF_ASSERT_SIZE(kerf_tensor, 256);

/* Borrows memory on the context's device. NULL strides mean row-major. A CUDA context refuses memory that its
   device cannot reach. CPU and reference contexts share host tensors. */
KERF_API KERF_MUST_USE kerf_status kerf_wrap(const kerf_context *ctx, kerf_tensor *t, void *data,
                                             kerf_dtype dtype, int rank, const int64_t *shape,
                                             const int64_t *strides);

/* As kerf_wrap, for a tensor that is KERF_READ_ONLY. */
KERF_API KERF_MUST_USE kerf_status kerf_wrap_const(const kerf_context *ctx, kerf_tensor *t, const void *data,
                                                   kerf_dtype dtype, int rank, const int64_t *shape,
                                                   const int64_t *strides);

/* As kerf_wrap, for a KERF_BIT tensor that starts bit_offset bits after data. Strides count bits. */
KERF_API KERF_MUST_USE kerf_status kerf_wrap_bits(const kerf_context *ctx, kerf_tensor *t, void *data,
                                                  int64_t bit_offset, int rank, const int64_t *shape,
                                                  const int64_t *strides);

/* Allocates an uninitialised row-major tensor. Release it with kerf_release. */
KERF_API KERF_MUST_USE kerf_status kerf_alloc(kerf_context *ctx, kerf_tensor *t, kerf_dtype dtype, int rank,
                                              const int64_t *shape);

/* kerf_alloc, then kerf_upload. */
KERF_API KERF_MUST_USE kerf_status kerf_from_host(kerf_context *ctx, kerf_tensor *t, const void *host,
                                                  kerf_dtype dtype, int rank, const int64_t *shape);

/* Copy between a tensor of any strides and row-major host memory, where bits are packed from bit 0. Both wait
   for the stream, so the host memory is ready on return. */
KERF_API KERF_MUST_USE kerf_status kerf_upload(kerf_context *ctx, kerf_tensor *t, const void *host);
KERF_API KERF_MUST_USE kerf_status kerf_download(kerf_context *ctx, void *host, const kerf_tensor *t);

/* A destination for which the operation allocates a row-major result. Release it with kerf_release. */
KERF_API kerf_tensor kerf_new(kerf_dtype dtype);

/* A destination that takes over x's buffer if x was its only owner, and is row-major, of the result's shape
   and width, and safe in place. Otherwise it acts as kerf_new, and x's reference is dropped after the
   operation. The reference moves from x to the destination at once, and stays there if the operation fails.
   x can be an input of that operation; afterwards x and its views are dead. */
KERF_API kerf_tensor kerf_reuse(kerf_tensor *x, kerf_dtype dtype);

/* Makes *t the same view as x, with a reference of its own. An error for wrapped memory. */
KERF_API KERF_MUST_USE kerf_status kerf_retain(kerf_tensor *t, const kerf_tensor *x);

/* Drops t's reference and zeroes the struct. Ignores NULL and a tensor that only borrows. The last reference
   frees the buffer on the stream of its last use by kerf, which must still exist. */
KERF_API void kerf_release(kerf_tensor *t);

/* The product of a valid tensor's extents, or 0 for NULL. */
KERF_API int64_t kerf_element_count(const kerf_tensor *t);

#endif
