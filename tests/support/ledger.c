#include "support/ledger.h"

#include "support/backends.h"

static void *allocate(void *state, size_t bytes, void *stream)
{
    ledger *l = state;
    cr_assert(bytes > 0 && l->live < LEDGER_BLOCKS && !l->destroyed);
    if (++l->taken == l->fails_at)
        return NULL;
    l->taken_on = stream;
    ASSERT_OK(kerf_context_set_stream(l->source, stream));
    if (kerf_alloc(l->source, &l->blocks[l->live], KERF_U8, SHAPE((int64_t)bytes)) != KERF_OK)
        return NULL;
    return l->blocks[l->live++].data;
}

static void deallocate(void *state, void *data, size_t bytes, void *stream)
{
    ledger *l = state;
    int at = l->live - 1;
    while (at >= 0 && l->blocks[at].data != data)
        at--;
    cr_assert(at >= 0 && l->blocks[at].shape[0] == (int64_t)bytes, "a block of %zu bytes was never taken",
              bytes);
    l->returned_on = stream;
    kerf_release(&l->blocks[at]);
    l->blocks[at] = l->blocks[--l->live];
}

static void destroy(void *state)
{
    ledger *l = state;
    l->destroyed++;
    kerf_context_destroy(l->source);
}

void ledger_install(ledger *l, kerf_context *ctx, kerf_backend backend)
{
    l->source = open_context(backend);
    ASSERT_OK(kerf_context_set_allocator(ctx, &(kerf_allocator){allocate, deallocate, destroy, l}));
}
