/* Schedules a transposed mask or comparison that is written out as bits. */
#include "plan/gpu/bit_tile_parameters.h"
#include "plan/gpu/select.h"
#include "plan/gpu/tuning.h"

/* Axes that carry each other on in memory, and so act as one. */
typedef struct chain {
    int count;
    int axes[KERF_MAX_RANK];
    kf_axes set;
    int64_t length;
    bool joined; /* it is short, and the other chain's only axis carries it on */
} chain;

/* Rows run along the output's memory, and columns along the inputs'. */
typedef struct plane {
    const kf_layout *layout;
    chain row, column;
    int64_t bits; /* that are read for each element */
} plane;

static void extend(chain *c, const kf_layout *layout, int axis)
{
    c->axes[c->count++] = axis;
    c->set |= 1U << axis;
    c->length *= layout->extents[axis];
}

/* The axis that carries a chain on in every one of some operands, or KF_NO_AXIS. */
static int sequel_of(const chain *c, const kf_layout *layout, int first, int end)
{
    for (int axis = 0; axis < layout->rank; axis++) {
        bool follows = !kf_has_axis(c->set, axis);
        for (const kf_operand *o = layout->operands + first; follows && o < layout->operands + end; o++)
            follows = o->strides[axis] == o->strides[c->axes[0]] * c->length;
        if (follows)
            return axis;
    }
    return KF_NO_AXIS;
}

/* Sets the columns' first axis. Returns false unless every large input runs along it. */
static bool begin_columns(plane *p)
{
    const kf_layout *layout = p->layout;
    const kf_operand *largest = NULL;
    for (int i = KF_OUT + 1; i < layout->operand_count; i++)
        if (layout->operands[i].size > (largest ? largest->size : 0))
            largest = &layout->operands[i];
    int axes[KERF_MAX_RANK];
    if (!largest || kf_axes_by_stride(axes, largest, layout->rank) == 0 || axes[0] == 0 ||
        !largest->strides[0])
        return false;
    extend(&p->column, layout, axes[0]);
    for (int i = KF_OUT + 1; i < layout->operand_count; i++) {
        const kf_operand *o = &layout->operands[i];
        const int64_t step = kf_abs(o->strides[axes[0]]);
        if (o->size < largest->size / KF_WARP)
            continue;
        if (step > KF_BIT_TILE_STEP * kf_max(o->width, 1))
            return false;
        p->bits += step << (o->width ? 3 : 0);
    }
    return true;
}

/* Lengthens the shorter chain where it can, and otherwise the longer. A short one that the other carries on
   is joined to it instead, which ends the growth of both. */
static void grow_chains(plane *p)
{
    const kf_layout *layout = p->layout;
    chain *row = &p->row, *column = &p->column;
    for (;;) {
        const int across = sequel_of(row, layout, KF_OUT, KF_OUT + 1);
        const int down = sequel_of(column, layout, KF_OUT + 1, layout->operand_count);
        /* Rows may be joined across small gaps. */
        const int64_t pitch = layout->operands[KF_OUT].strides[column->axes[0]];
        row->joined = column->count == 1 && column->axes[0] == row->count && pitch <= 2 * row->length;
        column->joined = row->count == 1 && down == 0 && column->length < KF_BIT_TILE_COLUMN;
        const bool holds_column = row->joined && row->length < KF_BIT_TILE_ROW && column->length >= KF_GROUP;
        const bool holds_row = column->joined && row->length >= KF_GROUP;
        const bool widens = across != KF_NO_AXIS && !kf_has_axis(column->set, across) && !holds_row;
        const bool deepens = down != KF_NO_AXIS && !kf_has_axis(row->set, down) && !holds_column;
        if (widens && (!deepens || row->length <= column->length))
            extend(row, layout, across);
        else if (deepens)
            extend(column, layout, down);
        else
            return;
    }
}

