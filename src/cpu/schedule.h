/* Chooses tiles, traversal and the split between threads. Pure: it touches no tensor and starts no thread. */
#ifndef KERF_CPU_SCHEDULE_H
#define KERF_CPU_SCHEDULE_H

#include "cpu/tile.h"
#include "plan/select.h"

enum { KF_MAX_THREADS = 256, KF_PIECES_PER_THREAD = 8 };

/* Divides units of work into pieces of consecutive ones, which are dealt to the threads in turn. */
typedef struct kf_split {
    int64_t units;
    int pieces, threads;
    bool on_demand; /* after the first round, a piece goes to whichever thread is free */
} kf_split;

static inline kf_split kf_one_piece(int64_t units)
{
    return (kf_split){units, 1, 1, false};
}

typedef struct kf_schedule {
    kf_tiling tiling;
    kf_split split; /* of the tiles */
    kf_frame frame;
    bool is_move; /* a copy or fill that needs no buffer */
    bool streams; /* the output should bypass the cache */
} kf_schedule;

typedef struct kf_machine {
    int threads;          /* at most KF_MAX_THREADS */
    int64_t stream_bytes; /* a job that moves this much bypasses the cache */
} kf_machine;

/* Work is uneven if what a unit costs depends on the data. */
kf_split kf_split_work(int64_t units, int64_t bytes, bool is_uneven, int threads);

/* Whether a copy or fill is best moved whole, by the calling thread. */
bool kf_is_one_tile(const kf_layout *layout, kf_machine machine);

/* A schedule borrows the layout, which has the leader's order. */
void kf_schedule_select(kf_schedule *schedule, const kf_select_plan *plan, int leader, kf_machine machine);
void kf_schedule_exchange(kf_schedule *schedule, const kf_layout *layout, kf_machine machine);
/* The layout is the copy as it would be if every window lay inside its tensor. */
void kf_schedule_window(kf_schedule *schedule, const kf_layout *layout, kf_machine machine);

#endif
