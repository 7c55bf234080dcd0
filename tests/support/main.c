/* Criterion's own main cannot tell Meson that every test was skipped. */
#include <stdlib.h>

#include <criterion/criterion.h>
#include <criterion/hooks.h>

enum { EXIT_SKIPPED = 77 };

static bool none_ran;

ReportHook(POST_ALL)(struct criterion_global_stats *stats)
{
    none_ran = stats->tests_skipped == stats->nb_tests;
}

int main(int argc, char **argv)
{
    struct criterion_test_set *tests = criterion_initialize();
    const bool passed = !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    if (none_ran)
        return EXIT_SKIPPED;
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
