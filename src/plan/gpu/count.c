#include "plan/gpu/count_parameters.h"
#include "plan/gpu/schedule.h"
#include "plan/gpu/select.h"
#include "plan/gpu/tuning.h"

static kf_gpu_truths encode_truths(const kf_truths *truths)
{
    const int word_bytes = truths->width ? KF_GROUP : KF_GROUP / 8;
    return (kf_gpu_truths){
        .first = (uintptr_t)truths->data,
        .whole_words = truths->size / word_bytes,
        .flip = truths->negated ? UINT32_MAX : 0,
        .spare_bytes = (uint8_t)(truths->size % word_bytes),
        .width = (uint8_t)truths->width,
    };
}

/* Shares out the rows of each unit of work: first among the lanes of a team, and then among teams. Returns
   the number of threads. */
static int64_t form_teams(kf_gpu_teams *teams, int64_t units, int64_t lanes, int largest_team)
{
    teams->shift = (uint8_t)kf_log2_up((uint64_t)kf_min(lanes, largest_team));
    /* A piece gives each of its lanes as many rows. */
    const int64_t turns = kf_divide_up(teams->length, kf_divide_up(lanes, largest_team) << teams->shift);
    teams->piece_length = turns << teams->shift;
    teams->pieces = kf_divide_up(teams->length, teams->piece_length);
    teams->units = units;
    teams->by_units = kf_far_divider_of((uint64_t)units);
    return units * teams->pieces << teams->shift;
}

static int64_t share_short_runs(kf_gpu_tally *tally, int64_t results)
{
    tally->comb &= UINT32_MAX >> (KF_GROUP - 1 - (tally->teams.length - 1) * tally->columns);
    tally->teams.units = results;
    tally->teams.pieces = 1;
    tally->busy_threads = (uint32_t)(KF_BLOCK_THREADS / tally->columns * tally->columns);
    return kf_divide_up(results, (int64_t)tally->busy_threads * KF_SHORT_RUNS) * KF_BLOCK_THREADS;
}

static int64_t share_runs(kf_gpu_tally *tally, int64_t results)
{
    const int64_t truths = tally->teams.length * tally->columns;
    const int64_t lanes =
        kf_divide_up(truths, tally->truths.width ? KF_TALLY_LANE_BYTES : KF_TALLY_LANE_BITS);
    /* A warp counts up to eight times its share before a second launch is worth it. */
    const int64_t warps = lanes <= 8 * (int64_t)KF_WARP ? 1 : kf_min(lanes / KF_WARP, KF_TALLY_PIECES);
    const int64_t fewest_lanes = truths / KF_LONGEST_PIECE * KF_WARP + 1;
    return form_teams(&tally->teams, results, kf_max(kf_min(lanes, warps * KF_WARP), fewest_lanes), KF_WARP);
}

/* For units that lie side by side, of which a warp's teams read so many in each row if they can. */
static int64_t share_columns(kf_gpu_teams *teams, int64_t units, int64_t side_by_side)
{
    const int64_t rows =
        kf_clamp(units * teams->length / KF_TALLY_THREADS, KF_FEWEST_LANE_ROWS, KF_MOST_LANE_ROWS);
    return form_teams(teams, units, kf_divide_up(teams->length, rows),
                      KF_WARP >> kf_log2_up((uint64_t)side_by_side));
}

