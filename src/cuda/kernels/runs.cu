/* Fills in place where bands say. A band cuts a row only at its two ends, so a lane can take a far longer
   group than a mask has bits for, and nothing is read but the sectors at the cuts. */
#include "cuda/kernels/band.cuh"

namespace kerf
{

/* Stores what [first, end) has in the vector at address. */
KF_DEVICE void fill_cut(uint64_t address, uint64_t first, uint64_t end, const vector &value)
{
    const run bytes = {int32_t(first - address), int32_t(end - address)};
    if (const uint32_t mask = bytes.mask() & WHOLE<1>)
        store<1>(address, value, mask);
}

/* Each lane stores the vectors that its own run cuts. Teams then store the whole ones. */
KF_DEVICE void fill_each(const kf_gpu_rows &rows, uint64_t out, run own)
{
    constexpr int team = 8;
    if (!__any_sync(ALL, !own.is_empty()))
        return;
    const vector value = vector_of(rows.if_true);
    const uint64_t first = out + own.first * rows.width;
    const uint64_t end = own.is_empty() ? first : out + own.last * rows.width;
    const uint64_t whole_first = align_down(first + KF_VECTOR_BYTES - 1), whole_end = align_down(end);
    if (!own.is_empty())
        prefetch_cuts(first, end);

    const auto whole_bytes = int32_t(whole_end - whole_first);
#pragma unroll 1
    for (int owner = int(lane()) / team; owner < KF_WARP; owner += KF_WARP / team) {
        const uint64_t address = __shfl_sync(ALL, whole_first, owner);
        const int32_t bytes = __shfl_sync(ALL, whole_bytes, owner);
#pragma unroll 1
        for (int32_t at = int32_t(lane()) % team * KF_VECTOR_BYTES; at < bytes; at += team * KF_VECTOR_BYTES)
            memory<vector>(address + at) = value;
    }
    if (first < whole_first)
        fill_cut(align_down(first), first, end, value);
    if (whole_first <= whole_end)
        fill_cut(whole_end, first, end, value);
}

/* The terms are all plain and joined by AND, or all negated and joined by OR. */
__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(6))
    band_fill_runs(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    const parameters params = {&given};
    const kf_gpu_select &select = *params.at<kf_gpu_select>(0);
    const kf_term *terms = params.at<kf_term>(select.terms);
    const group own(params, select, thread_in_grid(), nullptr);
    const run whole = own.in_row & run{0, KF_RUN_BYTES >> select.rows.lead_shift};
    await_turn();
    run inside = whole;
#pragma unroll 1
    for (int i = 0; i < select.term_count && !inside.is_empty(); i++)
        inside = within_band(own, terms[i], inside);
    if (inside.is_empty())
        inside = {whole.last, whole.last};

    const uint64_t out = own.value(KF_SLOT_OUT);
#pragma unroll 1
    for (int side = 0; side <= terms->negated; side++)
        fill_each(select.rows, out,
                  !terms->negated ? inside
                  : side          ? run{inside.last, whole.last}
                                  : run{whole.first, inside.first});
}

} // namespace kerf

const kf_cuda_kernel kf_band_fill_runs = kerf::entry(kerf::band_fill_runs);
