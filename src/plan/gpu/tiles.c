/* Schedules a select or a copy by tiles. */
#include "core/geometry.h"
#include "plan/gpu/select.h"
#include "plan/gpu/tiling.h"
#include "plan/gpu/tuning.h"

/* The slot's operand in the whole layout, if it moves from tile to tile. */
static const kf_operand *moving_operand(const kf_tiling *t, const kf_layout *inner, const kf_slots *slots,
                                        int slot)
{
    const kf_operand *operand = slots->operands[slot];
    const bool is_image = operand && operand->width > 0 && !operand->base;
    return slot == KF_SLOT_COLUMN || !operand || is_image ? NULL
                                                          : &t->fenced.operands[operand - inner->operands];
}

static uint8_t wander_of(const kf_operand *operand, const kf_traversal *tiles)
{
    uint8_t wander = 0;
    for (int k = 0; operand && k < tiles->depth; k++)
        wander |= (uint8_t)(operand->strides[tiles->levels[k].axis] * tiles->levels[k].scale);
    return wander;
}

/* Each slot's function over the tiles gives how far a tile is from the first. */
static void encode_origins(kf_launch *launch, kf_gpu_select *select, kf_gpu_tiles *tiles, const kf_tiling *t,
                           const kf_layout *inner, const kf_slots *slots)
{
    kf_gpu_operand *operands = (kf_gpu_operand *)(select + 1);
    kf_gpu_operand *origins =
        kf_launch_append(launch, &tiles->origins, (size_t)slots->count * sizeof *origins);
    tiles->slot_count = (uint32_t)slots->count;
    tiles->staged_slots = 0;
    for (int slot = 0; slot < slots->count; slot++) {
        kf_encode_operand(launch, &origins[slot], &t->tiles, moving_operand(t, inner, slots, slot));
        origins[slot].origin = 0;
        if (operands[slot].width > 0 && operands[slot].first == 0) {
            tiles->staged_slots |= 1U << slot;
            operands[slot].end = UINT64_MAX;
        }
    }
}

static void encode_tiles(kf_launch *launch, kf_gpu_select *select, kf_tiling *t, const kf_slots *slots)
{
    kf_gpu_tiles *tiles = kf_launch_append(launch, &select->tiles, sizeof *tiles);
    kf_encode_space(launch, &tiles->space, &t->tiles);
    encode_origins(launch, select, tiles, t, &t->inner, slots);
    tiles->stage_count = (uint32_t)t->tile.stage_count;
    kf_gpu_stage *stages = kf_launch_append(launch, &tiles->stages, tiles->stage_count * sizeof *stages);
    for (int i = 0; i < t->tile.stage_count; i++)
        kf_encode_stage(launch, &stages[i], t, i);
    launch->blocks = (int64_t)tiles->space.count;
}

/* A tile's groups must fit in one block. */
static bool encode_select(kf_launch *launch, const kf_select_plan *plan, kf_tiling *t)
{
    const kf_layout *inner = &t->inner;
    kf_select_parts parts;
    kf_gather_select(&parts, plan, inner, 0);
    const int first_fence = parts.slots.count;
    for (int i = plan->layout.operand_count; i < inner->operand_count; i++)
        parts.slots.operands[parts.slots.count++] = &inner->operands[i];
    kf_row_choice choice = {.cross = KF_NO_AXIS,

                            .out_step = inner->operands[KF_OUT].strides[0],
                            .busy_warps = KF_BLOCK_WARPS};
    for (int slot = 0; slot < parts.slots.count; slot++)
        choice.wander[slot] = wander_of(moving_operand(t, inner, &parts.slots, slot), &t->tiles);
    kf_gpu_select *select = kf_encode_select(launch, plan, inner, &parts, &choice);
    if (select->rows.groups.count << select->rows.spread > KF_BLOCK_THREADS)
        return false;
    select->first_fence = (uint8_t)first_fence;
    select->fence_count = (uint8_t)(parts.slots.count - first_fence);
    encode_tiles(launch, select, t, &parts.slots);

    if (parts.form == KF_FORM_MASK_FILL || parts.form == KF_FORM_MASK_WHERE) {
        launch->kernel = KF_KERNEL_MASK_TILES;
        launch->name = select->rows.width ? "mask tiles" : "mask tiles into words";
    } else {
        launch->kernel = KF_KERNEL_SELECT_TILES;
        launch->name = select->rows.width ? "select tiles" : "select tiles into words";
    }
    return launch->used <= KF_LARGE_BLOCK;
}

