/* Moves the data. Each lane works out what becomes of one group, and posts that as a job. The warp then does
   all the jobs together, so that its loads and stores are adjacent, and a group with nothing to do costs
   nothing. */
#ifndef KERF_CUDA_KERNELS_MOVE_CUH
#define KERF_CUDA_KERNELS_MOVE_CUH

#include "cuda/kernels/load.cuh"

namespace kerf
{

/* The addresses are those of the group's first element, which may lie before the row. */
struct alignas(KF_VECTOR_BYTES) job {
    uint64_t out;
    uint32_t written, truths;
    uint64_t if_true;
    uint64_t extra; /* the address in the false branch, or if that is a constant the step in the true one */
};
static_assert(sizeof(job) == KF_JOB_BYTES);

/* The branches that can be tensors. */
enum class sources { if_true, if_false, both };

template <sources S>
class mover
{
  public:
    KF_DEVICE mover(const kf_gpu_rows &rows, const kf_gpu_operand *operands, bool keeps, job *jobs)
        : rows_(rows), if_true_(operands[KF_SLOT_TRUE]),
          if_false_(operands[S == sources::if_true ? KF_SLOT_TRUE : KF_SLOT_FALSE]), keeps_(keeps),
          jobs_(jobs)
    {
    }

    /* The whole warp calls this and run. A job that writes nothing is dropped. */
    KF_DEVICE void post(const job &own)
    {
        const uint32_t busy = __ballot_sync(ALL, own.written);
        if (own.written)
            jobs_[count_ + __popc(busy & ((1U << lane()) - 1))] = own;
        count_ += __popc(busy);
    }

    KF_DEVICE uint32_t count() const
    {
        return count_;
    }

    KF_DEVICE void run()
    {
        if (count_ == 0)
            return;
        __syncwarp();
        if (rows_.route == KF_ROUTE_VECTORS)
            with_width(rows_.width, [&](auto w) { move_vectors<decltype(w)::value>(); });
        else
            with_width(rows_.unit, [&](auto w) { move_elements<decltype(w)::value>(); });
        __syncwarp();
        count_ = 0;
    }

  private:
    KF_DEVICE bool reads_true() const
    {
        return S != sources::if_false && is_tensor(if_true_);
    }

    KF_DEVICE bool reads_false() const
    {
        return S != sources::if_true && is_tensor(if_false_);
    }

    KF_DEVICE int64_t true_step(const job &j) const
    {
        return S == sources::if_true ? int64_t(j.extra) : if_true_.step;
    }

    KF_DEVICE void walk_on(job &j) const
    {
        j.out += rows_.walk_out;
        j.if_true += rows_.walk_true;
        j.extra += S == sources::if_true ? 0 : rows_.walk_false;
    }

    /* A lane has the same vector of each group that it meets. These give which, and the groups. */
    KF_DEVICE uint32_t part() const
    {
        return lane() & ((1U << rows_.vector_shift) - 1);
    }

    KF_DEVICE uint32_t first_job() const
    {
        return lane() >> rows_.vector_shift;
    }

    KF_DEVICE uint32_t job_stride() const
    {
        return KF_WARP >> rows_.vector_shift;
    }

    /* A job cut down to the lane's vector of it, with no work if that is all kept. */
    template <int W>
    KF_DEVICE job piece(uint32_t number) const
    {
        job j = jobs_[number];
        j.out += part() * KF_VECTOR_BYTES;
        j.truths = part_of<W>(j.truths, part());
        j.written = keeps_ && !j.truths ? 0 : part_of<W>(j.written, part());
        return j;
    }

    template <int W>
    KF_DEVICE void move_vectors() const
    {
        constexpr int aligned_batch = S == sources::both ? BATCH : ALIGNED_BATCH;
        if (rows_.aligned)
            rows_.walk > 1 ? walk_plain<W, aligned_load, aligned_batch>() : move_plain < W, aligned_load,
                aligned_batch<2 * W ? aligned_batch : 2>();
        else if (all_plain(ELEMENTS<W> << rows_.vector_shift))
            rows_.walk > 1 ? walk_plain<W, load<W>, BATCH>() : move_plain<W, load<W>, BATCH>();
        else
            move_any<W>();
    }

    KF_DEVICE bool all_plain(uint32_t reach) const
    {
        bool plain = true;
#pragma unroll 1
        for (uint32_t i = lane(); i < count_; i += KF_WARP) {
            const job &j = jobs_[i];
#pragma unroll 1
            for (int64_t steps = rows_.walk - 1;; steps = 0) {
                if (reads_true() && j.truths)
                    plain &= is_plain(if_true_, j.if_true + steps * rows_.walk_true, true_step(j), reach);
                if (reads_false())
                    plain &= is_plain(if_false_, j.extra + steps * rows_.walk_false, if_false_.step, reach);
                if (steps == 0)
                    break;
            }
        }
        return !__any_sync(ALL, !plain);
    }

    template <class Load>
    struct loads {
        Load if_true, if_false;
    };

