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
    uint64_t
        extra; /* the address in the false branch if that can be a tensor, else the step in the true one */
};
static_assert(sizeof(job) == KF_JOB_BYTES);

/* Two tensors, each with one step throughout; or one tensor, whose step each job gives, and a constant. */
enum class sources { two, one };

template <sources S>
class mover
{
  public:
    KF_DEVICE mover(const kf_gpu_rows &rows, const kf_gpu_operand *operands, bool keeps, job *jobs)
        : rows_(rows), if_true_(operands[KF_SLOT_TRUE]), if_false_(operands[KF_SLOT_TRUE + TWO]),
          keeps_(keeps), jobs_(jobs)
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
        if (rows_.route == KF_ROUTE_VECTORS)
            with_width(rows_.width, [&](auto w) { walk([&] { move_vectors<decltype(w)::value>(); }); });
        else
            with_width(rows_.unit, [&](auto w) { walk([&] { move_elements<decltype(w)::value>(); }); });
        count_ = 0;
    }

  private:
    static constexpr bool TWO = S == sources::two;

    KF_DEVICE int64_t true_step(const job &j) const
    {
        return TWO ? if_true_.step : int64_t(j.extra);
    }

    template <class F>
    KF_DEVICE void walk(F move)
    {
#pragma unroll 1
        for (uint32_t left = rows_.walk;;) {
            __syncwarp();
            move();
            __syncwarp();
            if (--left == 0)
                return;
            for_own_jobs([&](job &j) {
                j.out += rows_.walk_out;
                j.if_true += rows_.walk_true;
                j.extra += TWO ? rows_.walk_false : 0;
            });
        }
    }

    template <class F>
    KF_DEVICE void for_own_jobs(F visit) const
    {
#pragma unroll 1
        for (uint32_t i = lane(); i < count_; i += KF_WARP)
            visit(jobs_[i]);
    }

    template <int W>
    KF_DEVICE void move_vectors() const
    {
        /* A lane has the same vector of each group that it meets. */
        const uint32_t part = lane() & ((1U << rows_.vector_shift) - 1);
        if (rows_.aligned)
            move_plain<W, aligned_load, ALIGNED_BATCH>(part);
        else if (all_plain(ELEMENTS<W> << rows_.vector_shift))
            move_plain<W, load<W>, BATCH>(part);
        else
            move_any<W>(part);
    }

    KF_DEVICE bool all_plain(uint32_t reach) const
    {
        bool plain = true;
        for_own_jobs([&](const job &j) {
            if (is_tensor(if_true_) && j.truths)
                plain &= is_plain(if_true_, j.if_true, true_step(j), reach);
            if (TWO && is_tensor(if_false_))
                plain &= is_plain(if_false_, j.extra, if_false_.step, reach);
        });
        return !__any_sync(ALL, !plain);
    }

    template <int W>
    KF_DEVICE uint32_t written_in(const job &j, uint32_t part) const
    {
        return keeps_ && !part_of<W>(j.truths, part) ? 0 : part_of<W>(j.written, part);
    }

    template <int W, class Load, int Batch>
    KF_DEVICE void move_plain(uint32_t part) const
    {
        const uint32_t stride = KF_WARP >> rows_.vector_shift;
#pragma unroll 1
        for (uint32_t next = lane() >> rows_.vector_shift; next < count_; next += Batch * stride) {
            Load if_true[Batch], if_false[Batch];
            uint32_t written[Batch];
#pragma unroll
            for (int b = 0; b < Batch; b++) {
                const job j = jobs_[min(next + b * stride, count_ - 1)];
                written[b] = next + b * stride < count_ ? written_in<W>(j, part) : 0;
                const uint32_t truths = part_of<W>(j.truths, part) & written[b];
                if_true[b] = {rows_.if_true, j.if_true, int32_t(true_step(j)), part,
                              is_tensor(if_true_) && truths};
                if_false[b] = {rows_.if_false, j.extra, int32_t(if_false_.step), part,
                               TWO && is_tensor(if_false_) && truths != written[b]};
            }
#pragma unroll
            for (int b = 0; b < Batch; b++)
                if (written[b])
                    finish<W>(jobs_[next + b * stride], part, written[b], if_true[b].finish(),
                              if_false[b].finish());
        }
    }

    template <int W>
    KF_DEVICE void move_any(uint32_t part) const
    {
#pragma unroll 1
        for (uint32_t next = lane() >> rows_.vector_shift; next < count_;
             next += KF_WARP >> rows_.vector_shift) {
            const job &j = jobs_[next];
            const uint32_t written = written_in<W>(j, part);
            const uint32_t truths = part_of<W>(j.truths, part);
            const vector if_true = read<W>(if_true_, rows_.if_true, j.if_true, true_step(j), part, truths);
            const vector if_false = read<W>(if_false_, rows_.if_false, j.extra, if_false_.step, part,
                                            TWO ? written & ~truths : 0);
            if (written)
                finish<W>(j, part, written, if_true, if_false);
        }
    }

    template <int W>
    static KF_DEVICE void finish(const job &j, uint32_t part, uint32_t written, const vector &if_true,
                                 const vector &if_false)
    {
        const uint32_t truths = part_of<W>(j.truths, part);
        store<W>(j.out + part * KF_VECTOR_BYTES,
                 truths == written ? if_true : blend<W>(truths, if_true, if_false), written);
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
        constexpr int batch = Unit <= 4 ? 8 : 32 / Unit;
        const int64_t i = lane();
#pragma unroll 1
        for (uint32_t offset = 0; offset < rows_.width; offset += Unit) {
#pragma unroll 1
            for (uint32_t next = 0; next < count_; next += batch) {
                element<Unit> values[batch];
#pragma unroll
                for (int b = 0; b < batch; b++) {
                    const job j = jobs_[min(next + b, count_ - 1)];
                    const bool truth = j.truths >> i & 1;
                    values[b] = truth ? piece_of<Unit>(rows_.if_true, offset)
                                      : piece_of<Unit>(rows_.if_false, offset);
                    const uint64_t from = truth ? j.if_true + i * true_step(j) : j.extra + i * if_false_.step;
                    if (truth ? is_tensor(if_true_) : TWO && is_tensor(if_false_) && j.written >> i & 1)
                        values[b] = memory<element<Unit>>(from + offset);
                }
#pragma unroll
                for (int b = 0; b < batch; b++)
                    if (next + b < count_ && jobs_[next + b].written >> i & 1)
                        memory<element<Unit>>(jobs_[next + b].out + i * rows_.out_step + offset) = values[b];
            }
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