/* The widest store that suits every row of every tile. */
static int64_t widest_store(const kf_tiling *t)
{
    const kf_operand *out = &t->layout->operands[KF_OUT];
    const int64_t lengths = t->inner.extents[0] | kf_product(t->tile.row_axes, t->layout->extents);
    const int64_t bits = lengths * out->width | kf_layout_alignment(t->layout, KF_OUT, t->tile.row_axes);
    return bits & -bits;
}

static bool encode_copy(kf_launch *launch, const kf_select_plan *plan, kf_tiling *t)
{
    kf_launch_begin(launch);
    kf_gpu_tile_copy *copy = kf_launch_append(launch, NULL, sizeof *copy);
    copy->fence_count = (uint8_t)(t->inner.operand_count - plan->layout.operand_count);
    kf_gpu_operand *fences = kf_launch_append(launch, NULL, 2 * sizeof *fences * copy->fence_count);
    kf_encode_space(launch, &copy->tiles, &t->tiles);
    kf_encode_operand(launch, &copy->out, &t->tiles, &t->fenced.operands[KF_OUT]);
    kf_encode_stage(launch, &copy->stage, t, 0);

    /* The output and the source are the sweep's two operands. Its points are units, and it starts from 0. */
    kf_layout *box = &t->inner;
    copy->unit = (uint8_t)widest_store(t);
    const int64_t scale = copy->unit / box->operands[KF_OUT].width;
    box->extents[0] /= scale;
    for (int i = 0; i < box->operand_count; i++) {
        box->operands[i].strides[0] *= scale;
        box->operands[i].base = NULL;
        box->operands[i].origin *= i == KF_SWEEP_FROM;
    }
    kf_traversal lines;
    kf_encode_sweep(launch, &copy->store, &lines, box, scale);
    for (int i = plan->layout.operand_count; i < box->operand_count; i++) {
        kf_encode_operand(launch, fences++, &t->tiles, &t->fenced.operands[i]);
        kf_encode_operand(launch, fences++, &lines, &box->operands[i]);
    }
    launch->kernel = KF_KERNEL_COPY_TILES;
    launch->name = "copy tiles";
    launch->vector_bytes = copy->unit;
    launch->blocks = (int64_t)copy->tiles.count;
    return launch->used <= KF_MEDIUM_BLOCK;
}

/* As many elements as shared memory holds, while there are tiles enough for the device. */
static int64_t largest_volume(const kf_tiling *t, const kf_gpu *gpu)
{
    const int64_t budget = kf_min(gpu->shared_bytes / KF_RESIDENT_TILES, KF_TILE_MOST_BYTES);
    int64_t bytes_each = 0;
    for (int i = 0; i < t->tile.stage_count; i++)
        bytes_each += 2 * (int64_t)t->layout->operands[t->tile.staged[i]].width;
    return kf_min(budget / kf_max(bytes_each, 1),
                  kf_layout_count(t->layout) / (2 * (int64_t)gpu->multiprocessors));
}

bool kf_gpu_schedule_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    kf_tiling t;
    t.layout = &plan->layout;
    if (!kf_choose_stages(&t.tile, t.layout))
        return false;
    const bool copies = plan->term_count == 0 && t.tile.stage_count == 1 &&
                        plan->if_true.operand == KF_SWEEP_FROM && plan->layout.operand_count == 2;
    const int64_t job_bytes = copies ? 0 : (int64_t)KF_BLOCK_THREADS * KF_JOB_BYTES;
    int64_t volume =
        kf_min(largest_volume(&t, gpu), copies ? INT64_MAX : (int64_t)KF_BLOCK_THREADS * KF_GROUP);
    for (; volume >= KF_BLOCK_THREADS; volume -= volume / 4) {
        if (kf_fit_tiles(&t, volume, job_bytes) && (copies ? encode_copy : encode_select)(launch, plan, &t)) {
            launch->shared_bytes = (uint32_t)t.shared_bytes;
            return true;
        }
    }
    return false;
}
