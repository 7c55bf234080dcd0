/* Schedules a select by tiles. */
#include "plan/gpu/select.h"
#include "plan/gpu/tile_lines.h"
#include "plan/gpu/tuning.h"

/* Tiles that cut one of a tensor's sectors between them should run at about the same time. So the axes along
   which runs are cut come first, the shortest first. */
static void traverse_tiles(kf_traversal *tiles, const kf_tiling *t)
{
    kf_axes cut = 0;
    for (const kf_staging *s = t->stagings; KF_TILE_ORDER && s < t->stagings + t->count; s++)
        cut |= s->open_axis == KF_NO_AXIS ? 0 : 1U << s->open_axis;
    kf_traversal_begin(tiles, KF_NO_AXIS);
    for (kf_axes left = kf_all_axes(t->layout->rank); left;) {
        int next = kf_first_axis(left & cut ? left & cut : left);
        for (int axis = next; axis < t->layout->rank; axis++)
            if (kf_has_axis(left & cut, axis) && (KF_TILE_ORDER == 2 || kf_tiles_along(t, axis) < kf_tiles_along(t, next)))
                next = axis;
        kf_traversal_add(tiles, next, kf_tiles_along(t, next), t->tile.advances[next]);
        left ^= 1U << next;
    }
}

static bool is_tensor(const kf_operand *operand)
{
    return operand && (operand->base || operand->width);
}

/* What is common to all operands. */
typedef struct encoder {
    kf_launch *launch;
    const kf_tiling *tiling;
    kf_traversal tiles;
    kf_lines lines;
} encoder;

static void encode_line(const encoder *e, kf_gpu_staged *staged, const kf_operand *elements)
{
    kf_encode_operand(e->launch, &staged->start, &e->lines.starts, elements);
    kf_list_offsets(staged->steps, &e->lines.steps, elements->strides);
    staged->steady = kf_is_steady(elements, &e->lines.steps);
}

static bool encode_tensor(const encoder *e, kf_gpu_staged *staged, const kf_staging *s)
{
    const kf_operand elements = kf_staged_elements(s, &e->tiling->tile);
    encode_line(e, staged, &elements);
    return kf_encode_chunks(e->launch, staged, s, &e->tiling->tile, &e->tiles);
}

/* An index, or for NULL the constant at a place in shared memory. */
static void encode_number(const encoder *e, kf_gpu_staged *staged, const kf_operand *index, int64_t place)
{
    kf_operand within = index ? *index : (kf_operand){0};
    within.origin = index ? 0 : place;
    staged->chunks.count = 0;
    kf_encode_operand(e->launch, &staged->corner, &e->tiles, index);
    encode_line(e, staged, &within);
}

/* How many indices are left along an axis, times a unit. */
static void encode_room(const encoder *e, kf_gpu_operand *encoded, int axis, int64_t unit)
{
    kf_operand room = {.origin = unit};
    if (axis != KF_NO_AXIS) {
        room.origin *= e->tiling->layout->extents[axis];
        room.strides[axis] = -unit;
    }
    kf_encode_operand(e->launch, encoded, &e->tiles, &room);
}

static void encode_bounds(const encoder *e, kf_gpu_bounds *bounds)
{
    const kf_tiling *t = e->tiling;
    const kf_staging *out = &t->stagings[0];
    const int cut = kf_cut_axis(t);
    const int64_t stride = out->operand->strides[cut];
    encode_room(e, &bounds->left, cut, stride);
    bounds->row_bytes = stride * t->layout->extents[cut];
    bounds->run_bytes = (int32_t)out->run;
    bounds->advance_bytes = (int32_t)(stride * t->tile.advances[cut]);
    bounds->cut_mask = (uint32_t)t->cut_bytes - 1;

    int axes[KERF_MAX_RANK];
    const int count = kf_axes_of_runs(axes, out, &t->tile);
    kf_gpu_operand *others =
        kf_launch_append(e->launch, &bounds->other_rooms, (size_t)kf_max(count - 1, 0) * sizeof *others);
    for (int k = 0; k + 1 < count; k++)
        encode_room(e, &others[k], axes[k], 1);
    encode_room(e, &bounds->slowest_room, count ? axes[count - 1] : KF_NO_AXIS, 1);
}

