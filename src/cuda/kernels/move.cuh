/* Moves the data. Each lane works out what becomes of one group, and posts that as a job. The warp then does
   all the jobs together, so that its loads and stores are adjacent, and a group with nothing to do costs
   nothing. */
#ifndef KERF_CUDA_KERNELS_MOVE_CUH
#define KERF_CUDA_KERNELS_MOVE_CUH

#include "cuda/kernels/group.cuh"
#include "cuda/kernels/load.cuh"

namespace kerf
{

/* The addresses are those of the group's first element, which may lie before the row. written and truths are
   sets of elements: masks, or in a window runs, since its groups can be longer than a mask. */
struct alignas(KF_VECTOR_BYTES) job {
    uint64_t out;
    uint32_t written, truths;
    uint64_t if_true;
    uint64_t extra; /* the address in the false branch, or in a window the step in the true one */
};

/* The branches that can be tensors. A window has the true one. */
enum class sources { if_true, if_false, both, window };

/* Like a mask, an empty run is 0. */
KF_DEVICE uint32_t run_between(uint32_t first, uint32_t end)
{
    return end << 16 | first;
}

template <sources S>
struct element_set {
    uint32_t code;

    KF_DEVICE uint32_t first() const
    {
        return S == sources::window ? code & 0xFFFF : __ffs(int(code)) - 1;
    }

    KF_DEVICE uint32_t end() const
    {
        return S == sources::window ? code >> 16 : KF_GROUP - __clz(int(code));
    }

    KF_DEVICE bool has(uint32_t i) const
    {
        return S == sources::window ? i >= first() && i < end() : code >> i & 1;
    }

    /* The mask of its i-th vector. */
    template <int W>
    KF_DEVICE uint32_t part(uint32_t i) const
    {
        if (S != sources::window)
            return part_of<W>(code, i);
        return elements_between(first() - i * ELEMENTS<W>, end() - i * ELEMENTS<W>) & WHOLE<W>;
    }
};

/* The number of lanes below this one in a ballot. */
KF_DEVICE uint32_t lanes_before(uint32_t ballot)
{
    return __popc(ballot & ((1U << lane()) - 1));
}

/* The whole warp uses it together. */
template <sources S>
class mover
{
  public:
    KF_DEVICE mover(const kf_gpu_rows &rows, const kf_gpu_operand *operands, bool keeps, job *jobs)
        : rows_(rows), if_true_(operands[KF_SLOT_TRUE]),
          if_false_(operands[HAS_FALSE ? KF_SLOT_FALSE : KF_SLOT_TRUE]), keeps_(keeps),
          aligned_(rows.aligned), jobs_(jobs)
    {
    }

    /* Does one job for each lane. One that writes nothing is dropped. */
    KF_DEVICE void run_own(const job &own)
    {
        const uint32_t busy = __ballot_sync(ALL, own.written);
        if (own.written)
            post(lanes_before(busy), own);
        if (rows_.congruent)
            aligned_ = !__any_sync(
                ALL, own.written && !(is_within(own) && (walk() == 1 || is_within(walked(own, walk() - 1)))));
        run_posted(__popc(busy));
    }

    KF_DEVICE void post(uint32_t place, const job &own)
    {
        prefetch_ends(own);
        jobs_[place] = own;
    }

    KF_DEVICE void run_posted(uint32_t count)
    {
        if (count == 0)
            return;
        count_ = count;
        __syncwarp();
        if (rows_.route == KF_ROUTE_VECTORS)
            with_width(rows_.width, [&](auto w) { move_vectors<decltype(w)::value>(); });
        else
            with_width(rows_.unit, [&](auto w) { move_elements<decltype(w)::value>(); });
    }

  private:
    static constexpr bool HAS_TRUE = S != sources::if_false;
    static constexpr bool HAS_FALSE = S == sources::if_false || S == sources::both;

    using set = element_set<S>;

