#include "core/trace.h"

#ifdef KF_HAVE_CUDA
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

static nvtxDomainHandle_t domain;

static void create_domain(void)
{
    domain = nvtxDomainCreateA("kerf");
}

void *kf_trace_domain(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_domain);
    return domain;
}

void kf_trace_push(const kerf_context *ctx, const char *text)
{
    const nvtxEventAttributes_t range = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_ASCII,
        .message.ascii = text,
    };
    nvtxDomainRangePushEx(ctx->trace_domain, &range);
}

void kf_trace_pop(const kerf_context *ctx)
{
    nvtxDomainRangePop(ctx->trace_domain);
}

#else /* NVTX comes with the CUDA toolkit. */

void *kf_trace_domain(void)
{
    return NULL;
}

void kf_trace_push(const kerf_context *ctx, const char *text)
{
    (void)ctx, (void)text;
}

void kf_trace_pop(const kerf_context *ctx)
{
    (void)ctx;
}

#endif
