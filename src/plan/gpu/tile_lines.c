#include "plan/gpu/tile_lines.h"

enum {
    BANKS = 32,
    BANK_BYTES = 4,
    LINE_COST = 40 /* of starting a line, where an access without conflicts costs 2 */
};

/* The offsets of a traversal's first 32 points, with no index past the last that is given for its axis. */
static void list_offsets(int32_t offsets[KF_WARP], const kf_traversal *traversal, const int64_t *lasts,
                         const int64_t *strides)
{
    int count = 1;
    offsets[0] = 0;
    for (const kf_level *level = traversal->levels; level < traversal->levels + traversal->depth; level++) {
        const int before = count;
        for (int64_t k = 1; k < level->extent && count < KF_WARP; k++) {
            const int64_t offset = kf_min(k * level->scale, lasts[level->axis]) * strides[level->axis];
            for (int i = 0; i < before && count < KF_WARP; i++)
                offsets[count++] = offsets[i] + (int32_t)offset;
        }
    }
    for (; count < KF_WARP; count++)
        offsets[count] = offsets[count - 1];
}

void kf_list_steps(int32_t steps[KF_GROUP], const kf_lines *lines, const int64_t *strides)
{
    list_offsets(steps, &lines->steps, lines->last_steps, strides);
}

/* Takes steps from one axis and then from those after it. Lines start in the output's order, but if leader is
   an axis then a few neighbours along that come first. */
static void cut_lines(kf_lines *lines, const kf_line_work *work, int first, int leader)
{
    const int rank = work->rank;
    int64_t left[KERF_MAX_RANK];
    kf_traversal_begin(&lines->steps, KF_NO_AXIS);
    lines->step_count = lines->line_count = 1;
    for (int k = 0; k < rank; k++) {
        const int axis = (first + k) % rank;
        left[axis] = kf_divide_up(work->extents[axis], KF_GROUP / lines->step_count);
        const int64_t steps = kf_divide_up(work->extents[axis], left[axis]);
        lines->last_steps[axis] = work->extents[axis] - left[axis];
        kf_traversal_add(&lines->steps, axis, steps, left[axis]);
        lines->step_count *= steps;
        lines->line_count *= left[axis];
    }
    lines->step_count += -lines->step_count & (KF_STEP_BATCH - 1);

    const int64_t leading = leader == KF_NO_AXIS ? 1 : kf_largest_divisor(left[leader], BANK_BYTES);
    kf_traversal_begin(&lines->starts, KF_NO_AXIS);
    kf_traversal_add(&lines->starts, leader, leading, 1);
    for (int axis = 0; axis < rank; axis++) {
        const int64_t scale = axis == leader ? leading : 1;
        kf_traversal_add(&lines->starts, axis, left[axis] / scale, scale);
    }
}

/* How many turns the first warp takes over one access, near enough. */
static int turns_of(const kf_staging *s, const kf_traversal *starts)
{
    uint32_t latest[BANKS];
    int32_t offsets[KF_WARP];
    uint8_t turns[BANKS] = {0}, most = 1;
    list_offsets(offsets, starts, s->extents, s->strides);
    memset(latest, 0xFF, sizeof latest);
    for (int lane = 0; lane < KF_WARP; lane++) {
        const uint32_t word = (uint32_t)offsets[lane] / BANK_BYTES >> (s->operand->width ? 0 : 3),
                       bank = word % BANKS;
        turns[bank] += latest[bank] != word;
        latest[bank] = word;
        most = turns[bank] > most ? turns[bank] : most;
    }
    return most;
}

/* Stops counting conflicts at the cost to beat. */
static int64_t cost_of(const kf_lines *lines, const kf_line_work *work, int64_t to_beat)
{
    const int64_t warps = kf_divide_up(lines->line_count, KF_WARP);
    int64_t cost = warps * (LINE_COST + 2 * lines->step_count * work->count);
    for (int i = 0; i < work->count && cost < to_beat; i++)
        cost += warps * lines->step_count * (turns_of(work->stagings[i], &lines->starts) - 1);
    return cost;
}

/* The first axis of the transposed input that has most runs, or KF_NO_AXIS. */
static int crossing_axis(const kf_line_work *work)
{
    const kf_staging *crossing = NULL;
    for (int i = 0; i < work->count; i++) {
        const kf_staging *s = work->stagings[i];
        if (s->run_count > 0 && s->axes[0] != 0 && (!crossing || s->runs > crossing->runs))
            crossing = s;
    }
    return crossing ? crossing->axes[0] : KF_NO_AXIS;
}

void kf_choose_lines(kf_lines *lines, const kf_line_work *work)
{
    const int leaders[] = {KF_NO_AXIS, crossing_axis(work)};
    int64_t least = INT64_MAX;
    for (int first = 0; first < work->rank; first++) {
        if (first > 0 && work->extents[first] == 1)
            continue;
        for (int i = 0; i <= (leaders[1] != KF_NO_AXIS); i++) {
            kf_lines tried;
            cut_lines(&tried, work, first, leaders[i]);
            const int64_t cost = cost_of(&tried, work, least);
            if (cost < least) {
                least = cost;
                *lines = tried;
            }
        }
    }
}