    KF_DEVICE void prefetch_ends(const job &j) const
    {
        if (!rows_.gaps || j.written == ALL || j.written == 0 || rows_.route != KF_ROUTE_VECTORS)
            return;
        const uint64_t first = j.out + set{j.written}.first() * rows_.width;
        const uint64_t end = j.out + set{j.written}.end() * rows_.width;
#pragma unroll 1
        for (int64_t step = 0; step < rows_.walk; step++)
            prefetch_cuts(first + step * rows_.walk_out, end + step * rows_.walk_out);
    }

    KF_DEVICE bool reads_true() const
    {
        return S == sources::window || (HAS_TRUE && is_tensor(if_true_));
    }

    KF_DEVICE bool reads_false() const
    {
        return HAS_FALSE && is_tensor(if_false_);
    }

    KF_DEVICE int64_t true_step(const job &j) const
    {
        return S == sources::window ? int64_t(j.extra) : if_true_.step;
    }

    /* A plain copy has nothing to save by walking. */
    KF_DEVICE uint32_t walk() const
    {
        return S == sources::if_true ? 1 : rows_.walk;
    }

    KF_DEVICE job walked(job j, uint32_t steps) const
    {
        j.out += steps * rows_.walk_out;
        j.if_true += steps * rows_.walk_true;
        j.extra += HAS_FALSE ? steps * rows_.walk_false : 0;
        return j;
    }

    KF_DEVICE bool is_within(const job &j) const
    {
        const uint32_t bytes = KF_VECTOR_BYTES << rows_.vector_shift;
        return (!reads_true() || spans(if_true_, j.if_true, bytes)) &&
               (!reads_false() || spans(if_false_, j.extra, bytes));
    }

    KF_DEVICE uint32_t part() const
    {
        return vector_share(rows_).part;
    }

    KF_DEVICE uint32_t first_job() const
    {
        return vector_share(rows_).first;
    }

    KF_DEVICE uint32_t job_stride() const
    {
        return vector_share(rows_).stride;
    }

    /* A job cut down to the lane's vector of it. In place a sector is written whole or not at all. */
    template <int W>
    KF_DEVICE job piece(uint32_t place) const
    {
        job j = jobs_[place];
        const bool kept =
            HAS_FALSE && keeps_ && !(j.truths >> (part() & ~1U) * ELEMENTS<W> << (32 - 2 * ELEMENTS<W>));
        j.out += part() * KF_VECTOR_BYTES;
        j.written = kept ? 0 : set{j.written}.template part<W>(part());
        j.truths = HAS_FALSE ? part_of<W>(j.truths, part()) : j.truths ? j.written : 0;
        return j;
    }

    template <int W>
    KF_DEVICE void move_vectors() const
    {
        constexpr int batch = S == sources::both || W == 1 ? BATCH : LONG_BATCH;
        if (aligned_ && walk() > 1) {
            walk_aligned<W, S == sources::both ? BATCH : LONG_BATCH>();
        } else if (aligned_) {
            move_plain<W, aligned_load, batch>(0);
        } else if (all_plain(ELEMENTS<W> << rows_.vector_shift)) {
#pragma unroll 1
            for (uint32_t step = 0; step < walk(); step++)
                move_plain<W, load<W>, S == sources::window ? batch : BATCH>(step);
        } else {
            move_any<W>();
        }
    }

