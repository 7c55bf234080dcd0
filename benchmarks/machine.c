#include "machine.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"

enum { BATCHES = 5, CACHE_LINE = 64, PAGE = 4096, CUDA_SECTOR = 32 };

/* A smaller share is copied in less time than a thread takes to wake. */
static const int64_t least_share = INT64_C(64) << 10;
/* Forty times an H100's L2 cache. */
static const double device_footprint = 0x1p31;

bool machine_open(machine *m, kerf_backend backend, int device, int threads)
{
    *m = (machine){.backend = backend,
                   .threads = threads ? threads : omp_get_max_threads(),
                   .sector_bytes = backend == KERF_CUDA ? CUDA_SECTOR : CACHE_LINE,
                   .batch_seconds = 0.01};
    if (!succeeds(kerf_context_create(&m->ctx, backend, device)) ||
        !succeeds(kerf_context_create(&m->reference, KERF_REFERENCE, 0)))
        return false;
#ifdef BENCH_HAS_CUDA
    if (backend == KERF_CUDA)
        return cuda_succeeds(cudaSetDevice(device));
#endif
    return succeeds(kerf_context_set_threads(m->ctx, m->threads));
}

void machine_close(machine *m)
{
    kerf_context_destroy(m->ctx);
    kerf_context_destroy(m->reference);
}

/* The team keeps one size, however few of it have a share. libgomp ends the threads that a smaller team
   leaves out, and whatever is timed next would have to start them again. */
static void copy_on_threads(char *to, const char *from, int64_t bytes, int threads, int team)
{
    const int64_t share = bytes / threads / CACHE_LINE * CACHE_LINE;
#pragma omp parallel for num_threads(team) schedule(static, 1)
    for (int i = 0; i < threads; i++)
        memcpy(to + i * share, from + i * share, (size_t)(i + 1 < threads ? share : bytes - i * share));
}

bool machine_copy(const machine *m, void *to, const void *from, size_t bytes)
{
#ifdef BENCH_HAS_CUDA
    if (m->backend == KERF_CUDA)
        return cuda_succeeds(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
#endif
    const int64_t shares = (int64_t)bytes / least_share;
    const int threads = shares < m->threads ? (int)shares : m->threads;
    if (threads > 1)
        copy_on_threads(to, from, (int64_t)bytes, threads, m->threads);
    else
        memcpy(to, from, bytes);
    return true;
}

static bool time_batch(const machine *m, const contender *c, int64_t calls, double *seconds)
{
    const double start = omp_get_wtime();
    for (int64_t i = 0; i < calls; i++)
        if (!c->call(c->state))
            return false;
    const bool ok = succeeds(kerf_synchronize(m->ctx));
    *seconds = (omp_get_wtime() - start) / (double)calls;
    return ok;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool machine_race(const machine *m, contender *contenders, int count)
{
    /* Finding how many calls fill a batch also warms the machine up. */
    for (contender *c = contenders; c < contenders + count; c++)
        for (int64_t calls = 1; calls <= 2 || c->seconds * (double)calls < m->batch_seconds / 2; calls *= 2)
            if (!time_batch(m, c, calls, &c->seconds))
                return false;
    double times[MAX_CONTENDERS][BATCHES];
    for (int batch = 0; batch < BATCHES; batch++)
        for (int i = 0; i < count; i++) {
            const int64_t calls = (int64_t)ceil(m->batch_seconds / contenders[i].seconds);
            if (!time_batch(m, &contenders[i], calls, &times[i][batch]))
                return false;
        }
    for (int i = 0; i < count; i++) {
        qsort(times[i], BATCHES, sizeof **times, ascending);
        contenders[i].seconds = times[i][BATCHES / 2];
    }
    return true;
}

bool machine_time(const machine *m, bool (*call)(void *state), void *state, double *seconds)
{
    contender alone = {call, state, 0};
    const bool ok = machine_race(m, &alone, 1);
    *seconds = alone.seconds;
    return ok;
}

typedef struct plain_copy {
    const machine *machine;
    char *to, *from;
    size_t bytes;
} plain_copy;

static bool run_copy(void *state)
{
    const plain_copy *c = state;
#ifdef BENCH_HAS_CUDA
    if (c->machine->backend == KERF_CUDA)
        return cuda_succeeds(cudaMemcpyAsync(c->to, c->from, c->bytes, cudaMemcpyDeviceToDevice, NULL));
#endif
    return machine_copy(c->machine, c->to, c->from, c->bytes);
}

static bool measure_copy(const machine *m, double footprint, double *rate)
{
    /* The halves lie half a page apart, modulo a page: aligned, and with no false store-to-load aliasing. */
    const int64_t half = (int64_t)ceil(fmax(footprint / 2 / CACHE_LINE, 1)) * CACHE_LINE;
    const int64_t distance = (half / PAGE + 1) * PAGE + PAGE / 2, bytes = distance + half;
    kerf_tensor memory;
    if (!succeeds(kerf_alloc(m->ctx, &memory, KERF_U8, 1, &bytes)))
        return false;
    /* Pages that were never written all share one physical page, which reads at the speed of the cache. */
    plain_copy copy = {m, (char *)memory.data + distance, memory.data, (size_t)half};
    double seconds = 0;
    const bool ok =
        succeeds(kerf_fill(m->ctx, &memory, kerf_int(1))) && machine_time(m, run_copy, &copy, &seconds);
    kerf_release(&memory);
    *rate = 2 * (double)half / seconds;
    return ok;
}

bool machine_copy_rate(machine *m, double footprint, double *rate)
{
    if (m->backend != KERF_CUDA) {
        /* A copy that a neighbour disturbed would flatter kerf, so the faster of two counts. */
        double again = 0;
        const bool ok = measure_copy(m, footprint, rate) && measure_copy(m, footprint, &again);
        *rate = fmax(*rate, again);
        return ok;
    }
    /* Measured once, so in batches long enough to hide their synchronisation. */
    machine patient = *m;
    patient.batch_seconds = 0.04;
    if (m->device_rate == 0 && !measure_copy(&patient, device_footprint, &m->device_rate))
        return false;
    *rate = m->device_rate;
    return true;
}
