/* A CUDA back end whose device is the host. Linked before the library, it takes the place of the real one. */
#include <stdio.h>
#include <string.h>

#include "core/buffer.h"
#include "cuda/executor.h"

const kf_gpu *kf_cuda_gpu(const kerf_context *ctx)
{
    (void)ctx;
    static const kf_gpu gpu = {.multiprocessors = 1, .shared_bytes = 228 << 10};
    return &gpu;
}

static kerf_status open_device(kerf_context *ctx, int ordinal)
{
    ctx->device = ordinal;
    (void)snprintf(ctx->description, sizeof ctx->description, "the CUDA kernels, emulated on the host");
    return kf_use_allocator(ctx, &kf_host_allocator);
}

static void close_device(kerf_context *ctx)
{
    (void)ctx;
}

static kerf_status check_reach(const kerf_context *ctx, const void *first, const void *last)
{
    (void)ctx, (void)first, (void)last;
    return KERF_OK;
}

static kerf_status copy(kerf_context *ctx, void *to, const void *from, size_t bytes)
{
    (void)ctx;
    memcpy(to, from, bytes);
    return KERF_OK;
}

static kerf_status do_nothing(kerf_context *ctx)
{
    (void)ctx;
    return KERF_OK;
}

static const kf_device calls = {open_device, close_device, check_reach, copy, do_nothing, do_nothing, NULL};

const kf_backend kf_cuda_backend = {&kf_planned_engines, &kf_cuda_executor, &calls, NULL};
