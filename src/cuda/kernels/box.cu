/* Fills what lies inside some bands, or outside them, in place. Such a job may write little, and then takes
   as long as its instructions. So a lane has one sector, which it tests in 32 bits and stores itself. */
#include "cuda/kernels/group.cuh"
#include "cuda/kernels/load.cuh"

namespace kerf
{

/* A lane's sector. Its masks have one bit for each byte. */
struct sector {
    uint64_t address;
    uint32_t valid, filled;
};

KF_DEVICE const kf_gpu_operand &side_operand(const kf_gpu_box &box, int side, int slot)
{
    return operands_of(box)[KF_SLOT_SIDES + side * KF_SIDE_SLOTS + slot];
}

/* The bytes of a sector that are within a side. */
KF_DEVICE uint32_t within_side(const kf_gpu_box &box, int side, const point &at, int32_t lead, int64_t limit)
{
    const kf_gpu_operand &index = side_operand(box, side, KF_SIDE_INDEX);
    const int32_t gap = saturated(limit) - at.of<int32_t>(index);
    const auto step = int32_t(index.step);
    uint32_t reached = gap <= 0 ? ALL : 0;
    if (step != 0) {
        const int32_t turn = max(min((step > 0 ? gap : 1 - gap) + lead, +KF_SECTOR_BYTES), 0);
        reached = first_elements(turn * box.rows.width) ^ (step > 0 ? ALL : 0);
    }
    return reached ^ box.flips[side];
}

/* Sides go in pairs, whose loads overlap. Most warps of a small box are done after the first. */
KF_DEVICE sector test_sector(parameters params, const kf_gpu_box &box)
{
    const kf_gpu_rows &rows = box.rows;
    const point at(params, rows.groups, thread_in_grid());
    const uint64_t out = at.of(operands_of(box)[KF_SLOT_OUT]);
    const auto lead = int32_t(lead_at(rows, out));
    const bool exists = uint32_t(thread_in_grid()) < uint32_t(rows.groups.count);
    prefetch_small(operands_of(box) + KF_SLOT_SIDES, box.side_count * KF_SIDE_SLOTS);
    await_turn();
    if (!exists)
        return {};
    uint32_t inside = ALL;
#pragma unroll
    for (int pair = 0; pair < KF_BOX_SIDES && pair < box.side_count && inside; pair += 2) {
        integer_load limits[2];
#pragma unroll
        for (int side = pair; side < pair + 2 && side < box.side_count; side++)
            limits[side % 2] = {side_operand(box, side, KF_SIDE_LIMIT),
                                at.of(side_operand(box, side, KF_SIDE_LIMIT))};
#pragma unroll
        for (int side = pair; side < pair + 2 && side < box.side_count; side++)
            inside &= within_side(box, side, at, lead,
                                  limits[side % 2].finish(side_operand(box, side, KF_SIDE_LIMIT)));
    }
    const uint32_t filled = box.outside ? ~inside : inside;
    if (!filled)
        return {};
    const int32_t column = at.of<int32_t>(operands_of(box)[KF_SLOT_COLUMN]) - lead;
    const int32_t left = min(int32_t(rows.length) - column, +KF_SECTOR_BYTES);
    const uint32_t valid = elements_between(-min(column, 0) * rows.width, left * rows.width);
    return {out - lead * rows.width, valid, filled & valid};
}

/* Narrow stores are slow, so a sector that is filled in part is read and written whole. */
KF_DEVICE void fill_half(const kf_gpu_rows &rows, const sector &s, uint32_t half)
{
    const auto for_steps = [&](auto visit) {
#pragma unroll
        for (int step = 0; step < KF_BOX_WALK && step < rows.walk; step++)
            visit(memory<vector>(s.address + half * KF_VECTOR_BYTES + step * rows.walk_out), step);
    };
    if (s.filled == ALL)
        return for_steps([&](vector &v, int) { v = vector_of(rows.if_true); });
    if (!s.filled || s.valid != ALL)
        return;
    vector kept[KF_BOX_WALK];
    for_steps([&](const vector &v, int step) { kept[step] = v; });
    for_steps([&](vector &v, int step) {
        v = blend<1>(part_of<1>(s.filled, half), vector_of(rows.if_true), kept[step]);
    });
}

/* The cache takes as long over half a sector as over all of it. So two lanes share their sectors, and each
   stores one half of both. */
KF_DEVICE void fill_sectors(const kf_gpu_rows &rows, const sector &own)
{
#pragma unroll
    for (int k = 0; k < 2; k++) {
        const int owner = int(lane() & ~1U) + k;
        fill_half(rows,
                  {__shfl_sync(ALL, own.address, owner), __shfl_sync(ALL, own.valid, owner),
                   __shfl_sync(ALL, own.filled, owner)},
                  lane() % 2);
    }
#pragma unroll 1
    for (int i = 0; own.filled && own.valid != ALL && i < 2 * rows.walk; i++) {
        const uint64_t address = own.address + i / 2 * rows.walk_out + i % 2 * KF_VECTOR_BYTES;
        prefetch(address);
        store<1>(address, vector_of(rows.if_true), part_of<1>(own.filled, i % 2));
    }
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(6))
    fill_box(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    const parameters params = enter(given).narrowed();
    const kf_gpu_box &box = *params.at<kf_gpu_box>(0);
    if (const sector own = test_sector(params, box); __any_sync(ALL, own.filled))
        fill_sectors(box.rows, own);
}

} // namespace kerf

const kf_cuda_kernel kf_fill_box = kerf::entry(kerf::fill_box);
