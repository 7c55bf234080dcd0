/* Fuzzes the argument checks and the planner. Each round spoils a valid random case with wild values, and
   runs it on a back end that touches no memory, but checks that every plan stays inside its tensors. CI runs
   this under UBSan, which finds the overflows. */
#include <math.h>
#include <string.h>

#include "conform/stage.h"
#include "core/geometry.h"
#include "cpu/schedule.h"
#include "engine/executor.h"
#include "plan/gpu/schedule.h"
#include "support/backends.h"

/* Far enough from both ends of the address space for the largest span. */
#define NOWHERE ((unsigned char *)(UINT64_C(1) << 62)) /* NOLINT(performance-no-int-to-ptr) */

static const kf_machine machine = {.threads = 16, .stream_bytes = 1 << 20};
static const kf_gpu gpus[] = {{132, 228 << 10}, {1, 64 << 10}};
static random_case current;
static int plans;

static void require(bool holds, const char *what)
{
    if (!holds)
        cr_assert_fail("case %llu, kerf_%s: %s", (unsigned long long)current.number, current.operation->name,
                       what);
}

/* exempt is an operand that placements move. */
static void check_layout(const kf_layout *layout, int exempt)
{
    plans++;
    require(layout->rank <= KERF_MAX_RANK && layout->operand_count <= KF_MAX_OPERANDS,
            "the layout is too large");
    for (int i = 0; i < layout->operand_count; i++) {
        const kf_operand *operand = &layout->operands[i];
        int64_t low = operand->origin;
        int64_t high = operand->origin;
        for (int axis = 0; axis < layout->rank; axis++) {
            require(layout->extents[axis] > 0, "an axis is empty");
            low += smaller((layout->extents[axis] - 1) * operand->strides[axis], 0);
            high += larger((layout->extents[axis] - 1) * operand->strides[axis], 0);
        }
        const int64_t end = operand->width ? high + operand->width : high / 8 + 1;
        require(!operand->base || i == exempt || (low >= 0 && end <= operand->size),
                "an operand leaves its span");
    }
}

static const kf_gpu *current_gpu(void)
{
    return &gpus[current.number % COUNT_OF(gpus)];
}

static kerf_status check_launch(const kf_launch *launch, size_t block_bytes)
{
    require(launch->blocks > 0, "the grid is empty");
    require(launch->used <= block_bytes, "the parameters overflow their block");
    require(launch->shared_bytes <= 48 << 10, "a block takes too much shared memory");
    return KERF_OK;
}

static kerf_status dry_select(kerf_context *ctx, const kf_select_plan *plan)
{
    (void)ctx;
    check_layout(&plan->layout, KF_NO_OPERAND);
    kf_schedule schedule;
    kf_schedule_select(&schedule, plan, KF_OUT, machine);
    require(schedule.split.units > 0 && schedule.split.pieces > 0, "the schedule has no work");
    kf_launch launch;
    kf_gpu_schedule_select(&launch, plan, current_gpu());
    return check_launch(&launch, KF_LARGE_BLOCK);
}

static kerf_status dry_exchange(kerf_context *ctx, const kf_layout *layout)
{
    (void)ctx;
    check_layout(layout, KF_NO_OPERAND);
    kf_launch launch;
    kf_gpu_schedule_exchange(&launch, layout);
    return check_launch(&launch, KF_LARGE_BLOCK);
}

static kerf_status dry_mirror(kerf_context *ctx, const kf_select_request *request, bool *done)
{
    (void)ctx;
    kf_launch launch;
    kf_select_plan plan;
    *done = kf_gpu_schedule_mirror(&launch, &plan, request, current_gpu());
    if (!*done)
        return KERF_OK;
    check_layout(&plan.layout, KF_NO_OPERAND);
    return check_launch(&launch, KF_MEDIUM_BLOCK);
}

static void check_placement(const kf_placement *p)
{
    const int64_t indices = p->size * p->scale;
    const int64_t probes[] = {0, indices / 2, indices - 1};
    for (int i = 0; i < COUNT_OF(probes); i++) {
        const kf_stretch s = kf_stretch_at(p, p->fixed, probes[i] / p->scale);
        const int64_t last = s.position + (s.length - 1) * s.direction;
        require(s.action != KF_COPY ||
                    (smaller(s.position, last) >= 0 && larger(s.position, last) < p->extent),
                "a window leaves its tensor");
        const kf_segment segment = kf_place(p, p->fixed, probes[i]);
        require(segment.length > 0 && probes[i] + segment.length <= indices, "a segment leaves its axis");
    }
}

