/* Schedules a select by tiles. */
#include "plan/gpu/select.h"
#include "plan/gpu/tile_encoder.h"

static bool is_tensor(const kf_operand *operand)
{
    return operand && (operand->base || operand->width);
}

/* An index, or for NULL the constant of a branch's slot. */
static void encode_number(const kf_tile_encoder *e, kf_gpu_staged *staged, const kf_operand *index, int slot)
{
    kf_operand within = index ? *index : (kf_operand){0};
    within.origin = index ? 0 : (slot - KF_SLOT_TRUE) * (int64_t)sizeof(kf_element);
    staged->chunks.count = 0;
    kf_encode_operand(e->launch, &staged->corner, &e->tiles, index);
    kf_encode_map(e, &staged->map, &within);
}

static bool encode(kf_launch *launch, const kf_select_plan *plan, const kf_parts *parts, const kf_tiling *t)
{
    const kf_slots *slots = &parts->slots;
    kf_launch_begin(launch);
    kf_gpu_tiles *tiles = kf_launch_append(launch, NULL, sizeof *tiles);
    kf_gpu_staged *staged = kf_launch_append(launch, NULL, (size_t)slots->count * sizeof *staged);
    *tiles = (kf_gpu_tiles){
        .constants = {parts->if_true.constant, parts->if_false.constant},
        .term_count = (uint32_t)plan->term_count,
        .staged_count = (uint32_t)slots->count,
    };
    const size_t bytes = tiles->term_count * sizeof(kf_term);
    memcpy(kf_launch_append(launch, &tiles->terms, bytes), parts->terms, bytes);

    kf_line_work work = {.rank = t->layout->rank, .count = t->count};
    memcpy(work.extents, t->tile.extents, sizeof work.extents);
    for (int i = 0; i < t->count; i++)
        work.stagings[i] = &t->stagings[i];
    kf_tile_encoder e = {.launch = launch, .tiling = t};
    kf_encode_tiles(&e, &tiles->tiles, &tiles->bounds);
    kf_encode_lines(&e, &tiles->lines, &work);
    const kf_staging *next = t->stagings;
    for (int slot = 0; slot < slots->count; slot++) {
        if (!is_tensor(slots->operands[slot]))
            encode_number(&e, &staged[slot], slots->operands[slot], slot);
        else if (!kf_encode_staged(&e, &staged[slot], next++))
            return false;
    }
    return launch->used <= KF_LARGE_BLOCK;
}

/* Returns false if the kernels cannot take the operands. */
static bool begin_tiling(kf_tiling *t, const kf_layout *layout, const kf_slots *slots)
{
    t->layout = layout;
    t->count = t->whole_axes = 0;
    bool fits = slots->count <= KF_MAX_STAGED;
    for (int slot = 0; fits && slot < slots->count; slot++)
        if (is_tensor(slots->operands[slot]))
            fits = kf_begin_staging(&t->stagings[t->count++], layout, slots->operands[slot], slot == KF_SLOT_OUT);
    return fits;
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
