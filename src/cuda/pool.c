#include "cuda/pool.h"

#include <stdlib.h>

#include "core/buffer.h"

typedef struct pool {
    CUcontext primary;
    CUmemoryPool handle;
} pool;

/* An allocator can only return NULL, which would make a lost context look like a full device. */
static _Thread_local CUresult latest_result;

kerf_status kf_pool_allocation_error(void)
{
    const CUresult result = latest_result;
    latest_result = CUDA_SUCCESS;
    /* The second is the driver's answer to a size that no device has. */
    const bool too_large = result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_INVALID_VALUE;
    return too_large ? KERF_OK : kf_driver_check(result, "allocate memory");
}

static void *allocate(void *state, size_t bytes, void *stream)
{
    const pool *p = state;
    CUdeviceptr address = 0;
    latest_result =
        KF_IN_CONTEXT(p->primary, kf_driver.cuMemAllocFromPoolAsync(&address, bytes, p->handle, stream));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return latest_result == CUDA_SUCCESS ? (void *)(uintptr_t)address : NULL;
}

/* Neither this nor destroy has anyone to tell of a failure, which means that the device's context is lost. */
static void deallocate(void *state, void *data, size_t bytes, void *stream)
{
    (void)bytes;
    const pool *p = state;
    (void)KF_IN_CONTEXT(p->primary, kf_driver.cuMemFreeAsync((uintptr_t)data, stream));
}

/* The driver keeps the pool's memory until the frees that are still queued have run. */
static void destroy(void *state)
{
    pool *p = state;
    if (p->handle)
        (void)KF_IN_CONTEXT(p->primary, kf_driver.cuMemPoolDestroy(p->handle));
    free(p);
}

static CUresult create(pool *p, int ordinal)
{
    const CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal},
    };
    cuuint64_t kept_bytes = UINT64_MAX;
    const CUresult result = kf_driver.cuMemPoolCreate(&p->handle, &properties);
    return result
               ? result
               : kf_driver.cuMemPoolSetAttribute(p->handle, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
}

kerf_status kf_use_pool(kerf_context *ctx, CUcontext primary)
{
    pool *p = malloc(sizeof *p);
    if (!p)
        return FAIL(KERF_ERROR_MEMORY, "out of host memory for a pool");
    *p = (pool){primary, NULL};
    kerf_status status =
        kf_driver_check(KF_IN_CONTEXT(primary, create(p, ctx->device)), "create a memory pool");
    if (status == KERF_OK)
        status = kf_use_allocator(ctx, &(kerf_allocator){allocate, deallocate, destroy, p});
    if (status != KERF_OK)
        destroy(p);
    return status;
}
