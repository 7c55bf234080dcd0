/* The CUDA back end's device: opening it, and queueing work on it. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "cuda/executor.h"
#include "cuda/pool.h"

enum { FIRST_PTX_WITH_DEPENDENT_LAUNCH = 90 };

typedef struct device {
    /* Retained and never released, as the runtime does it: memory and streams may outlive a kerf context. */
    CUcontext primary;
    kf_gpu gpu;
    int reaches_pageable_memory;
    bool launches_early; /* the kernels were compiled to wait for their turn */
    cudaKernel_t kernels[KF_KERNEL_COUNT];
} device;

static const device *device_of(const kerf_context *ctx)
{
    return ctx->state;
}

static kerf_status read_properties(kerf_context *ctx, device *d, CUdevice handle)
{
    int major = 0;
    int minor = 0;
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {
        {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&d->gpu.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&d->gpu.shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
        {&d->reaches_pageable_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS},
    };
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        TRY(kf_driver_check(kf_driver.cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, handle),
                            "describe the device"));
    char name[96];
    TRY(kf_driver_check(kf_driver.cuDeviceGetName(name, sizeof name, handle), "name the device"));
    (void)snprintf(ctx->description, sizeof ctx->description, "%s, sm_%d%d, %d multiprocessors", name, major,
                   minor, d->gpu.multiprocessors);
    return KERF_OK;
}

static CUresult load_kernel(CUfunction *function, cudaKernel_t kernel)
{
    const CUresult result = kf_driver.cuKernelGetFunction(function, kernel);
    return result ? result : kf_driver.cuFuncLoad(*function);
}

/* Loads only the smallest kernel. All are compiled alike, so it shows whether the device has code, and from
   which PTX: a newer device may be running that of an older one. */
static CUresult find_kernels(device *d)
{
    for (int k = 0; k < KF_KERNEL_COUNT; k++) {
        /* The runtime numbers its errors as the driver does. */
        const cudaError_t error = cudaGetKernel(&d->kernels[k], kf_cuda_kernels[k]->function);
        if (error != cudaSuccess)
            return (CUresult)error;
    }
    CUfunction function = NULL;
    int ptx = 0;
    CUresult result = load_kernel(&function, d->kernels[KF_KERNEL_TALLY]);
    if (result == CUDA_SUCCESS)
        result = kf_driver.cuFuncGetAttribute(&ptx, CU_FUNC_ATTRIBUTE_PTX_VERSION, function);
    d->launches_early = ptx >= FIRST_PTX_WITH_DEPENDENT_LAUNCH;
    return result;
}

static kerf_status prepare(kerf_context *ctx, device *d)
{
    CUdevice handle = 0;
    TRY(kf_driver_check(kf_driver.cuDeviceGet(&handle, ctx->device), "find the device"));
    TRY(read_properties(ctx, d, handle));
    TRY(kf_driver_check(kf_driver.cuDevicePrimaryCtxRetain(&d->primary, handle), "open the device"));
    const CUresult found = KF_IN_CONTEXT(d->primary, find_kernels(d));
    if (found == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return FAIL(KERF_ERROR_UNAVAILABLE, "CUDA is unavailable: this build has no kernels for %s",
                    ctx->description);
    TRY(kf_driver_check(found, "find the kernels"));
    return kf_use_pool(ctx, d->primary);
}

static void close_device(kerf_context *ctx)
{
    free((void *)ctx->state);
}

static kerf_status open_device(kerf_context *ctx, int ordinal)
{
    TRY(kf_driver_load());
    int count = 0;
    TRY(kf_driver_check(kf_driver.cuDeviceGetCount(&count), "count the devices"));
    if (ordinal < 0 || ordinal >= count)
        return FAIL(KERF_ERROR_UNAVAILABLE, "device is %d, but the number of CUDA devices is %d", ordinal,
                    count);
    device *d = calloc(1, sizeof *d);
    if (!d)
        return FAIL(KERF_ERROR_MEMORY, "out of host memory for a device");
    ctx->device = ordinal;
    ctx->state = d;
    const kerf_status status = prepare(ctx, d);
    if (status != KERF_OK)
        close_device(ctx);
    return status;
}

static bool reaches(const device *d, const void *pointer)
{
    const CUdeviceptr address = (uintptr_t)pointer;
    CUdeviceptr on_device = 0;
    if (KF_IN_CONTEXT(d->primary,
                      kf_driver.cuPointerGetAttribute(&on_device, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                                      address)) == CUDA_SUCCESS)
        return on_device == address;
    /* What CUDA does not know is ordinary host memory. */
    unsigned type = 0;
    return d->reaches_pageable_memory &&
           KF_IN_CONTEXT(d->primary, kf_driver.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                                     address)) == CUDA_ERROR_INVALID_VALUE;
}

static kerf_status check_reach(const kerf_context *ctx, const void *first, const void *last)
{
    if (reaches(device_of(ctx), first) && reaches(device_of(ctx), last))
        return KERF_OK;
    return FAIL(KERF_ERROR_DEVICE, "data spans %p to %p, which CUDA device %d cannot reach", first, last,
                ctx->device);
}

static kerf_status copy(kerf_context *ctx, void *to, const void *from, size_t bytes)
{
    const CUresult result = KF_IN_CONTEXT(
        device_of(ctx)->primary, kf_driver.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, ctx->stream));
    return kf_driver_check(result, "copy between the host and the device");
}

static kerf_status synchronize(kerf_context *ctx)
{
    const CUresult result =
        KF_IN_CONTEXT(device_of(ctx)->primary, kf_driver.cuStreamSynchronize(ctx->stream));
    return kf_driver_check(result, "finish the stream's work");
}

static kerf_status preload(kerf_context *ctx)
{
    const device *d = device_of(ctx);
    CUfunction function = NULL;
    for (int k = 0; k < KF_KERNEL_COUNT; k++)
        TRY(kf_driver_check(KF_IN_CONTEXT(d->primary, load_kernel(&function, d->kernels[k])),
                            "load a kernel"));
    return KERF_OK;
}

const kf_gpu *kf_cuda_gpu(const kerf_context *ctx)
{
    return &device_of(ctx)->gpu;
}

kerf_status kf_cuda_launch(kerf_context *ctx, kf_launch *launch)
{
    const device *d = device_of(ctx);
    CUlaunchAttribute early = {
        .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        .value.programmaticStreamSerializationAllowed = 1,
    };
    const CUlaunchConfig config = {
        .gridDimX = (unsigned)launch->blocks,
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = KF_BLOCK_THREADS,
        .blockDimY = 1,
        .blockDimZ = 1,
        .sharedMemBytes = launch->shared_bytes,
        .hStream = ctx->stream,
        .attrs = &early,
        .numAttrs = d->launches_early,
    };
    void *arguments[] = {launch->block};
    const CUresult result =
        KF_IN_CONTEXT(d->primary, kf_driver.cuLaunchKernelEx(&config, (CUfunction)d->kernels[launch->kernel],
                                                             arguments, NULL));
    return kf_driver_check(result, "launch a kernel");
}

static const kf_device calls = {
    open_device, close_device, check_reach, copy, synchronize, preload, kf_pool_allocation_error};

const kf_backend kf_cuda_backend = {&kf_planned_engines, &kf_cuda_executor, &calls, NULL};