/* Whole groups, and no more of them than an even cut needs; or the whole extent. */
static uint32_t even_cut(int64_t extent, int64_t most)
{
    const int64_t groups = kf_divide_up(extent, KF_GROUP);
    const int64_t pieces = kf_divide_up(groups, kf_max(most / KF_GROUP, 1));
    return (uint32_t)kf_min(kf_divide_up(groups, pieces) * KF_GROUP, extent);
}

/* Shapes a tile of about a volume, and places it in shared memory. Returns false if it does not fit. An odd
   pitch keeps lanes in different banks. */
static bool fit_tile(kf_gpu_bit_tiles *t, const plane *p, int64_t volume)
{
    const int64_t wanted =
        kf_clamp((int64_t)KF_BIT_TILE_COLUMN_BYTES * 8 / p->bits, KF_GROUP, KF_BIT_TILE_COLUMN);
    const int64_t height = t->joins_columns ? t->height : kf_min(t->height, wanted);
    t->tile_width = even_cut(t->width, kf_max(volume / height, KF_BIT_TILE_ROW));
    t->tile_height = t->joins_columns ? (uint32_t)height : even_cut(t->height, volume / t->tile_width);
    const uint32_t runs = t->joins_columns ? 1 : t->tile_width;
    t->run_groups = (uint32_t)kf_divide_up((int64_t)t->tile_width / runs * t->tile_height, KF_GROUP);
    t->column_pitch = t->joins_columns ? t->tile_height : (t->run_groups | 1) * KF_GROUP;
    t->first_row = runs * (t->run_groups | 1) + 2;
    t->row_words = (uint32_t)kf_divide_up(t->tile_width, KF_GROUP);
    return t->first_row + t->tile_height * (t->row_words | 1) + 2 <= KF_BIT_TILE_WORDS;
}

static kf_near_divider divider_of(uint32_t d)
{
    return d > 1 ? kf_near_divider_of(d) : (kf_near_divider){0, 0};
}

static void shape_tiles(kf_gpu_bit_tiles *t, const plane *p, const kf_gpu *gpu)
{
    const kf_layout *layout = p->layout;
    *t = (kf_gpu_bit_tiles){
        .width = p->row.length, .height = p->column.length, .joins_columns = p->column.joined};
    int64_t volume =
        kf_min((int64_t)KF_BIT_TILE_BYTES * 8 / p->bits, kf_layout_count(layout) / 4 / gpu->multiprocessors);
    while (!fit_tile(t, p, volume))
        volume -= volume / 8;
    t->across = (uint32_t)kf_divide_up(t->width, t->tile_width);
    t->down = (uint32_t)kf_divide_up(t->height, t->tile_height);
    t->last_width = (uint32_t)((t->width - 1) % t->tile_width + 1);
    t->last_height = (uint32_t)((t->height - 1) % t->tile_height + 1);
    t->whole_run_groups = (uint32_t)kf_divide_up(t->height * (t->joins_columns ? t->width : 1), KF_GROUP);
    t->joins_rows = p->row.joined && t->across == 1;
    t->out_pitch = t->joins_rows ? (uint32_t)layout->operands[KF_OUT].strides[p->column.axes[0]] : 1;
    t->line_words = (uint32_t)kf_divide_up(t->tile_width + KF_GROUP - 1, KF_GROUP);
    t->by_fewer = divider_of((uint32_t)kf_min(t->across, t->down));
    t->by_more = divider_of((uint32_t)kf_max(t->across, t->down));
    t->by_run_groups = divider_of(t->run_groups);
    t->by_row_words = divider_of(t->row_words);
    t->by_line_words = divider_of(t->line_words);
    t->by_out_pitch = divider_of(t->out_pitch);
}

