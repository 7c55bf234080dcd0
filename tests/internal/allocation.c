/* Fails each allocation of a call in turn. The linker sends the static library's heap calls through here. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/backends.h"
#include "support/ledger.h"
#include "support/trial.h"

/* Only the testing thread is watched, and only between watch and unwatch. */
static _Thread_local struct {
    bool is_watched;
    int taken, live, fails_at;
} heap;

static bool may_take(void)
{
    if (!heap.is_watched)
        return true;
    if (++heap.taken == heap.fails_at)
        return false;
    heap.live++;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are the linker's */
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes), *__wrap_calloc(size_t count, size_t bytes);
int __real_posix_memalign(void **data, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **data, size_t alignment, size_t bytes);
void __real_free(void *data), __wrap_free(void *data);

void *__wrap_malloc(size_t bytes)
{
    return may_take() ? __real_malloc(bytes) : NULL;
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return may_take() ? __real_calloc(count, bytes) : NULL;
}

int __wrap_posix_memalign(void **data, size_t alignment, size_t bytes)
{
    return may_take() ? __real_posix_memalign(data, alignment, bytes) : ENOMEM;
}

void __wrap_free(void *data)
{
    heap.live -= heap.is_watched && data;
    __real_free(data);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void watch(int fails_at)
{
    heap.is_watched = true;
    heap.taken = heap.live = 0;
    heap.fails_at = fails_at;
}

/* Returns whether the allocation that was to fail came. */
static bool unwatch(void)
{
    heap.is_watched = false;
    cr_assert_eq(heap.live, 0, "%d blocks leaked", heap.live);
    return heap.taken >= heap.fails_at;
}

/* Lets kerf provide the result if the case can. */
static kerf_status call(trial *t)
{
    random_case *c = &t->c;
    if (c->destination == DESTINATION_EXISTING)
        return trial_call(t);
    kerf_tensor out = kerf_new(c->arguments.out->dtype);
    const kerf_status status = c->operation->call(t->stage.ctx, &out, &c->arguments);
    kerf_release(&out);
    return status;
}

static bool call_failing(trial *t, ledger *accounts, int nth, kerf_status *status)
{
    if (!accounts) {
        watch(nth);
        *status = call(t);
        return unwatch();
    }
    const int live = accounts->live;
    accounts->fails_at = accounts->taken + nth;
    *status = call(t);
    const bool failed = accounts->taken >= accounts->fails_at;
    accounts->fails_at = 0;
    cr_assert_eq(accounts->live, live);
    return failed;
}

/* Fails the calls of the context's allocator if there are accounts, and otherwise those of the heap. */
static void fail_each_allocation(kerf_backend backend, ledger *accounts)
{
    kerf_context *ctx = open_context(backend);
    if (accounts)
        ledger_install(accounts, ctx, backend);
    trial *t = trial_open(ctx);
    int failures = 0;
    for (int i = 0; i < 1500; i++) {
        trial_next(t);
        kerf_status status = KERF_OK;
        for (int nth = 1; call_failing(t, accounts, nth, &status); nth++) {
            cr_assert(status == KERF_ERROR_MEMORY, "kerf_%s gave status %d", t->c.operation->name, status);
            cr_assert(strstr(kerf_last_error(), "memory"), "%s", kerf_last_error());
            trial_expect(t, t->before);
            failures++;
        }
        ASSERT_OK(status);
        if (t->c.destination == DESTINATION_EXISTING)
            trial_expect(t, t->after);
    }
    cr_expect_gt(failures, 500);
    trial_close(t);
    kerf_context_destroy(ctx);
}

static void fail_the_allocator(kerf_backend backend)
{
    static ledger accounts;
    fail_each_allocation(backend, &accounts);
}

TEST_ON_FAST_BACKENDS(a_failing_allocator_leaves_nothing_written_or_leaked, fail_the_allocator)

/* Not on CUDA, whose runtime shares the heap. */
Test(cpu, a_failing_heap_leaves_nothing_written_or_leaked)
{
    fail_each_allocation(KERF_CPU, NULL);
    fail_each_allocation(KERF_REFERENCE, NULL);
}

static kerf_status first_program(void)
{
    kerf_context *ctx = NULL;
    kerf_tensor x = {.data = NULL};
    kerf_status status = kerf_context_create(&ctx, KERF_CPU, 0);
    if (status == KERF_OK)
        status = kerf_from_host(ctx, &x, "abc", KERF_U8, SHAPE(3));
#ifdef KF_HAVE_DLPACK
    struct DLManagedTensorVersioned *exported = NULL;
    if (status == KERF_OK)
        status = kerf_to_dlpack(&exported, &x);
    kerf_release(&x);
    if (status == KERF_OK)
        status = kerf_from_dlpack(ctx, &x, exported);
#endif
    kerf_tensor out = kerf_reuse(&x, KERF_U8);
    if (status == KERF_OK)
        status = kerf_flip(ctx, &out, &x, AXES(0));
    kerf_release(&out);
    kerf_context_destroy(ctx);
    return status;
}

Test(cpu, a_failed_allocation_in_setting_up_leaks_nothing)
{
    int nth = 0;
    for (bool failed = true; failed;) {
        watch(++nth);
        const kerf_status status = first_program();
        failed = unwatch();
        cr_assert_eq(status, failed ? KERF_ERROR_MEMORY : KERF_OK);
    }
    cr_expect_gt(nth, 4);
}

Test(cpu, a_call_on_the_callers_tensors_allocates_nothing)
{
    kerf_context *ctx = open_context(KERF_CPU);
    trial *t = trial_open(ctx);
    for (int checked = 0; checked < 1000;) {
        trial_next(t);
        watch(0);
        const kerf_status status = trial_call(t);
        unwatch();
        ASSERT_OK(status);
        if (!trial_is_one_pass(t))
            continue;
        cr_assert_eq(heap.taken, 0, "kerf_%s allocated", t->c.operation->name);
        checked++;
    }
    trial_close(t);
    kerf_context_destroy(ctx);
}