bool kf_gpu_schedule_tally(kf_launch *launch, const kf_tally_plan *plan)
{
    kf_launch_begin(launch);
    kf_gpu_tally *tally = kf_launch_append(launch, NULL, sizeof *tally);
    *tally = (kf_gpu_tally){
        .truths = encode_truths(&plan->truths),
        .out = plan->out,
        .teams.length = plan->length,
        .columns = plan->columns,
        .by_row = kf_far_divider_of((uint64_t)plan->columns),
        .comb = (uint32_t)kf_comb(plan->columns),
        .reduction = (uint8_t)plan->reduction,
    };
    if (plan->reduction == KF_REDUCE_ALL)
        tally->truths.flip = ~tally->truths.flip;
    int64_t threads;
    if (plan->columns > KF_COMBED_COLUMNS) {
        const int64_t words = kf_divide_up(plan->columns, KF_GROUP);
        tally->by_row = kf_far_divider_of((uint64_t)words);
        threads = share_columns(&tally->teams, plan->outer * words,
                                kf_min(words, KF_SECTOR_BYTES / sizeof(uint32_t)));
        launch->kernel = KF_KERNEL_TALLY_COLUMNS;
        launch->name = tally->teams.pieces > 1 ? "tally columns in pieces" : "tally columns";
    } else if ((plan->length - 1) * plan->columns < KF_GROUP) {
        threads = share_short_runs(tally, plan->outer * plan->columns);
        launch->kernel = KF_KERNEL_TALLY_SHORT;
        launch->name = "tally short";
    } else {
        threads = share_runs(tally, plan->outer * plan->columns);
        launch->kernel = KF_KERNEL_TALLY;
        launch->name = tally->teams.pieces > 1 ? "tally in pieces" : "tally";
    }
    launch->vector_bytes = plan->truths.width ? KF_VECTOR_BYTES : (int)sizeof(uint32_t);
    launch->index_bits = 64;
    launch->blocks = kf_divide_up(threads, KF_BLOCK_THREADS);
    return tally->teams.pieces > 1;
}

/* Cuts a row evenly into stretches, each of which gives a crew's lanes whole strips. Returns how many. */
static int64_t cut_row(kf_gpu_direct_tally *tally, const kf_direct_tally_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const int width = layout->operands[plan->row].width;
    const int lead = KF_VECTOR_BYTES - kf_layout_alignment(layout, plan->row, 1);
    const int64_t vectors = kf_divide_up(tally->length * width + lead, KF_VECTOR_BYTES);
    const int64_t all = kf_layout_count(layout) / layout->extents[0] * vectors;
    const int64_t each = kf_clamp(all / KF_TALLY_THREADS / KF_STRIP, 1, KF_TALLY_LANE_STRIPS) * KF_STRIP;
    tally->crew_shift = (uint8_t)kf_log2_up((uint64_t)kf_clamp(kf_divide_up(vectors, each), 2, KF_WARP));
    const int64_t stretches = kf_divide_up(vectors, each << tally->crew_shift);
    const int64_t pitch = (int64_t)(KF_VECTOR_BYTES / width) << tally->crew_shift;
    const int64_t strips = kf_divide_up(vectors, stretches * KF_STRIP << tally->crew_shift);
    tally->stretch = (int32_t)(strips * KF_STRIP * pitch);
    tally->drift = (uint32_t)(pitch * (tally->step - 1) % tally->step);
    return stretches;
}

static void encode_stretches(kf_launch *launch, kf_gpu_direct_tally *tally, const kf_direct_tally_plan *plan,
                             kf_traversal *stretches, int cut)
{
    const kf_operand *operands = plan->layout.operands;
    const int other = tally->row_is_left ? tally->term.b : tally->term.a;
    kf_operand row = operands[plan->row];
    row.strides[0] = row.width;
    kf_encode_space(launch, &tally->stretches, stretches);
    kf_encode_operand(launch, &tally->row, stretches, &row);
    kf_encode_operand(launch, &tally->other, stretches, other == KF_NO_OPERAND ? NULL : &operands[other]);
    kf_encode_operand(launch, &tally->column, stretches, kf_index_along(cut));
    kf_encode_operand(launch, &tally->result, stretches, &operands[KF_OUT]);
}

/* Adds the reduced or the kept axes from the first on. Returns how many points they have. */
static int64_t add_axes(kf_traversal *traversal, const kf_layout *layout, int first, bool kept)
{
    int64_t points = 1;
    for (int axis = first; axis < layout->rank; axis++) {
        if ((layout->operands[KF_OUT].strides[axis] != 0) != kept)
            continue;
        kf_traversal_add(traversal, axis, layout->extents[axis], 1);
        points *= layout->extents[axis];
    }
    return points;
}

