#include "plan/gpu/schedule.h"
#include "plan/gpu/tuning.h"

bool kf_gpu_schedule_tally(kf_launch *launch, const kf_tally_plan *plan)
{
    const int64_t lanes = kf_max(kf_divide_up(plan->length, KF_TALLY_LANE_BITS), 1);
    const int team_shift = kf_log2_up((uint64_t)kf_min(lanes, KF_WARP));
    /* A warp counts up to eight times its share before a second launch is worth it. */
    const int64_t pieces = lanes <= 8 * (int64_t)KF_WARP ? 1 : kf_min(lanes / KF_WARP, KF_TALLY_PIECES);

    kf_launch_begin(launch);
    kf_gpu_tally *tally = kf_launch_append(launch, NULL, sizeof *tally);
    *tally = (kf_gpu_tally){
        .bits = plan->bits,
        .out = plan->out,
        .results = plan->results,
        .length = plan->length,
        .pieces = pieces,
        .piece_length = kf_divide_up(plan->length, pieces),
        .team_shift = (uint8_t)team_shift,
        .reduction = (uint8_t)plan->reduction,
    };
    launch->kernel = KF_KERNEL_TALLY;
    launch->name = pieces > 1 ? "tally in pieces" : "tally";
    launch->vector_bytes = sizeof *tally->bits;
    launch->index_bits = 64;
    launch->blocks = kf_divide_up(plan->results * pieces << team_shift, KF_BLOCK_THREADS);
    return pieces > 1;
}

/* In one round, each thread of a block takes one word. */
static int64_t count_rounds(int64_t count)
{
    return kf_divide_up(count, (int64_t)KF_BLOCK_THREADS * 32);
}

size_t kf_gpu_compact_scratch(int64_t count)
{
    return (size_t)kf_min(count_rounds(count), KF_COMPACT_BLOCKS) * sizeof(int64_t);
}

void kf_gpu_schedule_compact(kf_launch *launch, const kf_compact_plan *plan)
{
    const kf_layout *layout = &plan->layout;
    const bool has_source = layout->operand_count > 0;
    const int64_t rounds = count_rounds(kf_layout_count(layout));
    const int64_t least_rounds = kf_divide_up(rounds, KF_COMPACT_BLOCKS);
    /* Sparse bits are taken several rounds at a time. */
    const int64_t block_rounds =
        least_rounds > 2 ? kf_divide_up(least_rounds, KF_SPARSE_WORDS) * KF_SPARSE_WORDS : least_rounds;

    kf_launch_begin(launch);
    kf_gpu_compact *compact = kf_launch_append(launch, NULL, sizeof *compact);
    *compact = (kf_gpu_compact){
        .bits = plan->bits,
        .block_totals = plan->scratch,
        .total = plan->total,
        .out = plan->out,
        .capacity = plan->capacity,
        .block_words = block_rounds * KF_BLOCK_THREADS,
        .columns = (uint8_t)(has_source ? 1 : layout->rank),
        .has_source = has_source,
    };
    kf_gpu_operand *operands = kf_launch_append(launch, NULL, compact->columns * sizeof *operands);
    kf_traversal elements;
    kf_traverse_elements(&elements, layout);
    kf_encode_space(launch, &compact->elements, &elements);
    for (int column = 0; column < compact->columns; column++)
        kf_encode_operand(launch, &operands[column], &elements,
                          has_source ? &layout->operands[0] : kf_index_along(layout->rank - 1 - column));
    launch->kernel = KF_KERNEL_COMPACT;
    launch->name = has_source ? "compact elements" : "compact indices";
    launch->vector_bytes = has_source ? operands[0].unit : (int)sizeof(int64_t);
    launch->blocks = kf_divide_up(rounds, block_rounds);
}
