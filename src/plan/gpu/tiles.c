/* Schedules a select by tiles. Shared memory holds the chunks of every stage, then their images. The warps'
   jobs take the chunks' place once the images are made. */
#include "core/geometry.h"
#include "plan/gpu/select.h"
#include "plan/gpu/tile_shape.h"
#include "plan/gpu/tuning.h"

enum {
    JOBS_BYTES = KF_BLOCK_THREADS * KF_JOB_BYTES,
    IMAGE_MARGIN = 32,            /* a vector at the end of a row reaches past it */
    MOST_SHARED_BYTES = 47 << 10, /* a block gets 48 KiB without asking */
    FEWEST_LINE_LANES = 4         /* with a pitch of an odd number of vectors, these meet no bank twice */
};

typedef struct tiling {
    const kf_layout *layout;
    kf_tile_shape tile;
    kf_traversal tiles;
    int64_t shared_bytes;
    /* An operand's strides in shared memory, as it lies and as an image. */
    struct staging {
        kf_operand corner, raw, image;
        uint32_t run_axes;
        int64_t chunks_in_run;
    } stagings[KF_MAX_STAGES];
} tiling;

/* An odd number of vectors, so that neighbouring rows start in different banks. */
static int64_t pitch_for(int64_t bytes)
{
    return (kf_divide_up(bytes, KF_VECTOR_BYTES) | 1) * KF_VECTOR_BYTES;
}

/* Every stride keeps its value modulo 16, so that aligned chunks stay aligned and offsets stay affine. */
static void place_chunks(tiling *t, struct staging *s, const kf_operand *operand)
{
    const int64_t *extents = t->tile.extents;
    int axes[KERF_MAX_RANK];
    const int count = kf_axes_by_stride(axes, operand, t->layout->rank);
    s->corner = *operand;
    s->raw = (kf_operand){.origin = t->shared_bytes};
    s->run_axes = 0;
    int64_t bytes = operand->width;
    uint64_t wander = 0;
    int k = 0;
    for (; k < count && kf_abs(operand->strides[axes[k]]) < bytes + KF_SECTOR_BYTES; k++) {
        s->raw.strides[axes[k]] = kf_abs(operand->strides[axes[k]]);
        s->run_axes |= 1U << axes[k];
        bytes += (extents[axes[k]] - 1) * s->raw.strides[axes[k]];
    }
    for (int axis = 0; axis < t->layout->rank; axis++) {
        const int64_t stride = operand->strides[axis];
        s->corner.origin += kf_min(stride, 0) * (extents[axis] - 1);
        if (!(s->run_axes >> axis & 1))
            wander |= (uint64_t)stride;
        else if (extents[axis] < t->layout->extents[axis])
            wander |= (uint64_t)(stride * extents[axis]);
    }
    const int64_t lead = (int64_t)((kf_address_of(&s->corner) | wander | -wander) % KF_VECTOR_BYTES);
    s->chunks_in_run = kf_divide_up(lead + bytes, KF_VECTOR_BYTES);
    bytes = s->chunks_in_run * KF_VECTOR_BYTES;
    for (; k < count; k++) {
        if (extents[axes[k]] == 1)
            continue;
        s->raw.strides[axes[k]] = pitch_for(bytes) + kf_abs(operand->strides[axes[k]]) % KF_VECTOR_BYTES;
        bytes = extents[axes[k]] * s->raw.strides[axes[k]] + KF_VECTOR_BYTES;
    }
    t->shared_bytes += pitch_for(bytes);
}

static void place_image(tiling *t, struct staging *s, const kf_operand *operand)
{
    s->image = (kf_operand){.origin = t->shared_bytes, .width = operand->width};
    int64_t bytes = operand->width;
    for (int axis = 0; axis < t->layout->rank; axis++) {
        if (axis == t->tile.row_axes)
            bytes = pitch_for(bytes);
        if (axis >= t->tile.row_axes && operand->strides[axis] == 0)
            continue;
        s->image.strides[axis] = bytes;
        bytes *= t->tile.extents[axis];
    }
    t->shared_bytes += pitch_for(bytes);
}

static void place_stages(tiling *t)
{
    t->shared_bytes = 0;
    for (int i = 0; i < t->tile.stage_count; i++)
        place_chunks(t, &t->stagings[i], &t->layout->operands[t->tile.staged[i]]);
    t->shared_bytes = kf_max(t->shared_bytes, JOBS_BYTES) + IMAGE_MARGIN;
    for (int i = 0; i < t->tile.stage_count; i++)
        place_image(t, &t->stagings[i], &t->layout->operands[t->tile.staged[i]]);
    t->shared_bytes += IMAGE_MARGIN;
}