/* Each of these three returns the number of threads. */
static int64_t tally_along_rows(kf_launch *launch, kf_gpu_direct_tally *tally,
                                const kf_direct_tally_plan *plan)
{
    const int64_t in_row = cut_row(tally, plan);
    kf_traversal stretches;
    kf_traversal_begin(&stretches, KF_NO_AXIS);
    kf_traversal_add(&stretches, 0, in_row, tally->stretch);
    tally->teams.length = in_row * add_axes(&stretches, &plan->layout, 1, false) << tally->crew_shift;
    const int64_t results = add_axes(&stretches, &plan->layout, 1, true);
    encode_stretches(launch, tally, plan, &stretches, 0);
    const int64_t pieces = kf_max(KF_TALLY_PIECES, tally->teams.length / (KF_LONGEST_PIECE / tally->stretch));
    const int64_t lanes = kf_min(tally->teams.length, pieces * KF_WARP);
    const int64_t threads = form_teams(&tally->teams, results, lanes, KF_WARP);
    launch->kernel = KF_KERNEL_TALLY_ROWS;
    launch->name = tally->teams.pieces > 1 ? "tally rows in pieces" : "tally rows";
    return threads;
}

static int64_t tally_short_rows(kf_launch *launch, kf_gpu_direct_tally *tally,
                                const kf_direct_tally_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *row = &layout->operands[plan->row];
    const int64_t room = KF_SHORT_ROW_STRETCH - KF_VECTOR_BYTES - tally->length * row->width;
    const int64_t most = room / row->strides[1] + 1;
    const int64_t rows = most / KF_WARP < 4 ? most : most - most % KF_WARP; /* whole turns of the warp */
    tally->teams = (kf_gpu_teams){.length = layout->extents[1], .pieces = 1, .piece_length = rows};
    tally->stretch = KF_SHORT_ROW_STRETCH / row->width;
    tally->crew_shift = (uint8_t)kf_log2_up(KF_WARP);
    /* In shared memory, wide elements have a bit for every two bytes. */
    const uint32_t period = tally->step * (uint32_t)kf_divide_up(row->width, 2);
    tally->drift = KF_GROUP - KF_GROUP % period;
    tally->comb = (uint32_t)kf_comb(period) & UINT32_MAX >> (KF_GROUP - tally->drift);
    kf_traversal stretches;
    kf_traversal_begin(&stretches, 1);
    kf_traversal_add(&stretches, 1, kf_divide_up(layout->extents[1], rows), rows);
    add_axes(&stretches, layout, 2, true);
    encode_stretches(launch, tally, plan, &stretches, 1);
    launch->kernel = KF_KERNEL_TALLY_SHORT_ROWS;
    launch->name = "tally short rows";
    return (int64_t)tally->stretches.count * KF_WARP;
}

static int64_t tally_down_columns(kf_launch *launch, kf_gpu_direct_tally *tally,
                                  const kf_direct_tally_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const kf_operand *row = &layout->operands[plan->row];
    tally->stretch = KF_SECTOR_BYTES / row->width;
    const int64_t in_row = kf_divide_up(tally->length, tally->stretch);
    kf_traversal stretches;
    kf_traversal_begin(&stretches, 0);
    kf_traversal_add(&stretches, 0, in_row, tally->stretch);
    const int64_t units = in_row * add_axes(&stretches, layout, 1, true);
    encode_stretches(launch, tally, plan, &stretches, 0);
    tally->row.step = row->strides[plan->down];
    tally->teams.length = layout->extents[plan->down];
    const int64_t threads = share_columns(&tally->teams, units, kf_min(in_row, KF_TALLY_SECTORS));
    launch->kernel = KF_KERNEL_TALLY_SECTORS;
    launch->name = tally->teams.pieces > 1 ? "tally sectors in pieces" : "tally sectors";
    return threads;
}

