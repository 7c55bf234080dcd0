/* Schedules a select by tiles. */
#include "core/geometry.h"
#include "plan/gpu/select.h"
#include "plan/gpu/tile_encoder.h"
#include "plan/gpu/tuning.h"

/* A select's operands: numbers in the layout, and in the tiling's stagings. KF_NO_OPERAND is a constant. */
typedef struct tile_operands {
    int count;
    int numbers[KF_TILE_OPERANDS], stagings[KF_TILE_OPERANDS];
    kf_term term;
} tile_operands;

/* Returns false if the kernels cannot take the condition. */
static bool list_operands(tile_operands *o, const kf_select_plan *plan)
{
    *o = (tile_operands){KF_TILE_FALSE, {KF_OUT, plan->if_true.operand, plan->if_false.operand}, {0}, {0}};
    if (plan->term_count == 0)
        return true;
    o->term = plan->terms[0];
    kf_turn_relation(&o->term);
    o->numbers[KF_TILE_LEFT] = (int)o->term.a;
    o->numbers[KF_TILE_RIGHT] = (int)o->term.b;
    o->count = o->term.kind == KF_TERM_MASK ? KF_TILE_RIGHT : KF_TILE_OPERANDS;
    return plan->term_count == 1 &&
           (o->term.kind == KF_TERM_MASK || (o->term.kind == KF_TERM_COMPARE && !o->term.magnitude));
}

/* Returns false if some tensor does not suit. An input is never the output, which would not be fetched. */
static bool begin_tiling(kf_tiling *t, tile_operands *o, const kf_layout *layout)
{
    t->layout = layout;
    t->count = 0;
    for (int i = 0; i < o->count; i++) {
        if (o->numbers[i] == KF_NO_OPERAND)
            continue;
        int first = 0;
        while (o->numbers[first] != o->numbers[i])
            first++;
        o->stagings[i] = first < i ? o->stagings[first] : t->count;
        if (first < i ? first == KF_TILE_OUT
                      : !kf_begin_staging(&t->stagings[t->count++], layout, &layout->operands[o->numbers[i]],
                                          i == KF_TILE_OUT))
            return false;
    }
    return true;
}

static void encode_constant(const kf_tile_encoder *e, kf_gpu_staged *staged, int place)
{
    staged->chunks.count = 0;
    kf_encode_operand(e->launch, &staged->corner, &e->tiles, NULL);
    kf_encode_map(e, &staged->map, &(kf_operand){.origin = place * (int64_t)sizeof(kf_element)});
}

static bool encode(kf_launch *launch, const kf_select_plan *plan, const tile_operands *o, const kf_tiling *t)
{
    kf_launch_begin(launch);
    kf_gpu_tiles *tiles = kf_launch_append(launch, NULL, sizeof *tiles);
    kf_gpu_staged *staged = kf_launch_append(launch, NULL, (size_t)o->count * sizeof *staged);
    *tiles = (kf_gpu_tiles){
        .constants = {[KF_TILE_TRUE] = plan->if_true.constant,
                      plan->if_false.constant,
                      o->term.as.constant,
                      o->term.as.constant},
        .term = o->term,
        .marks = plan->if_true.operand == KF_NO_OPERAND && plan->if_false.operand == KF_NO_OPERAND &&
                 plan->layout.operands[KF_OUT].width == 1,
    };
    kf_line_work work = {.rank = t->layout->rank, .count = t->count};
    memcpy(work.extents, t->tile.extents, sizeof work.extents);
    for (int i = 0; i < t->count; i++)
        work.stagings[i] = &t->stagings[i];
    kf_tile_encoder e = {.launch = launch, .tiling = t};
    kf_encode_tiles(&e, &tiles->tiles, &tiles->bounds);
    kf_encode_lines(&e, &tiles->lines, &work);
    for (int i = 0, fetched = 0; i < o->count; i++) {
        if (o->numbers[i] == KF_NO_OPERAND)
            encode_constant(&e, &staged[i], i);
        else if (!kf_encode_staged(&e, &staged[i], &t->stagings[o->stagings[i]]))
            return false;
        else if (o->stagings[i] == fetched)
            fetched++;
        else
            staged[i].chunks.count = 0;
    }
    return true;
}

static bool schedule(kf_launch *launch, const kf_select_plan *plan, kf_tiling *t, const kf_gpu *gpu)
{
    static const struct {
        const char *name;
        kf_kernel kernel;
        kf_link room;
    } kernels[] = {
        [KF_TILE_FALSE] = {"copy tiles", KF_KERNEL_COPY_TILES, KF_MEDIUM_BLOCK},
        [KF_TILE_RIGHT] = {"mask tiles", KF_KERNEL_MASK_TILES, KF_LARGE_BLOCK},
        [KF_TILE_OPERANDS] = {"compare tiles", KF_KERNEL_COMPARE_TILES, KF_LARGE_BLOCK},
    };
    tile_operands o;
    if (!list_operands(&o, plan) || !begin_tiling(t, &o, &plan->layout) || !kf_shape_tile(t, gpu))
        return false;
    launch->kernel = kernels[o.count].kernel;
    launch->name = kernels[o.count].name;
    return encode(launch, plan, &o, t) && launch->used <= kernels[o.count].room;
}

bool kf_gpu_schedule_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    kf_tiling t;
    t.whole_axes = 0;
    t.may_overlap = true;
    return schedule(launch, plan, &t, gpu);
}

/* A tile is read before it is written, so each must hold the images of its own elements, and share none. */
bool kf_gpu_schedule_mirrored_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    kf_tiling t;
    t.may_overlap = false;
    t.whole_axes = layout->rank;
    while (t.whole_axes > 1 && layout->operands[plan->if_true.operand].strides[t.whole_axes - 1] > 0)
        t.whole_axes--;
    const int64_t bytes = kf_product(t.whole_axes, layout->extents) * out->width;
    return t.whole_axes < layout->rank && out->strides[t.whole_axes] == bytes && bytes <= KF_MIRRORED_BYTES &&
           layout->extents[0] * out->width < KF_SHORT_ROW_BYTES && schedule(launch, plan, &t, gpu);
}
