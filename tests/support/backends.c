#include "support/backends.h"

#include <stdlib.h>
#include <string.h>

#include <criterion/logging.h>

#include "support/ledger.h"

kerf_context *open_context(kerf_backend backend)
{
    kerf_context *ctx = NULL;
    const kerf_status status = kerf_context_create(&ctx, backend, 0);
    const char *required = getenv("KERF_REQUIRE_CUDA");
    if (backend == KERF_CUDA && status == KERF_ERROR_UNAVAILABLE &&
        !(required && strcmp(required, "1") == 0)) {
        cr_log_warn("SKIPPED cuda/%s: %s", criterion_current_test->name, kerf_last_error());
        cr_skip_test("no GPU");
    }
    ASSERT_OK(status);
    return ctx;
}

void expect_examples(kerf_backend backend, const example *examples)
{
    kerf_context *ctx = open_context(backend);
    static ledger accounts;
    ledger_install(&accounts, ctx, backend);
    const example_result result = run_examples(ctx, examples, stderr);
    kerf_context_destroy(ctx);
    cr_expect(accounts.live == 0 && accounts.destroyed == 1, "%d blocks leaked", accounts.live);
    cr_assert(result.checks > 0 && result.failures == 0, "%d of %d checks failed", result.failures,
              result.checks);
}

static void expect_every_kind(const campaign_result *result)
{
    int operations = 0;
    while (case_operation_at(operations))
        operations++;
    cr_expect_eq(result->operations.row_count, operations);
    cr_expect_eq(result->strategies.row_count, 5);
}

void expect_no_mismatch(campaign plan)
{
    kerf_context_destroy(open_context(plan.backend));
    plan.max_failures = 3;
    campaign_result *result = campaign_run(&plan);
    cr_assert_not_null(result);
    for (int i = 0; i < result->failure_count; i++)
        cr_expect_fail("%s", campaign_failure(result, i));
    cr_expect_eq(result->cases, plan.count);
    cr_expect_leq(result->refused, 3 + plan.count / 50, "too few cases were valid");
    if (plan.count >= 2000)
        expect_every_kind(result);
    campaign_result_free(result);
}