bool kf_gpu_schedule_direct_tally(kf_launch *launch, const kf_direct_tally_plan *plan)
{
    const kf_operand *row = &plan->layout.operands[plan->row];
    const int64_t step = row->strides[0] / row->width;
    kf_launch_begin(launch);
    kf_gpu_direct_tally *tally = kf_launch_append(launch, NULL, sizeof *tally);
    *tally = (kf_gpu_direct_tally){
        .term = plan->term,
        .length = (plan->layout.extents[0] - 1) * step + 1,
        .step = (uint32_t)step,
        .comb = (uint32_t)kf_comb(step),
        .flip = plan->term.negated != (plan->reduction == KF_REDUCE_ALL) ? UINT32_MAX : 0,
        .by_step = kf_far_divider_of((uint64_t)step),
        .reduction = (uint8_t)plan->reduction,
    };
    kf_turn_relation(&tally->term);
    tally->row_is_left = tally->term.a == plan->row;
    const int64_t threads = plan->way == KF_ALONG_ROWS         ? tally_along_rows(launch, tally, plan)
                            : plan->way == KF_ALONG_SHORT_ROWS ? tally_short_rows(launch, tally, plan)
                                                               : tally_down_columns(launch, tally, plan);
    launch->blocks = kf_divide_up(threads, KF_BLOCK_THREADS);
    launch->vector_bytes = KF_VECTOR_BYTES;
    return tally->teams.pieces > 1;
}

static int64_t rounds_for(int64_t count)
{
    const int64_t round = (int64_t)KF_BLOCK_THREADS * KF_GROUP;
    return kf_clamp(count / (round * KF_COMPACT_BLOCKS), 1, KF_MOST_ROUNDS);
}

static int64_t blocks_for(int64_t count)
{
    return kf_divide_up(count, rounds_for(count) * KF_BLOCK_THREADS * KF_GROUP);
}

size_t kf_gpu_compact_scratch(const kf_compact_plan *plan)
{
    return (size_t)(blocks_for(kf_layout_count(&plan->layout)) - 1) * sizeof(uint64_t);
}

static void encode_source(kf_launch *launch, kf_gpu_compact *compact, const kf_layout *layout)
{
    const kf_operand *source = &layout->operands[0];
    kf_traversal elements;
    kf_traverse_elements(&elements, layout);
    kf_encode_space(launch, &compact->elements, &elements);
    kf_encode_operand(launch, &compact->source, &elements, source);
    compact->is_one_row = layout->rank == 1 && kf_abs(source->strides[0]) <= INT32_MAX;
    compact->stride = compact->is_one_row ? (int32_t)source->strides[0] : 0;
    launch->name = "compact elements";
    launch->vector_bytes = compact->source.unit;
}

/* As many as a warp holds; or fewer, if that makes whole sectors. */
static int stored_rows_for(int rank)
{
    const int most = KF_WARP / (int)kf_max(rank, 1);
    for (int rows = most; rows > 0; rows--)
        if ((size_t)(rows * rank) * sizeof(int64_t) % KF_SECTOR_BYTES == 0)
            return rows;
    return most;
}

static void encode_indices(kf_launch *launch, kf_gpu_compact *compact, const kf_layout *layout)
{
    kf_gpu_index *indices = kf_launch_append(launch, &compact->indices, layout->rank * sizeof *indices);
    uint64_t volume = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        const uint64_t extent = (uint64_t)layout->extents[axis];
        indices[layout->rank - 1 - axis] =
            (kf_gpu_index){kf_far_divider_of(volume), kf_far_divider_of(extent), extent};
        volume *= extent;
    }
    compact->rank = (uint8_t)layout->rank;
    compact->stored_rows = (uint8_t)stored_rows_for(layout->rank);
    compact->elements.count = volume;
    compact->elements.wide = volume > INT32_MAX;
    launch->name = "compact indices";
    launch->vector_bytes = sizeof(int64_t);
    launch->index_bits = compact->elements.wide ? 64 : 32;
}

void kf_gpu_schedule_compact(kf_launch *launch, const kf_compact_plan *plan)
{
    const int64_t count = kf_layout_count(&plan->layout);
    kf_launch_begin(launch);
    kf_gpu_compact *compact = kf_launch_append(launch, NULL, sizeof *compact);
    *compact = (kf_gpu_compact){
        .truths = encode_truths(&plan->truths),
        .posts = plan->scratch,
        .total = plan->total,
        .out = plan->out,
        .capacity = plan->capacity,
        .rounds = (uint8_t)rounds_for(count),
    };
    if (plan->layout.operand_count)
        encode_source(launch, compact, &plan->layout);
    else
        encode_indices(launch, compact, &plan->layout);
    launch->kernel = KF_KERNEL_COMPACT;
    launch->blocks = blocks_for(count);
}
