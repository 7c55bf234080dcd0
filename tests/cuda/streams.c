/* All work keeps its place in the context's stream, though kerf's kernels may start before their turn. */
#include <string.h>

#include "cuda/fixture.h"
#include "cuda/late.h"
#include "support/ledger.h"
#include "support/trial.h"

enum { LATE = 300000, VERY_LATE = 100000000 }; /* cycles: about 0.15 and 50 ms */

typedef enum producer { OWN_KERNEL, OWN_COPY, KERF_COPY, KERNEL_THEN_IDLE_KERF, PRODUCERS } producer;

typedef struct relay {
    kerf_context *ctx;
    cudaStream_t stream;
    kerf_tensor saved, middle, square;
} relay;

static void copy_async(const relay *r, void *to, const void *from, size_t bytes)
{
    ASSERT_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, r->stream));
}

/* Spoils the memory, and queues slow work that puts its contents back. */
static void restore_late(relay *r, kerf_tensor *memory, producer how)
{
    const size_t bytes = (size_t)memory->shape[0];
    copy_async(r, r->saved.data, memory->data, bytes);
    ASSERT_CUDA(cudaMemsetAsync(memory->data, 0xee, bytes, r->stream));
    ASSERT_CUDA(cudaMemsetAsync(r->middle.data, 0xdd, bytes, r->stream));
    const bool is_direct = how == OWN_KERNEL || how == KERNEL_THEN_IDLE_KERF;
    ASSERT_CUDA(copy_late(is_direct ? memory->data : r->middle.data, r->saved.data, bytes, LATE, r->stream));
    if (how == OWN_COPY)
        copy_async(r, memory->data, r->middle.data, bytes);
    if (how == KERF_COPY)
        ASSERT_OK(kerf_slice(r->ctx, memory, &r->middle, RANGES({0, memory->shape[0], 1})));
    /* A kernel that keeps every element must still wait, or the one after it would not. */
    if (how == KERNEL_THEN_IDLE_KERF)
        ASSERT_OK(kerf_tril(r->ctx, &r->square, &r->square, 1000, kerf_int(0)));
}

/* Takes the memory away at once, spoils it, and puts back what was taken. */
static void snatch(const relay *r, const kerf_tensor *memory, bool by_kernel)
{
    const size_t bytes = (size_t)memory->shape[0];
    if (by_kernel)
        ASSERT_CUDA(copy_late(r->saved.data, memory->data, bytes, 0, r->stream));
    else
        copy_async(r, r->saved.data, memory->data, bytes);
    ASSERT_CUDA(cudaMemsetAsync(memory->data, 0xcc, bytes, r->stream));
    copy_async(r, memory->data, r->saved.data, bytes);
}

Test(cuda, calls_keep_their_place_among_the_callers_kernels_and_copies)
{
    kerf_context *ctx = open_context(KERF_CUDA);
    relay r = {ctx, use_new_stream(ctx), device_tensor(ctx, KERF_U8, SHAPE(TRIAL_BYTES)),
               device_tensor(ctx, KERF_U8, SHAPE(TRIAL_BYTES)), device_tensor(ctx, KERF_U8, SHAPE(64, 64))};
    /* Loading a kernel at its first use would wait for the slow one. */
    ASSERT_OK(kerf_preload(ctx));
    trial *t = trial_open(ctx);
    t->includes_large = true;
    for (int i = 0; i < 1200; i++) {
        trial_next(t);
        kerf_tensor *memory = &t->stage.pieces[0].bytes;
        restore_late(&r, memory, (producer)(i % PRODUCERS));
        ASSERT_OK(trial_call(t));
        snatch(&r, memory, i / PRODUCERS % 2);
        trial_expect(t, t->after);
    }
    trial_close(t);
    kerf_context_destroy(ctx);
}

static void expect_all(kerf_context *ctx, const kerf_tensor *t, unsigned char value)
{
    static unsigned char host[TRIAL_BYTES];
    ASSERT_OK(kerf_download(ctx, host, t));
    cr_expect(host[0] == value && memcmp(host, host + 1, sizeof host - 1) == 0, "not all bytes are %d",
              value);
}

Test(cuda, an_input_can_be_released_while_its_reader_is_queued)
{
    kerf_context *ctx = open_context(KERF_CUDA);
    ASSERT_OK(kerf_preload(ctx));
    kerf_tensor out = device_tensor(ctx, KERF_U8, SHAPE(TRIAL_BYTES));
    cudaStream_t other = use_new_stream(ctx);
    kerf_tensor x;
    ASSERT_OK(kerf_alloc(ctx, &x, KERF_U8, SHAPE(TRIAL_BYTES)));
    ASSERT_OK(kerf_fill(ctx, &x, kerf_int(1)));
    ASSERT_OK(kerf_synchronize(ctx));

    cudaStream_t slow = use_new_stream(ctx);
    ASSERT_CUDA(copy_late(NULL, NULL, 0, VERY_LATE, slow));
    ASSERT_OK(kerf_flip(ctx, &out, &x, AXES(0)));
    kerf_release(&x);
    ASSERT_OK(kerf_context_set_stream(ctx, other));
    ASSERT_OK(kerf_alloc(ctx, &x, KERF_U8, SHAPE(TRIAL_BYTES)));
    ASSERT_OK(kerf_fill(ctx, &x, kerf_int(2)));
    expect_all(ctx, &x, 2);
    ASSERT_CUDA(cudaStreamSynchronize(slow));
    expect_all(ctx, &out, 1);
    kerf_release(&x);
    kerf_context_destroy(ctx);
}

Test(cuda, memory_is_returned_on_the_stream_of_its_last_use)
{
    static ledger accounts;
    kerf_context *ctx = open_context(KERF_CUDA);
    ledger_install(&accounts, ctx, KERF_CUDA);
    kerf_tensor out = device_tensor(ctx, KERF_U8, SHAPE(2));
    cudaStream_t first = use_new_stream(ctx);
    kerf_tensor x;
    ASSERT_OK(kerf_from_host(ctx, &x, "abc", KERF_U8, SHAPE(3)));
    cr_expect_eq(accounts.taken_on, first);

    cudaStream_t second = use_new_stream(ctx);
    ASSERT_OK(kerf_slice(ctx, &out, &x, RANGES({1, 3, 1})));
    ASSERT_OK(kerf_synchronize(ctx));
    cudaStream_t third = use_new_stream(ctx);
    kerf_release(&x);
    cr_expect_eq(accounts.returned_on, second);

    ASSERT_OK(kerf_roll(ctx, &out, &out, (int64_t[]){1}, AXES(0)));
    cr_expect(accounts.taken_on == third && accounts.returned_on == third && accounts.live == 0);
    char text[3] = "";
    ASSERT_OK(kerf_download(ctx, text, &out));
    cr_expect_str_eq(text, "cb");
    kerf_context_destroy(ctx);
}
