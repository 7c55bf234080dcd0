/* The default allocator on CUDA: a stream-ordered pool that keeps the blocks that are freed. */
#ifndef KERF_CUDA_POOL_H
#define KERF_CUDA_POOL_H

#include "core/backend.h"
#include "cuda/driver.h"

/* Gives a context whose device is set a pool of its own. */
kerf_status kf_use_pool(kerf_context *ctx, CUcontext primary);

/* See kf_device. */
kerf_status kf_pool_allocation_error(void);

#endif