    KF_DEVICE bool all_plain(uint32_t reach) const
    {
        bool plain = true;
#pragma unroll 1
        for (uint32_t i = lane(); i < count_; i += KF_WARP) {
#pragma unroll 1
            for (uint32_t steps = walk() - 1;; steps = 0) {
                const job j = walked(jobs_[i], steps);
                if (reads_true() && j.truths)
                    plain &= is_plain(if_true_, j.if_true, true_step(j), reach);
                if (reads_false())
                    plain &= is_plain(if_false_, j.extra, if_false_.step, reach);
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
        const vector v =
            !HAS_FALSE && j.truths == j.written ? if_true : blend<W>(j.truths, if_true, if_false);
        store<W, S == sources::if_false>(j.out, v, j.written);
    }

    template <int W, class Load, int Batch>
    KF_DEVICE void move_plain(uint32_t step) const
    {
#pragma unroll 1
        for (uint32_t next = first_job(); next < count_; next += Batch * job_stride()) {
            loads<Load> started[Batch];
#pragma unroll
            for (uint32_t b = 0, place = next; b < Batch; b++, place += job_stride())
                started[b] =
                    start<Load>(walked(piece<W>(place < count_ ? place : next), step), place < count_);
            /* Reading the jobs again takes fewer registers than keeping them. */
            forget_memory();
#pragma unroll
            for (uint32_t b = 0, place = next; b < Batch && place < count_; b++, place += job_stride())
                if (const job j = walked(piece<W>(place), step); j.written)
                    finish<W>(j, started[b].if_true.finish(), started[b].if_false.finish());
        }
    }

    /* Each vector's masks are worked out once for the whole walk. */
    template <int W, int Batch>
    KF_DEVICE void walk_aligned() const
    {
#pragma unroll 1
        for (uint32_t next = first_job(); next < count_; next += job_stride()) {
            job j = piece<W>(next);
#pragma unroll 1
            for (int left = j.written ? int(walk()) : 0; left > 0; left -= Batch) {
                job behind = j;
                loads<aligned_load> started[Batch];
#pragma unroll
                for (int b = 0; b < Batch; b++, j = walked(j, 1))
                    started[b] = start<aligned_load>(j, b < left);
#pragma unroll
                for (int b = 0; b < Batch && b < left; b++, behind = walked(behind, 1))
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
            if (!j.written)
                continue;
#pragma unroll 1
            for (uint32_t left = walk(); left > 0; left--, j = walked(j, 1))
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

    /* Lane i takes element i of each group, in pieces if it is not aligned. The steps of a walk may be the
       channels of a pixel, which share sectors, so they follow each other closely. */
    template <int Unit>
    KF_DEVICE void move_elements() const
    {
        constexpr int batch = Unit <= 4 ? 8 : 32 / Unit;
#pragma unroll 1
        for (uint32_t next = 0; next < count_; next += batch)
#pragma unroll 1
            for (uint32_t step = 0; step < walk(); step++)
#pragma unroll 1
                for (int32_t offset = 0; offset < rows_.width; offset += Unit)
                    move_pieces<Unit, batch>(next, step, offset);
    }

    template <int Unit, int Batch>
    KF_DEVICE void move_pieces(uint32_t next, uint32_t step, uint32_t offset) const
    {
        const int64_t to = step * rows_.walk_out + lane() * rows_.out_step + offset;
        const int64_t from_true = step * rows_.walk_true + offset;
        const int64_t from_false = step * rows_.walk_false + lane() * if_false_.step + offset;
        const element<Unit> if_true = piece_of<Unit>(rows_.if_true, offset);
        const element<Unit> if_false = piece_of<Unit>(rows_.if_false, offset);
        element<Unit> values[Batch];
#pragma unroll
        for (int b = 0; b < Batch; b++) {
            const job &j = jobs_[min(next + b, count_ - 1)];
            const bool truth = set{j.truths}.has(lane());
            values[b] = truth ? if_true : if_false;
            if (reads_true() && truth)
                values[b] = memory<element<Unit>>(j.if_true + lane() * true_step(j) + from_true);
            if (reads_false() && set{j.written}.has(lane()) && !truth)
                values[b] = memory<element<Unit>>(j.extra + from_false);
        }
#pragma unroll
        for (int b = 0; b < Batch; b++) {
            if (next + b >= count_ || !set{jobs_[next + b].written}.has(lane()))
                continue;
            if (rows_.gaps)
                prefetch(jobs_[next + b].out + to);
            memory<element<Unit>>(jobs_[next + b].out + to) = values[b];
        }
    }

    const kf_gpu_rows &rows_;
    const kf_gpu_operand &if_true_, &if_false_;
    bool keeps_, aligned_;
    job *jobs_;
    uint32_t count_ = 0;
};

} // namespace kerf

#endif
