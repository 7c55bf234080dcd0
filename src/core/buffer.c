#include "core/buffer.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/geometry.h"
#include "core/portable.h"

struct kf_allocator {
    atomic_size_t references;
    kerf_allocator calls;
};

struct kerf_buffer {
    atomic_size_t references;
    _Atomic(void *) stream;
    kf_allocator *allocator; /* NULL for adopted memory, which has the three last fields instead */
    kf_scratch memory;
    void (*give_back)(void *state);
    void *state;
    bool shared;
};

enum {
    CACHE_LINE = 64,
    /* The GPU changes bits a whole word at a time. */
    SIZE_STEP = 4
};

static void *host_allocate(void *state, size_t bytes, void *stream)
{
    (void)state, (void)stream;
    void *data = NULL;
    return posix_memalign(&data, CACHE_LINE, bytes) == 0 ? data : NULL;
}

static void host_deallocate(void *state, void *data, size_t bytes, void *stream)
{
    (void)state, (void)bytes, (void)stream;
    free(data);
}

const kerf_allocator kf_host_allocator = {.allocate = host_allocate, .deallocate = host_deallocate};

static bool drop_last(atomic_size_t *references)
{
    return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

kerf_status kf_use_allocator(kerf_context *ctx, const kerf_allocator *calls)
{
    kf_allocator *allocator = malloc(sizeof *allocator);
    if (!allocator)
        return FAIL(KERF_ERROR_MEMORY, "out of host memory for an allocator");
    *allocator = (kf_allocator){1, *calls};
    kf_allocator_release(ctx->allocator);
    ctx->allocator = allocator;
    return KERF_OK;
}

void kf_allocator_release(kf_allocator *allocator)
{
    if (!allocator || !drop_last(&allocator->references))
        return;
    if (allocator->calls.destroy)
        allocator->calls.destroy(allocator->calls.state);
    free(allocator);
}

kerf_status kf_scratch_take(kerf_context *ctx, kf_scratch *scratch, size_t bytes)
{
    const kerf_allocator *calls = &ctx->allocator->calls;
    scratch->bytes = bytes ? bytes : SIZE_STEP;
    scratch->data = calls->allocate(calls->state, scratch->bytes, ctx->stream);
    if (scratch->data)
        return KERF_OK;
    const kf_device *device = ctx->backend->device;
    if (device && device->allocation_error)
        TRY(device->allocation_error());
    return FAIL(KERF_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
}

static void deallocate(const kf_allocator *allocator, const kf_scratch *memory, void *stream)
{
    allocator->calls.deallocate(allocator->calls.state, memory->data, memory->bytes, stream);
}

void kf_scratch_return(kerf_context *ctx, kf_scratch *scratch)
{
    if (scratch->data)
        deallocate(ctx->allocator, scratch, ctx->stream);
    scratch->data = NULL;
}

kerf_status kf_host_list(void **list, int count, size_t item_bytes)
{
    *list = calloc((size_t)kf_max(count, 1), item_bytes);
    return *list ? KERF_OK : FAIL(KERF_ERROR_MEMORY, "out of host memory for a list of %d", count);
}

kerf_status kf_allocate(kerf_context *ctx, kerf_tensor *t)
{
    TRY(kf_check_bytes(t->dtype, t->rank, t->shape, "a new tensor"));
    kf_scratch memory;
    const int step = t->dtype == KERF_BIT ? SIZE_STEP : 1;
    TRY(kf_scratch_take(ctx, &memory, (size_t)(kf_divide_up(kf_span_of(t).end, step) * step)));
    kerf_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) {
        kf_scratch_return(ctx, &memory);
        return FAIL(KERF_ERROR_MEMORY, "out of host memory for a buffer");
    }
    atomic_fetch_add_explicit(&ctx->allocator->references, 1, memory_order_relaxed);
    *buffer =
        (kerf_buffer){.references = 1, .stream = ctx->stream, .allocator = ctx->allocator, .memory = memory};
    t->data = memory.data;
    t->owner = buffer;
    t->flags = KERF_OWNING;
    return KERF_OK;
}

kerf_status kf_adopt(kerf_tensor *t, void (*give_back)(void *state), void *state, bool shared)
{
    kerf_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return FAIL(KERF_ERROR_MEMORY, "out of host memory for a buffer");
    *buffer = (kerf_buffer){.references = 1, .give_back = give_back, .state = state, .shared = shared};
    t->owner = buffer;
    t->flags |= KERF_OWNING;
    return KERF_OK;
}

void kf_buffer_retain(kerf_buffer *buffer)
{
    atomic_fetch_add_explicit(&buffer->references, 1, memory_order_relaxed);
}

void kf_buffer_release(kerf_buffer *buffer)
{
    if (!drop_last(&buffer->references))
        return;
    if (buffer->allocator)
        deallocate(buffer->allocator, &buffer->memory,
                   atomic_load_explicit(&buffer->stream, memory_order_relaxed));
    else
        buffer->give_back(buffer->state);
    kf_allocator_release(buffer->allocator);
    free(buffer);
}

bool kf_buffer_is_unique(const kerf_buffer *buffer)
{
    return !buffer->shared && atomic_load_explicit(&buffer->references, memory_order_acquire) == 1;
}

void kf_buffer_note_use(kerf_buffer *buffer, void *stream)
{
    atomic_store_explicit(&buffer->stream, stream, memory_order_relaxed);
}
