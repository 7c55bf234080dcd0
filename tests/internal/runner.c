/* The conformance runner notices each way in which a back end can be wrong. */
#include <string.h>

#include "support/backends.h"

/* Runs after an honest call, and returns the status that the runner is to see. */
typedef kerf_status (*fault)(const case_arguments *a);

static const case_operation *copy;
static fault committed;

static kerf_status faulty_call(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    const kerf_status status = copy->call(ctx, out, a);
    return strstr(kerf_context_describe(ctx), "reference") ? status : committed(a);
}

static bool is_plain(const random_case *c)
{
    const kerf_tensor *out = &c->operands[0].layout;
    return c->destination == DESTINATION_EXISTING && c->region_count == 2 && out->dtype == KERF_F32 &&
           out->rank == 1 && out->strides[0] == 1;
}

/* Commits the fault in the first case that is a plain copy of f32 elements. */
static void expect_complaint(fault commit, const char *words)
{
    for (int i = 0; !copy || strcmp(copy->name, "copy") != 0; i++)
        copy = case_operation_at(i);
    committed = commit;
    const case_operation faulty = {copy->name, copy->weight, copy->draw, faulty_call};
    campaign plan = {.backend = KERF_CPU,
                     .options = {.seed = 3, .operation = &faulty},
                     .count = 1,
                     .jobs = 1,
                     .max_failures = 1};
    static random_case c;
    for (case_generate(&c, &plan.options, 0); !is_plain(&c);)
        case_generate(&c, &plan.options, ++plan.first);

    campaign_result *result = campaign_run(&plan);
    cr_assert(result && result->failure_count == 1);
    const char *complaint = campaign_failure(result, 0);
    char replay[128];
    (void)snprintf(replay, sizeof replay,
                   "kerf conform --backend cpu --device 0 --seed 3 --first %d --cases 1 --operation copy",
                   (int)plan.first);
    cr_expect(strstr(complaint, "t0: f32 [") && strstr(complaint, words) && strstr(complaint, replay), "%s",
              complaint);
    campaign_result_free(result);
}

static kerf_status spoil_an_element(const case_arguments *a)
{
    ((unsigned char *)a->out->data)[3] ^= 0x80;
    return KERF_OK;
}

static kerf_status write_before_the_output(const case_arguments *a)
{
    ((unsigned char *)a->out->data)[-1] ^= 1;
    return KERF_OK;
}

static kerf_status change_the_input(const case_arguments *a)
{
    *(unsigned char *)a->x->data ^= 1;
    return KERF_OK;
}

static kerf_status refuse_after_writing(const case_arguments *a)
{
    (void)a;
    return KERF_ERROR_MEMORY;
}

Test(runner, finds_a_wrong_bit_a_stray_write_and_a_false_refusal)
{
    expect_complaint(spoil_an_element, "the first wrong element is t0[0]: expected 0x");
    expect_complaint(write_before_the_output, "memory outside the output changed");
    expect_complaint(change_the_input, "of region 1");
    expect_complaint(refuse_after_writing, "the first wrong element");
}
