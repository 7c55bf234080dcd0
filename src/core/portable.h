/* For the small functions that both the host and the CUDA kernels call. */
#ifndef KERF_CORE_PORTABLE_H
#define KERF_CORE_PORTABLE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KF_INLINE __host__ __device__ static inline
#else
#define KF_INLINE static inline
#endif

/* For the steps of a small call, which would spend longer on entering and leaving them, and for the parts of
   a kernel, which get code of their own for each constant argument. */
#define KF_ALWAYS_INLINE __attribute__((always_inline)) static inline

KF_INLINE int64_t kf_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

KF_INLINE int64_t kf_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

KF_INLINE int64_t kf_clamp(int64_t value, int64_t low, int64_t high)
{
    return kf_min(kf_max(value, low), high);
}

KF_INLINE int64_t kf_abs(int64_t value)
{
    return value < 0 ? -value : value;
}

/* For a >= 0 and b > 0. */
KF_INLINE int64_t kf_divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

KF_INLINE int64_t kf_saturating_add(int64_t a, int64_t b)
{
    return b > 0 ? kf_min(a, INT64_MAX - b) + b : kf_max(a, INT64_MIN - b) + b;
}

#endif