/* Takes the largest tile that fits, and that leaves tiles enough for the device. */
static bool fit_tile(tiling *t, const kf_gpu *gpu)
{
    const int64_t budget = kf_min(gpu->shared_bytes / KF_RESIDENT_TILES, KF_TILE_MOST_BYTES);
    int64_t bytes_each = 0;
    for (int i = 0; i < t->tile.stage_count; i++)
        bytes_each += 2 * (int64_t)t->layout->operands[t->tile.staged[i]].width;
    int64_t volume = kf_min(KF_TILE_MOST_ELEMENTS, budget / kf_max(bytes_each, 1));
    volume = kf_min(volume, kf_layout_count(t->layout) / (2 * (int64_t)gpu->multiprocessors));
    for (; volume >= KF_BLOCK_THREADS; volume /= 2) {
        kf_grow_tile(&t->tile, t->layout, volume);
        place_stages(t);
        if (t->shared_bytes <= MOST_SHARED_BYTES)
            return true;
    }
    return false;
}

static void encode_chunks(kf_launch *launch, kf_gpu_stage *stage, const tiling *t, const struct staging *s)
{
    kf_operand from = {0};
    kf_operand to = s->raw;
    kf_traversal chunks;
    kf_traversal_begin(&chunks, KF_NO_AXIS);
    if (s->run_axes) {
        /* One of the run's axes stands for the whole run. */
        const int axis = __builtin_ctz(s->run_axes);
        from.strides[axis] = to.strides[axis] = KF_VECTOR_BYTES;
        kf_traversal_add(&chunks, axis, s->chunks_in_run, 1);
    }
    for (int axis = 0; axis < t->layout->rank; axis++) {
        if (s->run_axes >> axis & 1 || s->corner.strides[axis] == 0)
            continue;
        from.strides[axis] = kf_abs(s->corner.strides[axis]);
        kf_traversal_add(&chunks, axis, t->tile.extents[axis], 1);
    }
    kf_encode_space(launch, &stage->chunks, &chunks);
    kf_encode_operand(launch, &stage->chunk_from, &chunks, &from);
    kf_encode_operand(launch, &stage->chunk_to, &chunks, &to);
}

/* Neighbouring lanes take neighbouring elements of the image. Each then goes on along one long axis. */
static void encode_lines(kf_launch *launch, kf_gpu_stage *stage, const tiling *t, const struct staging *s)
{
    int64_t extents[KERF_MAX_RANK] = {0};
    kf_operand from = s->raw;
    int along = 0;
    for (int axis = 0; axis < t->layout->rank; axis++) {
        extents[axis] = s->image.strides[axis] ? t->tile.extents[axis] : 1;
        if (s->corner.strides[axis] < 0) {
            from.origin += (extents[axis] - 1) * from.strides[axis];
            from.strides[axis] *= -1;
        }
        if (extents[0] < KF_WARP && extents[axis] > extents[along])
            along = axis;
    }
    const int64_t others = kf_product(t->layout->rank, extents) / extents[along];
    const int64_t lanes = kf_min(kf_max(KF_BLOCK_THREADS / others, FEWEST_LINE_LANES), extents[along]);
    stage->extent = (int32_t)extents[along];
    stage->along_step = (int32_t)lanes;
    stage->from_step = (int32_t)(lanes * from.strides[along]);
    stage->to_step = (int32_t)(lanes * s->image.strides[along]);

    kf_traversal lines;
    kf_traversal_begin(&lines, KF_NO_AXIS);
    for (int axis = 0; axis < t->layout->rank; axis++)
        kf_traversal_add(&lines, axis, axis == along ? lanes : extents[axis], 1);
    kf_encode_space(launch, &stage->lines, &lines);
    kf_encode_operand(launch, &stage->from, &lines, &from);
    kf_encode_operand(launch, &stage->to, &lines, &s->image);
    kf_encode_operand(launch, &stage->along, &lines, kf_index_along(along));
}

/* Adds an index less its extent for each axis that the tiles do not divide. Returns false if there is no
 * room. */
static bool add_fences(kf_layout *fenced, const kf_tile_shape *tile)
{
    const int most = (int)kf_min(fenced->operand_count + KF_MAX_FENCES, KF_MAX_OPERANDS);
    for (int axis = 0; axis < fenced->rank; axis++) {
        if (fenced->extents[axis] % tile->extents[axis] == 0)
            continue;
        if (fenced->operand_count == most)
            return false;
        /* Within a row the index counts elements, so that the row's axes still merge. */
        kf_operand *fence = &fenced->operands[fenced->operand_count++];
        *fence = (kf_operand){.origin = -1};
        for (int k = axis < tile->row_axes ? 0 : axis; k <= axis; k++) {
            fence->strides[k] = -fence->origin;
            fence->origin *= fenced->extents[k];
        }
    }
    return true;
}

