/* Allocators, scratch memory and reference-counted buffers. */
#ifndef KERF_CORE_BUFFER_H
#define KERF_CORE_BUFFER_H

#include <stdlib.h>

#include "core/backend.h"

/* A kerf_allocator, shared by a context and the buffers that it made. */
typedef struct kf_allocator kf_allocator;

extern const kerf_allocator kf_host_allocator;

kerf_status kf_use_allocator(kerf_context *ctx, const kerf_allocator *calls);
void kf_allocator_release(kf_allocator *allocator);

/* Memory for the length of one call, in the order of the context's stream. */
typedef struct kf_scratch {
    void *data;
    size_t bytes;
} kf_scratch;

kerf_status kf_scratch_take(kerf_context *ctx, kf_scratch *scratch, size_t bytes);

/* Ignores a zeroed scratch, and one whose taking failed. */
void kf_scratch_return(kerf_context *ctx, kf_scratch *scratch);

/* Zeroed host memory for the items of a list, to be freed with free. */
kerf_status kf_host_list(void **list, int count, size_t item_bytes);

/* Lists up to this long take no host memory. */
enum { KF_SHORT_LIST = 16 };

/* Keeps *list, which is the caller's array of KF_SHORT_LIST items, if that is enough. Otherwise makes it a
   host list. */
static inline kerf_status kf_list_take(void **list, int count, size_t item_bytes)
{
    return count <= KF_SHORT_LIST ? KERF_OK : kf_host_list(list, count, item_bytes);
}

static inline void kf_list_return(void *list, const void *short_list)
{
    if (list != short_list)
        free(list);
}

/* Gives memory to a tensor with dense positive strides, and makes it the owner. */
kerf_status kf_allocate(kerf_context *ctx, kerf_tensor *t);

/* Makes a wrapped tensor an owner of foreign memory. Its last reference calls give_back(state); a failure
   does not. A buffer that is shared with the lender never counts as unique. */
kerf_status kf_adopt(kerf_tensor *t, void (*give_back)(void *state), void *state, bool shared);

void kf_buffer_retain(kerf_buffer *buffer);
void kf_buffer_release(kerf_buffer *buffer);
bool kf_buffer_is_unique(const kerf_buffer *buffer);

/* Notes the stream on which the buffer will be freed, unless it is used again. */
void kf_buffer_note_use(kerf_buffer *buffer, void *stream);

static inline void kf_note_use(const kerf_context *ctx, const kerf_tensor *t)
{
    if (ctx->device != KERF_HOST && t->owner)
        kf_buffer_note_use(t->owner, ctx->stream);
}

#endif
