/* Stands in for the CUDA back end in a build without the toolkit. */
#include "core/backend.h"
#include "core/error.h"

static kerf_status refuse(kerf_context *ctx, int ordinal)
{
    (void)ctx, (void)ordinal;
    return FAIL(KERF_ERROR_UNAVAILABLE,
                "CUDA is unavailable: this library was built without the CUDA toolkit");
}

static const kf_device device = {.open = refuse};

const kf_backend kf_cuda_backend = {.device = &device};
