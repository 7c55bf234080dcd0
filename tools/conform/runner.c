#include "conform/runner.h"

#include <stdlib.h>
#include <string.h>

#include "conform/float_mode.h"
#include "conform/stage.h"
#include "conform/threads.h"

struct runner {
    case_options options;
    kerf_context *reference;
    stage stage;
    unsigned char *expected, *actual;
    int64_t capacity; /* of each image */
    random_case c;
};

/* How the call under test ended. The calls around it return their own status. */
typedef struct outcome {
    kerf_status status;
    char message[256];
    kerf_explanation explanation;
    const char *broken_promise; /* or NULL */
} outcome;

runner *runner_create(kerf_context *ctx, const case_options *options)
{
    runner *r = calloc(1, sizeof *r);
    if (!r || kerf_context_create(&r->reference, KERF_REFERENCE, 0) != KERF_OK) {
        free(r);
        return NULL;
    }
    r->options = *options;
    r->stage.ctx = ctx;
    return r;
}

void runner_destroy(runner *r)
{
    if (!r)
        return;
    stage_close(&r->stage);
    kerf_context_destroy(r->reference);
    free(r->expected);
    free(r->actual);
    free(r);
}

random_case *runner_draw(runner *r, uint64_t number)
{
    case_generate(&r->c, &r->options, number);
    return &r->c;
}

static bool reserve_images(runner *r)
{
    if (r->capacity > r->c.image_bytes)
        return true;
    free(r->expected);
    free(r->actual);
    const int64_t capacity = 2 * r->c.image_bytes + 1;
    r->expected = malloc((size_t)capacity);
    r->actual = malloc((size_t)capacity);
    r->capacity = r->expected && r->actual ? capacity : 0;
    return r->capacity > 0;
}

static kerf_status call(kerf_context *ctx, random_case *c, kerf_tensor *out, bool disturbs, outcome *result)
{
    if (disturbs)
        float_mode_disturb();
    result->status = c->operation->call(ctx, out, &c->arguments);
    if (disturbs && !float_mode_restore())
        result->broken_promise = "the call changed the thread's floating-point mode";
    if (result->status == KERF_OK)
        return kerf_explain(ctx, &result->explanation);
    (void)snprintf(result->message, sizeof result->message, "%s", kerf_last_error());
    return KERF_OK;
}

static bool is_row_major_like(const kerf_tensor *t, const kerf_tensor *model)
{
    bool matches = t->dtype == model->dtype && t->rank == model->rank;
    int64_t stride = 1;
    for (int axis = t->rank - 1; matches && axis >= 0; axis--) {
        matches = t->shape[axis] == model->shape[axis] &&
                  (t->shape[axis] == 1 || t->strides[axis] == stride || kerf_element_count(t) == 0);
        stride *= t->shape[axis];
    }
    return matches;
}

/* Copies a result that kerf provided to the case's output. A compaction defines only its first rows. */
static kerf_status keep_result(kerf_context *ctx, const case_arguments *a, const kerf_tensor *provided)
{
    if (!a->total)
        return kerf_copy(ctx, a->out, provided);
    int64_t total = 0;
    TRY(kerf_download(ctx, &total, a->total));
    const kerf_range found = {0, total, 1};
    kerf_tensor rows;
    TRY(kerf_view_slice(&rows, provided, &found, 1));
    return kerf_slice_assign(ctx, a->out, &found, 1, kerf_of(&rows));
}

/* Replaces the donor with a copy that owns its buffer, and makes out the destination that reuses it. */
static kerf_status offer_donor(kerf_context *ctx, random_case *c, kerf_tensor *out, kerf_tensor *second_owner)
{
    kerf_tensor *donor = &c->tensors[c->donor];
    kerf_tensor owner = kerf_new(donor->dtype);
    TRY(kerf_copy(ctx, &owner, donor));
    *donor = owner;
    const kerf_status status =
        c->destination == DESTINATION_REUSE_SHARED ? kerf_retain(second_owner, donor) : KERF_OK;
    *out = kerf_reuse(donor, c->arguments.out->dtype);
    return status;
}

