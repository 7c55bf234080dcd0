/* Statuses, element types and the version. */
#ifndef KERF_BASE_H
#define KERF_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define KERF_API extern "C" __attribute__((visibility("default")))
#define KERF_ASSERT_SIZE(type, bytes) static_assert(sizeof(type) == (bytes), #type " is part of the ABI")
#else
#define KERF_API __attribute__((visibility("default")))
#define KERF_ASSERT_SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type " is part of the ABI")
#endif
#define KERF_MUST_USE __attribute__((warn_unused_result))

/* A call that is refused has written nothing, and kerf_last_error() says why. */
typedef enum kerf_status {
    KERF_OK = 0,
    KERF_ERROR_ARGUMENT = 1,    /* NULL, a bad axis, step or option, or an output that cannot be written */
    KERF_ERROR_SHAPE = 2,       /* shapes that do not fit together, or a rank or size past the limits */
    KERF_ERROR_DTYPE = 3,       /* mixed dtypes, or one that the operation does not take */
    KERF_ERROR_SCALAR = 4,      /* a scalar that the dtype cannot hold */
    KERF_ERROR_DEVICE = 5,      /* memory that the context's device cannot reach */
    KERF_ERROR_MEMORY = 6,      /* an allocation failed */
    KERF_ERROR_UNAVAILABLE = 7, /* no driver, no such device, or a build without the back end */
    KERF_ERROR_CUDA = 8         /* a CUDA call failed */
} kerf_status;

/* 0 is no dtype, so a zeroed tensor is refused. */
typedef enum kerf_dtype {
    KERF_BOOL = 1, /* one byte; any non-zero byte is true */
    KERF_I8 = 2,
    KERF_I16 = 3,
    KERF_I32 = 4,
    KERF_I64 = 5,
    KERF_U8 = 6,
    KERF_U16 = 7,
    KERF_U32 = 8,
    KERF_U64 = 9,
    KERF_F16 = 10,
    KERF_BF16 = 11,
    KERF_F32 = 12,
    KERF_F64 = 13,
    KERF_F8_E4M3 = 14, /* the variant without infinities */
    KERF_F8_E5M2 = 15,
    KERF_C64 = 16,
    KERF_C128 = 17,
    KERF_BIT = 18 /* one bit, the low bit of each byte first */
} kerf_dtype;

/* The calling thread's latest failure: the operation, the argument and its value. Never NULL. The text
   stays until the thread's next failure. */
KERF_API const char *kerf_last_error(void);

/* The library's version, such as "0.1.0". */
KERF_API const char *kerf_version(void);

/* A short name such as "bf16", or "no dtype". */
KERF_API const char *kerf_dtype_name(kerf_dtype dtype);

/* The size of one element in bits, or 0 for no dtype. */
KERF_API int kerf_dtype_bits(kerf_dtype dtype);

#endif