static kerf_status dry_window(kerf_context *ctx, const kf_window_request *requests, int count)
{
    (void)ctx;
    for (int i = 0; i < count; i++) {
        kf_window_plan plan;
        if (!kf_plan_window(&plan, &requests[i]))
            continue;
        const int placed = plan.writes ? KF_OUT : KF_SOURCE;
        check_layout(&plan.layout, plan.placement_count > 0 ? placed : KF_NO_OPERAND);
        for (int k = 0; k < plan.placement_count; k++)
            check_placement(&plan.placements[k]);
        kf_schedule schedule;
        kf_schedule_window(&schedule, &plan.layout, machine);
        kf_launch launch;
        kf_launch_begin(&launch);
        require(kf_gpu_schedule_window(&launch, &plan, current_gpu()), "one window overflows a launch");
        check_launch(&launch, KF_LIST_BLOCK);
    }
    return KERF_OK;
}

static kerf_status dry_tally(kerf_context *ctx, const kf_tally_plan *plan)
{
    (void)ctx;
    require(plan->outer > 0 && plan->length > 0 && plan->columns > 0, "a tally is empty");
    kf_launch launch;
    kf_gpu_schedule_tally(&launch, plan);
    return check_launch(&launch, KF_SMALL_BLOCK);
}

static kerf_status dry_direct_tally(kerf_context *ctx, const kf_direct_tally_plan *plan)
{
    (void)ctx;
    check_layout(&plan->layout, KF_NO_OPERAND);
    kf_launch launch;
    kf_gpu_schedule_direct_tally(&launch, plan);
    return check_launch(&launch, KF_MEDIUM_BLOCK);
}

static kerf_status dry_compact(kerf_context *ctx, const kf_compact_plan *plan)
{
    (void)ctx;
    check_layout(&plan->layout, KF_NO_OPERAND);
    kf_launch launch;
    kf_gpu_schedule_compact(&launch, plan);
    return check_launch(&launch, KF_SMALL_BLOCK);
}

static void *allocate_nothing(void *live, size_t bytes, void *stream)
{
    (void)bytes, (void)stream;
    ++*(int *)live;
    return NOWHERE + 3 * KERF_MAX_SIZE;
}

static void free_nothing(void *live, void *data, size_t bytes, void *stream)
{
    (void)data, (void)bytes, (void)stream;
    --*(int *)live;
}

static int64_t wild(random_source *source)
{
    static const int powers[] = {0, 1, 3, 15, 20, 29, 30, 31, 32, 33, 40, 56, 57, 58, 59, 60, 61, 62, 63, 63};
    const uint64_t power = (UINT64_C(1) << PICK(source, powers)) + (uint64_t)between(source, -1, 1);
    return (int64_t)(chance(source, 25) ? -power : power);
}

static int wild_int(random_source *source)
{
    return chance(source, 70) ? (int)between(source, -14, 20) : (int)wild(source);
}

/* A tensor's pointer is the only part that cannot be checked. */
static kerf_value wild_value(random_source *source, random_case *c)
{
    kerf_value value = {(kerf_value_kind)below(source, 9), {.parts = {0, chance(source, 50) ? 0 : NAN}}};
    value.as.natural = chance(source, 50) ? random_bits(source) : (uint64_t)wild(source);
    if (value.kind == KERF_VALUE_TENSOR)
        value.as.tensor = chance(source, 5) ? NULL : &c->tensors[below(source, c->operand_count)];
    return value;
}

/* Changes one extent wherever it occurs, so that the call stays valid at an enormous size. */
static void stretch(random_source *source, random_case *c, int64_t extent)
{
    const int64_t longer = wild(source);
    for (kerf_tensor *t = c->tensors; t < c->tensors + c->operand_count; t++) {
        uint64_t stride = 1;
        const bool is_broadcast = !c->operands[t - c->tensors].is_written && chance(source, 30);
        for (int axis = (int)smaller(larger(t->rank, 0), KERF_MAX_RANK) - 1; axis >= 0; axis--) {
            t->shape[axis] = t->shape[axis] == extent ? longer : t->shape[axis];
            t->strides[axis] = is_broadcast ? 0 : (int64_t)stride;
            stride *= (uint64_t)t->shape[axis];
        }
    }
    for (int i = 0; i < c->arguments.window_count; i++)
        if (c->arguments.windows[i].size == extent)
            c->arguments.windows[i].size = longer;
}

static void spoil_tensor(random_source *source, random_case *c)
{
    kerf_tensor *t = &c->tensors[below(source, c->operand_count)];
    const int axis = below(source, (int)smaller(larger(t->rank, 1), KERF_MAX_RANK));
    const int choice = below(source, 20);
    if (choice < 8)
        stretch(source, c, t->shape[axis]);
    else if (choice < 14)
        t->strides[axis] = wild(source);
    else if (choice < 16)
        t->shape[axis] = wild(source);
    else if (choice == 16)
        t->rank = wild_int(source);
    else if (choice == 17)
        t->dtype = (kerf_dtype)wild_int(source);
    else if (choice == 18)
        t->bit_offset = wild(source);
    else
        t->flags = chance(source, 50) ? KERF_READ_ONLY : KERF_PENDING;
}

