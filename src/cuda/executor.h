/* The executor schedules plans, and leaves launching them to the device. */
#ifndef KERF_CUDA_EXECUTOR_H
#define KERF_CUDA_EXECUTOR_H

#include "cuda/kernels.h"
#include "engine/executor.h"
#include "plan/gpu/launch.h"

extern const kf_executor kf_cuda_executor;
extern const kf_cuda_kernel *const kf_cuda_kernels[KF_KERNEL_COUNT];

/* What it needs of the device. */
const kf_gpu *kf_cuda_gpu(const kerf_context *ctx);
kerf_status kf_cuda_launch(kerf_context *ctx, kf_launch *launch);

#endif
