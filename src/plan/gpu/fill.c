#include "plan/gpu/fill.h"

#include "plan/count.h"
#include "plan/gpu/tuning.h"

uint32_t kf_sector_starts(const kf_gpu_rows *rows, const kf_select_plan *plan)
{
    const bool fills = plan->if_false.operand == KF_OUT && plan->if_true.operand == KF_NO_OPERAND;
    if (!fills || rows->route != KF_ROUTE_VECTORS || rows->lead_mask != KF_SECTOR_BYTES - 1)
        return 0;
    return (uint32_t)kf_comb(KF_SECTOR_BYTES >> rows->lead_shift);
}

/* Returns the level along which one walk carries on from another, or NULL. */
static const kf_level *level_of_walks(const kf_gpu_rows *rows, const kf_select_plan *plan,
                                      const kf_traversal *groups)
{
    const int64_t *strides = plan->layout.operands[KF_OUT].strides;
    const kf_axes walkable = kf_walkable_axes(plan) & ~(1U << groups->row);
    for (const kf_level *level = groups->levels; level < groups->levels + groups->depth; level++)
        if (kf_has_axis(walkable, level->axis) &&
            strides[level->axis] * level->scale == rows->walk * rows->walk_out)
            return level;
    return NULL;
}

/* Testing the condition a second time costs little if that serves several walks. */
bool kf_add_cuts(kf_launch *launch, kf_gpu_select *select, const kf_select_plan *plan,
                 const kf_traversal *groups)
{
    const kf_gpu_rows *rows = &select->rows;
    if (!select->sector_starts || rows->walk == 1 || rows->spread || rows->groups.count > INT32_MAX ||
        rows->length * rows->width < KF_CUT_ROW_BYTES)
        return false;
    const kf_level *walked = level_of_walks(rows, plan, groups);
    const int64_t walks = walked ? kf_largest_divisor(walked->extent, KF_CUT_WALK / rows->walk) : 1;
    if (walks < KF_CUT_WALKS)
        return false;
    int64_t inner = 1;
    for (const kf_level *level = groups->levels; level < walked; level++)
        inner *= level->extent;
    if (inner == 1)
        return false;
    select->cuts = (kf_gpu_cuts){
        .blocks = (uint32_t)kf_divide_up((int64_t)rows->groups.count / walks, KF_BLOCK_THREADS),
        .walk = (uint32_t)(walks * rows->walk),
        .by_inner = kf_near_divider_of((uint64_t)inner),
        .skipped = (uint32_t)(inner * (walks - 1)),
    };
    launch->blocks += select->cuts.blocks;
    return true;
}
