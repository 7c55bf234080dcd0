/* The CPU bypasses the cache only for tens of megabytes, which no random case has. Here it always does. */
#include <stdlib.h>

#include "cpu/threads.h"
#include "support/backends.h"
#include "support/levels.h"

static bool streams_early;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are the linker's */
kf_machine __real_kf_machine_of(const kerf_context *ctx), __wrap_kf_machine_of(const kerf_context *ctx);

kf_machine __wrap_kf_machine_of(const kerf_context *ctx)
{
    kf_machine machine = __real_kf_machine_of(ctx);
    if (streams_early && machine.stream_bytes < INT64_MAX)
        machine.stream_bytes = 0;
    return machine;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

Test(cpu, random_cases_with_streaming_stores)
{
    streams_early = true;
    for (int i = 0; i < COUNT_OF(cpu_levels); i++) {
        cr_assert_eq(setenv("KERF_CPU_LEVEL", cpu_levels[i], 1), 0);
        const case_options options = {.seed = 80 + (uint64_t)i, .elements = 8000};
        expect_no_mismatch((campaign){.backend = KERF_CPU, .options = options, .count = 2000, .jobs = 1});
    }
}