static kerf_status perform(kerf_context *ctx, random_case *c, bool disturbs, outcome *result)
{
    const case_arguments *a = &c->arguments;
    if (c->destination == DESTINATION_EXISTING)
        return call(ctx, c, a->out, disturbs, result);

    kerf_tensor out = kerf_new(a->out->dtype);
    kerf_tensor second_owner = {.data = NULL};
    kerf_status status =
        c->destination == DESTINATION_NEW ? KERF_OK : offer_donor(ctx, c, &out, &second_owner);
    if (status == KERF_OK)
        status = call(ctx, c, &out, disturbs, result);
    if (status == KERF_OK && result->status == KERF_OK) {
        if (!is_row_major_like(&out, a->out))
            result->broken_promise = "the provided result is not row-major, of the right dtype and shape";
        else if (second_owner.data && out.owner == second_owner.owner)
            result->broken_promise = "the result took over a buffer that has another owner";
        else
            status = keep_result(ctx, a, &out);
    }
    kerf_release(&out);
    kerf_release(&second_owner);
    return status;
}

static kerf_status run_subject(runner *r, outcome *result)
{
    random_case *c = &r->c;
    random_source source = random_stream(c->palette, c->number);
    TRY(draw_threads(r->stage.ctx, &source));
    TRY(stage_load(&r->stage, c, &r->options, r->expected));
    TRY(stage_bind(&r->stage, c));
    TRY(perform(r->stage.ctx, c, chance(&source, 20), result));
    /* Only the regions come back from an exact run. */
    if (r->options.exact)
        memcpy(r->actual, r->expected, (size_t)c->image_bytes);
    return stage_fetch(&r->stage, r->actual);
}

static kerf_status run_reference(runner *r, outcome *result)
{
    TRY(stage_bind_image(r->reference, &r->c, r->expected));
    return perform(r->reference, &r->c, false, result);
}

static bool images_match(const runner *r, FILE *complaints)
{
    return case_images_match(complaints, &r->c, r->expected, r->actual);
}

static bool outcomes_match(const random_case *c, const outcome *subject, const outcome *reference,
                           FILE *complaints)
{
    const bool is_refused = subject->status != KERF_OK;
    if (subject->broken_promise)
        fprintf(complaints, "  %s\n", subject->broken_promise);
    else if (subject->status != reference->status)
        fprintf(complaints, "  status %d (%s), but the reference gave %d (%s)\n", subject->status,
                subject->message, reference->status, reference->message);
    else if (c->expectation == EXPECT_SUCCESS && is_refused)
        fprintf(complaints, "  a valid call was refused: %s\n", subject->message);
    else if (c->expectation == EXPECT_REFUSAL && !is_refused)
        fprintf(complaints, "  an output that overlaps itself was accepted\n");
    else
        return true;
    return false;
}

verdict runner_run(runner *r, kerf_explanation *explanation, FILE *complaints)
{
    if (!reserve_images(r)) {
        fprintf(complaints, "  out of host memory\n");
        return VERDICT_MISMATCH;
    }
    case_fill(&r->c, r->expected);
    outcome subject = {.status = KERF_OK};
    outcome reference = {.status = KERF_OK};
    bool ran = run_subject(r, &subject) == KERF_OK;
    /* Until the reference runs, the expected image is the memory as it was before the call. */
    bool matches = ran && (subject.status == KERF_OK || images_match(r, complaints));
    ran = ran && run_reference(r, &reference) == KERF_OK;
    if (!ran)
        fprintf(complaints, "  a call around the case failed: %s\n", kerf_last_error());
    matches = matches && ran && outcomes_match(&r->c, &subject, &reference, complaints) &&
              images_match(r, complaints);
    *explanation = subject.explanation;
    if (matches)
        return subject.status == KERF_OK ? VERDICT_MATCH : VERDICT_REFUSED;

    if (subject.explanation.operation)
        fprintf(complaints, "  it ran as %s\n", subject.explanation.text);
    if (r->stage.spread_operand >= 0)
        fprintf(complaints, "  t%d was spread out, with stride %lld along axis %d\n", r->stage.spread_operand,
                (long long)r->stage.spread_stride, r->stage.spread_axis);
    return VERDICT_MISMATCH;
}