/* The first tile, with images in place of the staged operands, and the row's axes joined. */
static void cut_tile(kf_layout *inner, const tiling *t)
{
    for (int axis = 0; axis < inner->rank; axis++)
        inner->extents[axis] = t->tile.extents[axis];
    for (int i = 0; i < t->tile.stage_count; i++)
        inner->operands[t->tile.staged[i]] = t->stagings[i].image;
    inner->extents[0] = kf_product(t->tile.row_axes, inner->extents);
    for (int axis = 1; axis < t->tile.row_axes; axis++)
        kf_layout_remove_axis(inner, 1);
}

/* The slot's operand in the whole layout, if it moves from tile to tile. */
static const kf_operand *moving_operand(const tiling *t, const kf_layout *inner, const kf_slots *slots,
                                        int slot)
{
    const kf_operand *operand = slots->operands[slot];
    const bool is_image = operand && operand->width > 0 && !operand->base;
    return slot == KF_SLOT_COLUMN || !operand || is_image ? NULL
                                                          : &t->layout->operands[operand - inner->operands];
}

static uint8_t wander_of(const kf_operand *operand, const kf_traversal *tiles)
{
    uint8_t wander = 0;
    for (int k = 0; operand && k < tiles->depth; k++)
        wander |= (uint8_t)(operand->strides[tiles->levels[k].axis] * tiles->levels[k].scale);
    return wander;
}

/* Each slot's function over the tiles gives how far a tile is from the first. */
static void encode_origins(kf_launch *launch, kf_gpu_select *select, kf_gpu_tiles *tiles, const tiling *t,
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

static void encode_tiles(kf_launch *launch, kf_gpu_select *select, tiling *t, const kf_layout *inner,
                         const kf_slots *slots)
{
    kf_gpu_tiles *tiles = kf_launch_append(launch, &select->tiles, sizeof *tiles);
    kf_encode_space(launch, &tiles->space, &t->tiles);
    encode_origins(launch, select, tiles, t, inner, slots);

    tiles->stage_count = (uint32_t)t->tile.stage_count;
    kf_gpu_stage *stages = kf_launch_append(launch, &tiles->stages, tiles->stage_count * sizeof *stages);
    for (int i = 0; i < t->tile.stage_count; i++) {
        kf_encode_operand(launch, &stages[i].corner, &t->tiles, &t->stagings[i].corner);
        encode_chunks(launch, &stages[i], t, &t->stagings[i]);
        encode_lines(launch, &stages[i], t, &t->stagings[i]);
    }
    launch->blocks = (int64_t)tiles->space.count;
    launch->shared_bytes = (uint32_t)t->shared_bytes;
}

bool kf_gpu_schedule_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    tiling t;
    t.layout = &plan->layout;
    if (!kf_choose_stages(&t.tile, t.layout) || !fit_tile(&t, gpu))
        return false;
    kf_layout fenced = plan->layout;
    if (!add_fences(&fenced, &t.tile))
        return false;
    t.layout = &fenced;
    kf_layout inner = fenced;
    cut_tile(&inner, &t);
    kf_traversal_begin(&t.tiles, KF_NO_AXIS);
    for (int axis = 0; axis < fenced.rank; axis++)
        kf_traversal_add(&t.tiles, axis, kf_divide_up(fenced.extents[axis], t.tile.extents[axis]),
                         t.tile.extents[axis]);

    kf_select_parts parts;
    kf_gather_select(&parts, plan, &inner, 0);
    const int first_fence = parts.slots.count;
    for (int i = plan->layout.operand_count; i < inner.operand_count; i++)
        parts.slots.operands[parts.slots.count++] = &inner.operands[i];
    kf_row_choice choice = {.out_step = inner.operands[KF_OUT].strides[0], .busy_warps = KF_BLOCK_WARPS};
    for (int slot = 0; slot < parts.slots.count; slot++)
        choice.wander[slot] = wander_of(moving_operand(&t, &inner, &parts.slots, slot), &t.tiles);
    kf_gpu_select *select = kf_encode_select(launch, plan, &inner, &parts, &choice);
    select->first_fence = (uint8_t)first_fence;
    select->fence_count = (uint8_t)(parts.slots.count - first_fence);
    encode_tiles(launch, select, &t, &inner, &parts.slots);

    if (parts.form == KF_FORM_COPY && launch->used <= KF_MEDIUM_BLOCK) {
        launch->kernel = KF_KERNEL_COPY_TILES;
        launch->name = "copy tiles";
    } else if (parts.form == KF_FORM_MASK_FILL || parts.form == KF_FORM_MASK_WHERE) {
        launch->kernel = KF_KERNEL_MASK_TILES;
        launch->name = select->rows.width ? "mask tiles" : "mask tiles into words";
    } else {
        launch->kernel = KF_KERNEL_SELECT_TILES;
        launch->name = select->rows.width ? "select tiles" : "select tiles into words";
    }
    return launch->used <= KF_LARGE_BLOCK;
}