static void encode_runs(kf_launch *launch, kf_gpu_bit_tiles *t, kf_gpu_operand *operands, const plane *p)
{
    const kf_layout *layout = p->layout;
    kf_traversal groups;
    kf_traversal_begin(&groups, p->column.axes[0]);
    kf_traversal_add(&groups, p->column.axes[0], t->whole_run_groups, KF_GROUP);
    for (int axis = p->column.joined; axis < layout->rank; axis++)
        if (!kf_has_axis(p->column.set, axis))
            kf_traversal_add(&groups, axis, layout->extents[axis], 1);
    kf_encode_space(launch, &t->select.rows.groups, &groups);

    kf_turn_relation(&t->term);
    operands[KF_SLOT_COLUMN] = (kf_gpu_operand){0}; /* stands in for a constant */
    for (int slot = KF_SLOT_LEFT; slot <= KF_SLOT_RIGHT; slot++) {
        int8_t *side = slot == KF_SLOT_LEFT ? &t->term.a : &t->term.b;
        kf_gpu_operand *o = &operands[slot];
        kf_encode_operand(launch, o, &groups, *side == KF_NO_OPERAND ? NULL : &layout->operands[*side]);
        o->aligned &= o->width > 0 && o->step == o->width && o->end % KF_VECTOR_BYTES == 0;
        if (*side != KF_NO_OPERAND)
            *side = (int8_t)slot;
    }
}

static void encode_lines(kf_launch *launch, kf_gpu_bit_tiles *t, const plane *p)
{
    const kf_layout *layout = p->layout;
    kf_traversal lines;
    kf_traversal_begin(&lines, KF_NO_AXIS);
    for (int k = 0; k < p->column.count; k++)
        kf_traversal_add(&lines, p->column.axes[k], layout->extents[p->column.axes[k]], 1);
    for (int axis = p->row.count; axis < layout->rank; axis++)
        if (!kf_has_axis(p->column.set, axis))
            kf_traversal_add(&lines, axis, layout->extents[axis], 1);
    kf_encode_space(launch, &t->lines, &lines);
    kf_encode_operand(launch, &t->out, &lines, &layout->operands[KF_OUT]);
}

static bool has_one_plain_term(const kf_select_plan *plan)
{
    const kf_term *term = &plan->terms[0];
    return plan->term_count == 1 && (term->kind == KF_TERM_MASK || term->kind == KF_TERM_COMPARE) &&
           term->a != KF_OUT;
}

bool kf_gpu_schedule_bit_tiles(kf_launch *launch, const kf_select_plan *plan, const kf_gpu *gpu)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *out = &layout->operands[KF_OUT];
    if (out->width || out->strides[0] != 1 || !has_one_plain_term(plan))
        return false;
    plane p = {.layout = layout, .row.length = 1, .column.length = 1};
    if (!begin_columns(&p))
        return false;
    extend(&p.row, layout, 0);
    grow_chains(&p);
    const int64_t area = p.row.length * p.column.length;
    /* Groups are numbered in 32 bits. */
    const int64_t runs = kf_layout_count(layout) / (p.column.joined ? area : p.column.length);
    if (area < KF_BIT_TILE_LEAST_AREA || runs + kf_layout_count(layout) / KF_GROUP > UINT32_MAX ||
        (!p.column.joined && p.column.length < KF_LONG_AXIS && p.bits > 1))
        return false;

    kf_launch_begin(launch);
    kf_gpu_bit_tiles *tiles = kf_launch_append(launch, NULL, sizeof *tiles);
    kf_gpu_operand *operands = kf_launch_append(launch, NULL, (KF_SLOT_RIGHT + 1) * sizeof *operands);
    shape_tiles(tiles, &p, gpu);
    tiles->term = plan->terms[0];
    encode_runs(launch, tiles, operands, &p);
    encode_lines(launch, tiles, &p);
    const bool masks = plan->terms[0].kind == KF_TERM_MASK;
    launch->kernel = masks ? KF_KERNEL_MASK_BIT_TILES : KF_KERNEL_COMPARE_BIT_TILES;
    launch->name = masks ? "mask bit tiles" : "compare bit tiles";
    launch->blocks = kf_layout_count(layout) / area * tiles->across * tiles->down;
    launch->vector_bytes = sizeof(uint32_t);
    return launch->used <= KF_MEDIUM_BLOCK;
}
