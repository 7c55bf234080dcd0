#include "conform/threads.h"

#include <pthread.h>

enum { MOST_THREADS = 16, MOST_OPENMP_THREADS = 3 };

/* Splits the work as many threads would, on a machine of any size, and in an order that shows up a task that
   reads what another has written. */
static void run_backwards(void *state, int count, kerf_task task, void *work)
{
    (void)state;
    while (count > 0)
        task(work, --count);
}

typedef struct errand {
    kerf_task task;
    void *work;
    int index;
} errand;

static void *run_errand(void *given)
{
    const errand *e = given;
    e->task(e->work, e->index);
    return NULL;
}

/* ThreadSanitizer can follow these threads, unlike OpenMP's. */
static void run_on_new_threads(void *state, int count, kerf_task task, void *work)
{
    errand errands[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    int started = 0;
    for (; started < MOST_THREADS && count > 1; started++, count--) {
        errands[started] = (errand){task, work, count - 1};
        if (pthread_create(&threads[started], NULL, run_errand, &errands[started]) != 0)
            break;
    }
    run_backwards(state, count, task, work);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

kerf_status draw_threads(kerf_context *ctx, random_source *source)
{
    static const kerf_parallel_for ways[] = {NULL, run_backwards, run_backwards, run_on_new_threads,
                                             run_on_new_threads};
    const kerf_parallel_for run = PICK(source, ways);
    const kerf_status status = kerf_context_set_parallel_for(ctx, run, NULL);
    const int count = (int)between(source, 1, run ? MOST_THREADS : MOST_OPENMP_THREADS);
    return status == KERF_OK ? kerf_context_set_threads(ctx, count) : status;
}