static void spoil_arguments(random_source *source, random_case *c)
{
    case_arguments *a = &c->arguments;
    const int i = below(source, 2);
    kerf_window *w = &a->windows[i];
    int64_t *const numbers[] = {
        &a->number,         &a->shifts[i],          &a->ranges[i].start,   &a->ranges[i].stop,
        &a->ranges[i].step, &a->paddings[i].before, &a->paddings[i].after, &w->size};
    int *const axes[] = {&a->axes[i], &a->paddings[i].axis, &w->axis};
    kerf_value *const values[] = {&a->value, &a->other, &w->start, &w->length, &w->reverse};
    *PICK(source, numbers) = wild(source);
    if (chance(source, 20))
        *PICK(source, axes) = wild_int(source);
    if (chance(source, 40) && strcmp(c->operation->name, "mask_where") != 0)
        *PICK(source, values) = wild_value(source, c);
    if (chance(source, 10))
        a->boundary = w->boundary = (kerf_boundary)wild_int(source);

    kerf_term *term = &a->condition.terms[i];
    if (term->kind == KERF_TERM_COMPARE)
        term->as.compare.b = wild_value(source, c);
    if (term->kind == KERF_TERM_BAND)
        term->as.band.high = (kerf_bound){wild(source), NULL, wild_int(source), chance(source, 50)};
}

/* A view that is given must be a valid tensor inside its parent. */
static void take_a_view(random_source *source, const kerf_tensor *x)
{
    const int64_t numbers[] = {wild(source), chance(source, 50) ? -1 : wild(source), wild(source)};
    kerf_tensor view;
    const kerf_status statuses[] = {kerf_view_narrow(&view, x, wild_int(source), numbers[0], numbers[2]),
                                    kerf_view_expand(&view, x, 3, numbers),
                                    kerf_view_reshape(&view, x, below(source, 4), numbers)};
    if (statuses[0] != KERF_OK && statuses[1] != KERF_OK && statuses[2] != KERF_OK)
        return;
    require(kf_check_tensor(&view, "the view") == KERF_OK, kerf_last_error());
    const kf_span inner = kf_span_of(&view);
    const int64_t shift = (char *)view.data - (char *)x->data;
    require(inner.first == inner.end ||
                (shift + inner.first >= kf_span_of(x).first && shift + inner.end <= kf_span_of(x).end),
            "a view leaves its parent");
}

static void run_round(kerf_context *ctx, uint64_t number)
{
    random_case *c = &current;
    case_generate(c, &(case_options){.seed = 11}, number);
    require(stage_bind_image(ctx, c, NOWHERE) == KERF_OK, kerf_last_error());
    for (int i = below(&c->source, 3); i >= 0; i--)
        (chance(&c->source, 65) ? spoil_tensor : spoil_arguments)(&c->source, c);
    take_a_view(&c->source, &c->tensors[below(&c->source, c->operand_count)]);

    kerf_tensor provided = kerf_new(c->operands[0].layout.dtype);
    const kerf_status status =
        c->operation->call(ctx, chance(&c->source, 30) ? &provided : c->arguments.out, &c->arguments);
    require(status == KERF_OK || strstr(kerf_last_error(), c->operation->name),
            "the message names another call");
    kerf_release(&provided);
    for (int i = 0; i < c->operand_count; i++)
        kerf_release(&c->tensors[i]);
}

Test(fuzz, wild_arguments_are_refused_or_planned_within_bounds)
{
    static const kf_executor executor = {
        .select = dry_select,
        .exchange = dry_exchange,
        .mirror = dry_mirror,
        .window = dry_window,
        .tally = dry_tally,
        .direct_tally = dry_direct_tally,
        .compact_scratch = kf_gpu_compact_scratch,
        .compact = dry_compact,
        .transposes_bits = true,
    };
    static const kf_backend dry = {.engines = &kf_planned_engines, .executor = &executor};
    enum { ROUNDS = 200000 };
    kerf_context *ctx = open_context(KERF_CPU);
    ctx->backend = &dry;
    int live = 0;
    ASSERT_OK(
        kerf_context_set_allocator(ctx, &(kerf_allocator){allocate_nothing, free_nothing, NULL, &live}));
    for (uint64_t number = 0; number < ROUNDS; number++) {
        run_round(ctx, number);
        require(live == 0, "memory leaked");
    }
    cr_expect_gt(plans, ROUNDS / 4);
    kerf_context_destroy(ctx);
}
