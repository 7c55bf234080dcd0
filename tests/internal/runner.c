/* The conformance runner notices each way in which a back end can be wrong. */
#include <stdlib.h>
#include <string.h>

#include "conform/runner.h"
#include "support/backends.h"

/* Runs after an honest call, and returns the status that the runner is to see. */
typedef kerf_status (*fault)(const case_arguments *a);

static struct {
    kerf_context *ctx;
    const case_operation *honest;
    fault commit;
} subject;

static kerf_status faulty_call(kerf_context *ctx, kerf_tensor *out, const case_arguments *a)
{
    const kerf_status status = subject.honest->call(ctx, out, a);
    return ctx == subject.ctx ? subject.commit(a) : status;
}

/* Commits the fault after the first plain copy of f32 elements. */
static void expect_complaint(fault commit, const char *words)
{
    case_options options = {.seed = 3};
    for (int i = 0; !options.operation || strcmp(options.operation->name, "copy") != 0; i++)
        options.operation = case_operation_at(i);
    subject.ctx = open_context(KERF_CPU);
    subject.honest = options.operation;
    subject.commit = commit;
    runner *r = runner_create(subject.ctx, &options);
    cr_assert_not_null(r);
    random_case *c = runner_draw(r, 0);
    while (c->destination != DESTINATION_EXISTING || c->region_count != 2 ||
           c->operands[0].layout.dtype != KERF_F32 || c->operands[0].layout.rank != 1 ||
           c->operands[0].layout.strides[0] != 1)
        c = runner_draw(r, c->number + 1);
    c->operation = &(case_operation){.name = "copy", .call = faulty_call};

    char complaint[1024] = "";
    FILE *stream = fmemopen(complaint, sizeof complaint - 1, "w");
    cr_assert_not_null(stream);
    kerf_explanation explanation;
    cr_expect_eq(runner_run(r, &explanation, stream), VERDICT_MISMATCH);
    cr_assert_eq(fclose(stream), 0);
    cr_expect(strstr(complaint, words), "%s", complaint);
    runner_destroy(r);
    kerf_context_destroy(subject.ctx);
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
