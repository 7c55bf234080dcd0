/* Most jobs of a window with long rows move a whole group, which needs no masks. Setting them apart took a
   crop of bytes from 1.32 times the limit to 1.14, on an H100. */
#ifndef KERF_CUDA_KERNELS_WHOLE_CUH
#define KERF_CUDA_KERNELS_WHOLE_CUH

#include "cuda/kernels/move.cuh"

namespace kerf
{

/* The whole warp uses it together. The jobs go at the end of the warp's list, where each lane that has one
   leaves room. */
class whole_jobs
{
  public:
    KF_DEVICE whole_jobs(const kf_gpu_window &window, job *end)
        : rows_(window.rows), source_(operands_of(window)[KF_SLOT_TRUE]), end_(end)
    {
    }

    /* Takes the lanes' jobs that are whole and empties them, if they are at least half. */
    KF_DEVICE void take(job &own)
    {
        const bool whole = is_whole(own);
        const uint32_t wholes = __ballot_sync(ALL, whole);
        if (2 * __popc(wholes) << rows_.spread < KF_WARP)
            return;
        count_ = __popc(wholes);
        if (whole) {
            (end_ - count_)[lanes_before(wholes)] = own;
            own.written = 0;
        }
    }

    KF_DEVICE void run() const
    {
        if (count_ == 0)
            return;
        __syncwarp();
#pragma unroll 1
        for (int step = 0; step < rows_.walk; step++)
            with_width(rows_.width, [&](auto w) { move<decltype(w)::value>(step); });
    }

  private:
    KF_DEVICE bool is_whole(const job &j) const
    {
        const auto is_plain_at = [&](int step) {
            return is_plain(source_, j.if_true + step * rows_.walk_true, int64_t(j.extra), rows_.group);
        };
        return rows_.route == KF_ROUTE_VECTORS && j.written == run_between(0, rows_.group) &&
               (!j.truths || (is_plain_at(0) && (rows_.walk == 1 || is_plain_at(rows_.walk - 1))));
    }

    template <int W>
    KF_DEVICE void move(int step) const
    {
        const job *jobs = end_ - count_;
        const vector_share own(rows_);
        const uint64_t to = step * rows_.walk_out + own.part * KF_VECTOR_BYTES, from = step * rows_.walk_true;
#pragma unroll 1
        for (uint32_t next = own.first; next < count_; next += LONG_BATCH * own.stride) {
            load<W> started[LONG_BATCH];
#pragma unroll
            for (uint32_t b = 0, place = next; b < LONG_BATCH; b++, place += own.stride) {
                const job &j = jobs[min(place, count_ - 1)];
                started[b] = {rows_.if_true, j.if_true + from, int32_t(j.extra), own.part, j.truths != 0};
            }
#pragma unroll
            for (uint32_t b = 0, place = next; b < LONG_BATCH; b++, place += own.stride)
                if (place < count_)
                    memory<vector>(jobs[place].out + to) = started[b].finish();
        }
    }

    const kf_gpu_rows &rows_;
    const kf_gpu_operand &source_;
    job *end_;
    uint32_t count_ = 0;
};

} // namespace kerf

#endif
