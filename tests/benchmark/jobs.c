/* The benchmark's figures rest on its check and on its count of the bytes that must move. */
#include <stdlib.h>
#include <string.h>

#include <criterion/criterion.h>

#include "fault.h"
#include "job/check.h"
#include "job/traffic.h"
#include "measure.h"
#include "support/levels.h"

static machine cpu;

static void open_cpu(void)
{
    cr_assert(machine_open(&cpu, KERF_CPU, 0, 1), "%s", fault_text());
}

static void close_cpu(void)
{
    machine_close(&cpu);
}

TestSuite(benchmark, .init = open_cpu, .fini = close_cpu);

static job *open_job(const char *program)
{
    job *j = job_open(&cpu, program);
    cr_assert(j, "%s: %s", program, fault_text());
    return j;
}

static void expect_right_result(const char *program)
{
    job *j = open_job(program);
    cr_expect(check_call(j, &j->call), "%s: %s", program, fault_text());
    job_close(j);
}

Test(benchmark, every_named_workload_runs)
{
    for (int i = 0; i < named_workload_count(); i++) {
        const workload w = named_workload(i, SCALE_CACHE);
        expect_right_result(w.program);
    }
}

Test(benchmark, drawn_workloads_run)
{
    for (int i = 0; i < 100; i++) {
        char program[MAX_PROGRAM];
        draw_program(program, &cpu, 1, i, SCALE_CACHE);
        expect_right_result(program);
    }
}

static void expect_rare_layouts(void)
{
    /* A few elements in place, from rows that are not evenly apart. */
    expect_right_result("x = f32[6, 9, 200]; a = f32[6, 11, 210]; m = random(bool[6, 9, 200], 0.002); "
                        "assign(x, where(m, a[:, 2:, 10:], x))");
    /* A range of keys for each row. */
    expect_right_result("a = f16[40, 2000]; t = f16[40, 1]; a >= t");
    /* A few elements in place, where the last tile's rows are words shorter than the others'. */
    expect_right_result("x = f64[20, 200]; m = random(bool[200, 20], 0.004); fill_(x, perm(m, 1, 0), 0)");
    /* Many tallies of a few bits, in one column and in several. */
    expect_right_result("m = bool[2000, 7]; count(m, 1)");
    expect_right_result("m = bool[700, 5, 3]; count(~m, 1)");
    expect_right_result("m = random(bool[400, 7, 8], 0.1); any(m, 1)");
    /* Transposes with a side of less than 16 bytes, and with both of less than a cache line. */
    expect_right_result("x = u8[500, 13]; copy(perm(x, 1, 0))");
    expect_right_result("x = f16[7, 500]; flip(perm(x, 1, 0), 0)");
    expect_right_result("x = f32[60, 9, 13]; copy(perm(x, 0, 2, 1))");
    /* More small samples than one batch holds, and more short rows than one list. */
    expect_right_result(
        "x = u8[150, 9, 11]; t = integers(i32[150, 1, 1], 0, 4); l = integers(i64[150, 1, 1], 0, 3); "
        "m = integers(i32[150, 1, 1], 0, 1); crop(x, 1, 5, 8, t, l, m)");
    expect_right_result("x = i16[1500, 5]; n = integers(i32[1500, 1], 0, 5); reverse(x, 1, n)");
    expect_right_result(
        "x = f32[1100, 12]; n = integers(i64[1100, 1], 0, 12); v = f32[1100, 4]; update(x, 'wrap', 1, n, v)");
}

Test(benchmark, layouts_that_random_cases_seldom_reach)
{
    for (size_t i = 0; i < sizeof cpu_levels / sizeof *cpu_levels; i++) {
        close_cpu();
        cr_assert_eq(setenv("KERF_CPU_LEVEL", cpu_levels[i], 1), 0);
        open_cpu();
        expect_rare_layouts();
    }
}

Test(benchmark, a_compaction_may_select_nothing)
{
    expect_right_result("m = random(bool[1000], 0); nonzero(m)");
}

Test(benchmark, the_check_sees_a_wrong_result)
{
    job *j = open_job("x = f32[64, 64]; flip(x, 1)");
    cr_assert(kerf_fill(cpu.ctx, &j->sources[0].tensor, kerf_int(9)) == KERF_OK);
    cr_expect_not(check_call(j, &j->call));
    cr_expect(strstr(fault_text(), "wrong result"), "%s", fault_text());
    job_close(j);
}

Test(benchmark, traffic_counts_whole_sectors)
{
    static const struct {
        const char *program;
        double mebibytes;
    } cases[] = {
        {"x = f32[1024, 1024]; flip(x, 1)", 4 + 4},
        {"x = f32[1024, 1024]; copy(x[:, ::2])", 4 + 2},
        {"x = f32[1024, 1024]; copy(x[::2])", 2 + 2},
        {"x = f32[1024, 1024]; assign(x[:, ::2], 0)", 4 + 4},
        {"x = f32[1024, 1024]; fill(x, x < 0, 0)", 4 + 4},
        {"x = f32[1024, 1024]; m = random(bool[1024, 1024], 1); fill(x, m, 0)", 1 + 4},
        {"x = f32[1024, 1024]; m = random(bool[1024, 1024], 0); fill_(x, m, 0)", 1},
        {"x = f32[3, 1024, 256]; flip_(x, 0)", 2 + 2},
        {"x = u8[4096, 4096]; tril_(x, 0, 0)", 8.125 + 0.25},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        job *j = open_job(cases[i].program);
        const double moved = traffic_of(j, NAMED_EFFORT).moved * 0x1p-20;
        cr_expect_float_eq(moved, cases[i].mebibytes, 0.02 * cases[i].mebibytes, "%s: %g", cases[i].program,
                           moved);
        job_close(j);
    }
}

Test(benchmark, a_bad_program_is_explained)
{
    static const char *const cases[][2] = {
        {"", "expected a value at the end"},
        {"x = f32[8]; flip(y, 0)", "y is not defined"},
        {"x = f32[8]; flop(x, 0)", "there is no flop"},
        {"x = f32[8]; flip(x, 3)", "kerf_view_flip"},
        {"x = f32[8]; copy(x[4:4])", "a slice is empty"},
        {"x = f32[4, 8]; m = bool[8]; mask_select(x, m)", "at least the tensor's shape"},
        {"x = f32[8]; roll(x, 1, 1)", "axis must be from 0 to 0, not 1"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_expect_null(job_open(&cpu, cases[i][0]), "%s", cases[i][0]);
        cr_expect(strstr(fault_text(), cases[i][1]), "%s: %s", cases[i][0], fault_text());
    }
}
