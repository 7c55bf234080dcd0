/* The back end under test, its clock, and the plain memory copy that kerf is held against. */
#ifndef KERF_BENCH_MACHINE_H
#define KERF_BENCH_MACHINE_H

#include <kerf/kerf.h>

typedef struct machine {
    kerf_backend backend;
    kerf_context *ctx;
    kerf_context *reference;
    int threads;
    int sector_bytes;     /* the least that memory moves: a sector on CUDA, a cache line on the CPU */
    double batch_seconds; /* how long each timed batch of calls lasts */
    double device_rate;   /* CUDA's copy rate, once measured */
} machine;

/* threads is 0 for OpenMP's default. Close the machine even if this fails. */
bool machine_open(machine *m, kerf_backend backend, int device, int threads);
void machine_close(machine *m);

/* Copies within the machine's memory, or between it and the host, without kerf. Host memory is ready on
   return. */
bool machine_copy(const machine *m, void *to, const void *from, size_t bytes);

/* The seconds that one call takes: the median over five batches of queued calls, by the wall clock. */
bool machine_time(const machine *m, bool (*call)(void *state), void *state, double *seconds);

enum { MAX_CONTENDERS = 3 };

typedef struct contender {
    bool (*call)(void *state);
    void *state;
    double seconds;
} contender;

/* As machine_time, with the contenders' batches in turn, so that a drift in the machine's speed hits all. */
bool machine_race(const machine *m, contender *contenders, int count);

/* Bytes read plus bytes written in a second. On the CPU the copy spans footprint bytes, so that caches help
   it as much as they help kerf. */
bool machine_copy_rate(machine *m, double footprint, double *rate);

#endif