    template <class Load>
    KF_DEVICE loads<Load> start(const job &j, bool wanted) const
    {
        return {{rows_.if_true, j.if_true, int32_t(true_step(j)), part(), wanted && reads_true() && j.truths},
                {rows_.if_false, j.extra, int32_t(if_false_.step), part(),
                 wanted && reads_false() && j.written & ~j.truths}};
    }

    template <int W>
    KF_DEVICE void finish(const job &j, const vector &if_true, const vector &if_false) const
    {
        if (rows_.knob & 1 && j.written != WHOLE<W>)
            prefetch(j.out);
        store<W>(j.out,
                 S == sources::if_true && j.truths == j.written ? if_true
                                                                : blend<W>(j.truths, if_true, if_false),
                 j.written);
    }

    template <int W, class Load, int Batch>
    KF_DEVICE void move_plain() const
    {
#pragma unroll 1
        for (uint32_t next = first_job(); next < count_; next += Batch * job_stride()) {
            job pieces[Batch];
            loads<Load> started[Batch];
#pragma unroll
            for (int b = 0; b < Batch; b++) {
                const uint32_t number = next + b * job_stride();
                pieces[b] = piece<W>(number < count_ ? number : next);
                pieces[b].written = number < count_ ? pieces[b].written : 0;
                started[b] = start<Load>(pieces[b], number < count_);
            }
#pragma unroll
            for (int b = 0; b < Batch; b++)
                if (pieces[b].written)
                    finish<W>(pieces[b], started[b].if_true.finish(), started[b].if_false.finish());
        }
    }

    template <int W, class Load, int Batch>
    KF_DEVICE void walk_plain() const
    {
#pragma unroll 1
        for (uint32_t next = first_job(); next < count_; next += job_stride()) {
            job j = piece<W>(next);
#pragma unroll 1
            for (int left = j.written ? int(rows_.walk) : 0; left > 0; left -= Batch) {
                job behind = j;
                loads<Load> started[Batch];
#pragma unroll
                for (int b = 0; b < Batch; b++, walk_on(j))
                    started[b] = start<Load>(j, b < left);
#pragma unroll
                for (int b = 0; b < Batch && b < left; b++, walk_on(behind))
                    finish<W>(behind, started[b].if_true.finish(), started[b].if_false.finish());
            }
        }
    }

    template <int W>
    KF_DEVICE void move_any() const
    {
#pragma unroll 1
        for (uint32_t next = first_job(); next < count_; next += job_stride()) {
            job j = piece<W>(next);
#pragma unroll 1
            for (uint32_t left = j.written ? rows_.walk : 0; left > 0; left--, walk_on(j))
                finish<W>(j,
                          read<W>(if_true_, rows_.if_true, j.if_true, true_step(j), part(),
                                  reads_true() ? j.truths : 0),
                          read<W>(if_false_, rows_.if_false, j.extra, if_false_.step, part(),
                                  reads_false() ? j.written & ~j.truths : 0));
        }
    }

    template <int Unit>
    static KF_DEVICE element<Unit> piece_of(const kf_element &constant, uint32_t offset)
    {
        if constexpr (Unit == KF_VECTOR_BYTES)
            return vector_of(constant);
        else
            return element<Unit>(constant.words[offset / 8] >> offset % 8 * 8);
    }

    /* Lane i takes element i of each group, in pieces if it is not aligned. */
    template <int Unit>
    KF_DEVICE void move_elements() const
    {
        const int64_t i = lane();
#pragma unroll 1
        for (int64_t step = 0; step < rows_.walk; step++)
#pragma unroll 1
            for (uint32_t offset = 0; offset < rows_.width; offset += Unit)
                move_pieces<Unit>(offset, step * rows_.walk_out + i * rows_.out_step + offset,
                                  step * rows_.walk_true + offset,
                                  step * rows_.walk_false + i * if_false_.step + offset);
    }

    template <int Unit>
    KF_DEVICE void move_pieces(uint32_t offset, int64_t to, int64_t from_true, int64_t from_false) const
    {
        constexpr int batch = Unit <= 4 ? 8 : 32 / Unit;
        const uint32_t own = 1U << lane();
        const element<Unit> if_true = piece_of<Unit>(rows_.if_true, offset),
                            if_false = piece_of<Unit>(rows_.if_false, offset);
#pragma unroll 1
        for (uint32_t next = 0; next < count_; next += batch) {
            element<Unit> values[batch];
#pragma unroll
            for (int b = 0; b < batch; b++) {
                const job &j = jobs_[min(next + b, count_ - 1)];
                values[b] = j.truths & own ? if_true : if_false;
                if (reads_true() && j.truths & own)
                    values[b] = memory<element<Unit>>(j.if_true + lane() * true_step(j) + from_true);
                if (reads_false() && j.written & ~j.truths & own)
                    values[b] = memory<element<Unit>>(j.extra + from_false);
            }
#pragma unroll
            for (int b = 0; b < batch; b++)
                if (next + b < count_ && jobs_[next + b].written & own)
                    memory<element<Unit>>(jobs_[next + b].out + to) = values[b];
        }
    }

    const kf_gpu_rows &rows_;
    const kf_gpu_operand &if_true_, &if_false_;
    bool keeps_;
    job *jobs_;
    uint32_t count_ = 0;
};

} // namespace kerf

#endif
