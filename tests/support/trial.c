#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

#include "conform/draft.h"
#include "support/backends.h"

trial *trial_open(kerf_context *ctx)
{
    trial *t = calloc(1, sizeof *t);
    cr_assert(t && (t->before = malloc(TRIAL_BYTES)) && (t->after = malloc(TRIAL_BYTES)));
    t->reference = open_context(KERF_REFERENCE);
    t->stage.ctx = ctx;
    return t;
}

void trial_close(trial *t)
{
    stage_close(&t->stage);
    kerf_context_destroy(t->reference);
    free(t->before);
    free(t->after);
    free(t);
}

/* False if the reference refuses the case. */
static bool load(trial *t)
{
    random_case *c = &t->c;
    case_fill(c, t->before);
    memcpy(t->after, t->before, (size_t)c->image_bytes);
    ASSERT_OK(stage_bind_image(t->reference, c, t->after));
    if (c->operation->call(t->reference, c->arguments.out, &c->arguments) != KERF_OK)
        return false;
    ASSERT_OK(stage_load(&t->stage, c, &(case_options){0}, t->before));
    ASSERT_OK(stage_bind(&t->stage, c));
    return true;
}

void trial_next(trial *t)
{
    const bool is_large = t->includes_large && t->drawn % 19 == 0;
    const case_options options = {.seed = 7, .elements = is_large ? 600000 : 0};
    do
        case_generate(&t->c, &options, t->drawn++);
    while (t->c.image_bytes > TRIAL_BYTES || !load(t));
}

void trial_refill(trial *t)
{
    t->c.source.state = random_bits(&t->c.source);
    cr_assert(load(t));
}

kerf_status trial_call(trial *t)
{
    return t->c.operation->call(t->stage.ctx, t->c.arguments.out, &t->c.arguments);
}

bool trial_is_one_pass(const trial *t)
{
    const case_arguments *a = &t->c.arguments;
    kerf_explanation explanation;
    ASSERT_OK(kerf_explain(t->stage.ctx, &explanation));
    for (const case_operation *counting = count_operations; counting->name; counting++)
        if (t->c.operation == counting)
            return false;
    const bool may_swap = strcmp(explanation.strategy, "in place") == 0 && a->condition.count == 0 && !a->y;
    return strcmp(explanation.strategy, "staged") != 0 && !may_swap && a->transfer_count <= 2 &&
           a->part_count <= 2;
}

void trial_expect(const trial *t, const unsigned char *image)
{
    static unsigned char actual[TRIAL_BYTES];
    ASSERT_OK(stage_fetch(&t->stage, actual));
    if (case_images_match(stderr, &t->c, image, actual))
        return;
    case_describe(stderr, &t->c);
    cr_assert_fail("the memory is wrong after the case above");
}