static bool encode(kf_launch *launch, const kf_select_plan *plan, kf_parts *parts, const kf_tiling *t)
{
    const kf_slots *slots = &parts->slots;
    encoder e = {.launch = launch, .tiling = t};
    traverse_tiles(&e.tiles, t);
    kf_choose_lines(&e.lines, t);
    kf_launch_begin(launch);
    kf_gpu_tiles *tiles = kf_launch_append(launch, NULL, sizeof *tiles);
    kf_gpu_staged *staged = kf_launch_append(launch, NULL, (size_t)slots->count * sizeof *staged);
    *tiles = (kf_gpu_tiles){
        .constants = {parts->if_true.constant, parts->if_false.constant},
        .step_count = (uint32_t)e.lines.step_count,
        .term_count = (uint32_t)plan->term_count,
        .staged_count = (uint32_t)slots->count,
    };
    kf_encode_space(launch, &tiles->tiles, &e.tiles);
    kf_encode_space(launch, &tiles->lines, &e.lines.starts);
    const size_t bytes = tiles->term_count * sizeof(kf_term);
    memcpy(kf_launch_append(launch, &tiles->terms, bytes), parts->terms, bytes);

    encode_bounds(&e, &tiles->bounds);
    const kf_staging *next = t->stagings;
    for (int slot = 0; slot < slots->count; slot++) {
        if (!is_tensor(slots->operands[slot]))
            encode_number(&e, &staged[slot], slots->operands[slot],
                          (slot - KF_SLOT_TRUE) * (int64_t)sizeof(kf_element));
        else if (!encode_tensor(&e, &staged[slot], next++))
            return false;
    }
    launch->blocks = (int64_t)tiles->tiles.count;
    launch->shared_bytes = (uint32_t)t->shared_bytes;
    launch->vector_bytes = KF_VECTOR_BYTES;
    return launch->used <= KF_LARGE_BLOCK;
}

/* Returns false if the kernels cannot take the operands. */
static bool begin_tiling(kf_tiling *t, const kf_layout *layout, const kf_slots *slots)
{
    const kf_operand *out = &layout->operands[KF_OUT];
    if (slots->count > KF_MAX_STAGED || out->width == 0 || out->strides[0] != out->width)
        return false;
    t->layout = layout;
    t->count = 0;
    for (int slot = 0; slot < slots->count; slot++) {
        const kf_operand *operand = slots->operands[slot];
        if (!is_tensor(operand))
            continue;
        if (kf_layout_alignment(layout, (int)(operand - layout->operands), 0) < operand->width)
            return false;
        kf_begin_staging(&t->stagings[t->count++], operand, layout->rank, slot == KF_SLOT_OUT);
    }
    return true;
}

bool kf_gpu_schedule_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    static const struct {
        kf_kernel kernel;
        const char *name;
    } kernels[] = {
        [KF_FORM_COPY] = {KF_KERNEL_COPY_TILES, "copy tiles"},
        [KF_FORM_MASK_WHERE] = {KF_KERNEL_MASK_TILES, "mask tiles"},
        [KF_FORM_ANY] = {KF_KERNEL_SELECT_TILES, "select tiles"},
    };
    const kf_form narrowest = kf_form_of(plan);
    const kf_form form = narrowest == KF_FORM_COPY ? KF_FORM_COPY
                         : narrowest == KF_FORM_MASK_FILL || narrowest == KF_FORM_MASK_WHERE
                             ? KF_FORM_MASK_WHERE
                             : KF_FORM_ANY;
    kf_parts parts;
    kf_gather_parts(&parts, plan, form, KF_NO_AXIS);
    kf_tiling t;
    if (parts.reads_output || !begin_tiling(&t, &plan->layout, &parts.slots) || !kf_shape_tile(&t, gpu))
        return false;
    launch->kernel = kernels[form].kernel;
    launch->name = kernels[form].name;
    return encode(launch, plan, &parts, &t);
}
