/* Exchanges tensors with other libraries through DLPack 1.x, with no copy. DLPack carries no stream: the two
   sides share one, or the caller orders their work.

   In a library built without DLPack's header, both calls return KERF_ERROR_UNAVAILABLE and do nothing. */
#ifndef KERF_DLPACK_H
#define KERF_DLPACK_H

#include <kerf/tensor.h>

struct DLManagedTensorVersioned;

/* Makes *t an owner of source's memory, which the context's device must reach. Takes source over even if it
   fails: the deleter runs then, or when the last reference is released, and does not wait for the stream.
   kerf_reuse takes this memory only if source is flagged as a copy, since the producer may still share it. */
KERF_API KERF_MUST_USE kerf_status kerf_from_dlpack(const kerf_context *ctx, kerf_tensor *t,
                                                    struct DLManagedTensorVersioned *source);

/* Describes x, which is not bits, for a consumer who must call the deleter of *exported once. That holds a
   reference to x's buffer until then. Wrapped memory has none, so the caller keeps it alive. */
KERF_API KERF_MUST_USE kerf_status kerf_to_dlpack(struct DLManagedTensorVersioned **exported,
                                                  const kerf_tensor *x);

#endif
