/* A group that runs across the rows, and which its lane reads and writes itself. The warp's accesses are
   adjacent because its lanes are. */
#ifndef KERF_CUDA_KERNELS_COLUMN_CUH
#define KERF_CUDA_KERNELS_COLUMN_CUH

#include "cuda/kernels/group.cuh"
#include "cuda/kernels/load.cuh"

namespace kerf
{

/* The number of the given thread's column. One that has none gets a number past the last. */
KF_DEVICE uint32_t column_number(const kf_gpu_rows &rows, uint32_t thread)
{
    const kf_gpu_crossing &c = rows.crossing;
    if (c.crossings == 0)
        return thread;
    const uint32_t run = thread >> c.run_shift;
    const uint32_t own_run = quotient(run, c.divider);
    const uint32_t own_point = thread - ((run - own_run) << c.run_shift);
    return own_point < c.points ? (run - own_run * c.crossings) * c.points + own_point : INT32_MAX;
}

class column : public group
{
  public:
    KF_DEVICE column(parameters params, const kf_gpu_select &select, uint32_t number)
        : group(params, select, number, select.rows.pitch_shift), length(select.rows.group)
    {
        const int32_t left = narrowed(select.rows.length - int64_t(value(KF_SLOT_COLUMN)));
        valid = number < select.rows.groups.count
                    ? first_elements(min(steps_within(left, pitch_shift), int32_t(length)))
                    : 0;
    }

    const uint32_t length; /* of the longest */
};

/* As much of a column as a lane keeps in flight. */
template <int W>
struct bundle {
    static constexpr int VECTORS = W <= 2 ? 2 : 4;
    static constexpr int LENGTH = VECTORS * ELEMENTS<W>;

    /* The bits of a column's mask that belong to the bundle that starts at an element. */
    static KF_DEVICE uint32_t part_from(uint32_t mask, uint32_t first)
    {
        return mask >> first & ALL >> (KF_GROUP - LENGTH);
    }

    /* Elements that are not needed are undefined, unless none is: then all are the constant. */
    KF_DEVICE bundle(const kf_gpu_operand &tensor, const kf_element &constant, uint64_t address, int32_t step,
                     uint32_t needed)
    {
        const uint64_t lowest = step < 0 ? address - (LENGTH - 1) * W : address;
        if (!is_tensor(tensor) || !needed)
            fill(vector_of(constant));
        else if (step == 0)
            fill(repeated<W>(gather<W, W>(address, 0, 1)));
        else if (step == W && address % KF_VECTOR_BYTES == 0 && spans(tensor, address, LENGTH * W))
            load_aligned(address);
        else if (abs(step) == W && adjacent_vectors<VECTORS>::fit(tensor, lowest))
            take(adjacent_vectors<VECTORS>(lowest), step < 0);
        else
            gather_all(address, step, needed);
    }

    KF_DEVICE void scatter(uint64_t address, int32_t step, uint32_t written) const
    {
#pragma unroll
        for (int k = 0; k < VECTORS; k++, address += int64_t{step} * ELEMENTS<W>) {
            if (const uint32_t part = part_of<W>(written, k); part == WHOLE<W>)
                store_elements<W>(address, vectors[k], WHOLE<W>, step);
            else if (part)
                store_elements<W>(address, vectors[k], part, step);
        }
    }

    vector vectors[VECTORS];

  private:
    KF_DEVICE void fill(const vector &v)
    {
#pragma unroll
        for (vector &each : vectors)
            each = v;
    }

    KF_DEVICE void load_aligned(uint64_t address)
    {
#pragma unroll
        for (int k = 0; k < VECTORS; k++)
            vectors[k] = load_in_line(address + k * KF_VECTOR_BYTES);
    }

    KF_DEVICE void take(const adjacent_vectors<VECTORS> &run, bool backwards)
    {
#pragma unroll
        for (int k = 0; k < VECTORS; k++)
            vectors[k] = backwards ? reversed<W>(run.at(VECTORS - 1 - k)) : run.at(k);
    }

    /* Narrow elements leave no time to test each one's bit. */
    KF_DEVICE void gather_all(uint64_t address, int32_t step, uint32_t needed)
    {
        const auto each = [&](uint32_t mask) {
#pragma unroll
            for (int k = 0; k < VECTORS; k++)
                vectors[k] =
                    gather<W, W>(address + int64_t{step} * (k * ELEMENTS<W>), step, part_of<W>(mask, k));
        };
        if (W <= 2 && needed == part_from(ALL, 0))
            each(ALL);
        else if (W == 1 && needed == WHOLE<W>)
            each(WHOLE<W>);
        else
            each(needed);
    }
};

/* The bundle of one of a select's operands. */
template <int W>
KF_DEVICE bundle<W> bundle_of(const column &own, int slot, const kf_element &constant, uint32_t first,
                              uint32_t needed)
{
    const auto step = int32_t(own.step(slot));
    const kf_gpu_operand &tensor = own.operand(slot);
    needed = bundle<W>::part_from(W == 1 && needed ? own.valid : needed, first);
    return {tensor, constant, is_tensor(tensor) ? own.value(slot) + int32_t(first) * step : 0, step, needed};
}

} // namespace kerf

#endif
