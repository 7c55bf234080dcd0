#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "command/commands.h"
#include "command/report.h"

static const char usage[] =
    "Usage: kerf conform [OPTION]...\n"
    "Runs the edge cases, and seeded random cases that must match the reference bit for bit.\n"
    "Exits with 0 if all pass, 1 if any fails or the back end is unavailable, and 2 for bad usage.\n"
    "\n"
    "  --backend NAME    cuda, cpu or reference; by default CUDA if there is a GPU\n"
    "  --device N        the CUDA device (0)\n"
    "  --seed N          the seed (1)\n"
    "  --cases N         how many random cases (20000, or no limit with --seconds)\n"
    "  --seconds N       stop after this long\n"
    "  --first N         start at this case, and leave the edge cases out\n"
    "  --operation NAME  only this operation, such as flip\n"
    "  --elements N      give each case from N / 2 to N elements, not a mix of mostly small ones\n"
    "  --jobs N          threads that run cases (one for each core, and 1 with --wide)\n"
    "  --failures N      stop after this many (5)\n"
    "  --exact           allocate each tensor with no guard bytes, for a memory checker\n"
    "  --wide            spread some tensors over 4 GiB, which each job allocates\n"
    "  --trace           print each case to standard error before it runs\n"
    "  --json FILE       also write the result as JSON; - writes it in place of the text\n"
    "  --help            print this\n";

enum { DEFAULT_CASES = 20000, DEFAULT_FAILURES = 5, MOST_ELEMENTS = 100000000 };

/* The options that take a number come first. */
enum {
    DEVICE,
    SEED,
    CASES,
    SECONDS,
    FIRST,
    JOBS,
    FAILURES,
    ELEMENTS,
    BACKEND,
    OPERATION,
    JSON,
    EXACT,
    WIDE,
    TRACE,
    HELP,
    KEYS
};

static const struct option known[KEYS + 1] = {
    {"device", 1, NULL, DEVICE},     {"seed", 1, NULL, SEED},       {"cases", 1, NULL, CASES},
    {"seconds", 1, NULL, SECONDS},   {"first", 1, NULL, FIRST},     {"jobs", 1, NULL, JOBS},
    {"failures", 1, NULL, FAILURES}, {"backend", 1, NULL, BACKEND}, {"operation", 1, NULL, OPERATION},
    {"json", 1, NULL, JSON},         {"exact", 0, NULL, EXACT},     {"wide", 0, NULL, WIDE},
    {"trace", 0, NULL, TRACE},       {"help", 0, NULL, HELP},       {"elements", 1, NULL, ELEMENTS},
};

/* Each option's text, or NULL if it was not given. */
typedef struct arguments {
    const char *texts[KEYS];
} arguments;

static bool read_arguments(arguments *given, int argc, char **argv)
{
    for (int key = 0; (key = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (key == '?' || key == ':') {
            fprintf(stderr, "kerf conform: %s %s\n", argv[optind - 1],
                    key == '?' ? "is not an option; see --help" : "needs a value");
            return false;
        }
        given->texts[key == 'h' ? HELP : key] = optarg ? optarg : "";
    }
    if (optind < argc)
        fprintf(stderr, "kerf conform: %s is not an option; see --help\n", argv[optind]);
    return optind == argc;
}

/* Leaves *number alone if the option was not given. */
static bool read_number(uint64_t *number, const arguments *given, int key)
{
    static const uint64_t limits[][2] = {
        [DEVICE] = {0, INT32_MAX},      [SEED] = {0, UINT64_MAX},       [CASES] = {0, INT64_MAX},
        [SECONDS] = {1, INT32_MAX},     [FIRST] = {0, INT64_MAX},       [JOBS] = {1, MAX_JOBS},
        [FAILURES] = {1, MAX_FAILURES}, [ELEMENTS] = {1, MOST_ELEMENTS}};
    const char *text = given->texts[key];
    if (!text)
        return true;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && *number >= limits[key][0] &&
        *number <= limits[key][1])
        return true;
    fprintf(stderr, "kerf conform: --%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"\n",
            known[key].name, limits[key][0], limits[key][1], text);
    return false;
}

static bool read_backend(campaign *plan, const char *text)
{
    if (!text) {
        kerf_context *probe = NULL;
        const bool has_gpu = kerf_context_create(&probe, KERF_CUDA, plan->device) == KERF_OK;
        plan->backend = has_gpu || plan->device > 0 ? KERF_CUDA : KERF_CPU;
        kerf_context_destroy(probe);
        return true;
    }
    for (plan->backend = KERF_REFERENCE; backend_name(plan->backend); plan->backend++)
        if (strcasecmp(text, backend_name(plan->backend)) == 0)
            return true;
    fprintf(stderr, "kerf conform: --backend takes cuda, cpu or reference, not \"%s\"\n", text);
    return false;
}

static bool read_operation(case_options *options, const char *text)
{
    for (int i = 0; text && (options->operation = case_operation_at(i)); i++)
        if (strcasecmp(text, options->operation->name) == 0)
            return true;
    if (!text)
        return true;
    fprintf(stderr, "kerf conform: \"%s\" is not an operation; choose from", text);
    for (int i = 0; case_operation_at(i); i++)
        fprintf(stderr, " %s", case_operation_at(i)->name);
    fputc('\n', stderr);
    return false;
}

static bool read_plan(campaign *plan, const arguments *given)
{
    const char *const *texts = given->texts;
    uint64_t numbers[BACKEND] = {[SEED] = 1,
                                 [CASES] = texts[SECONDS] ? INT64_MAX : DEFAULT_CASES,
                                 [JOBS] = (uint64_t)(texts[WIDE] ? 1 : default_jobs()),
                                 [FAILURES] = DEFAULT_FAILURES};
    for (int key = 0; key < BACKEND; key++)
        if (!read_number(&numbers[key], given, key))
            return false;
    *plan = (campaign){
        .device = (int)numbers[DEVICE],
        .options = {.seed = numbers[SEED],
                    .elements = (int64_t)numbers[ELEMENTS],
                    .exact = texts[EXACT] != NULL,
                    .wide = texts[WIDE] != NULL},
        .first = numbers[FIRST],
        .count = numbers[CASES],
        .seconds = (double)numbers[SECONDS],
        .jobs = (int)numbers[JOBS],
        .max_failures = (int)numbers[FAILURES],
        .progress = isatty(STDERR_FILENO) && !texts[TRACE] ? stderr : NULL,
        .trace = texts[TRACE] ? stderr : NULL,
    };
    return read_operation(&plan->options, texts[OPERATION]) && read_backend(plan, texts[BACKEND]);
}

/* json may be NULL. */
static bool conform(kerf_context *ctx, const campaign *plan, bool runs_edge_cases, FILE *json)
{
    report r = {.plan = plan, .device = kerf_context_describe(ctx)};
    char *complaints = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&complaints, &length);
    if (stream && runs_edge_cases)
        r.edges = run_examples(ctx, edge_cases, stream);
    campaign_result *cases = stream && fclose(stream) == 0 ? campaign_run(plan) : NULL;
    r.cases = cases;
    r.edge_complaints = complaints;
    if (!cases)
        perror("kerf conform");
    if (cases && json != stdout)
        report_print(stdout, &r);
    if (cases && json)
        report_print_json(json, &r);
    const bool passed = cases && report_passed(&r);
    campaign_result_free(cases);
    free(complaints);
    return passed;
}

static bool conform_with_json(kerf_context *ctx, const campaign *plan, const arguments *given)
{
    const char *path = given->texts[JSON];
    const bool runs_edge_cases = !given->texts[FIRST];
    if (!path || strcmp(path, "-") == 0)
        return conform(ctx, plan, runs_edge_cases, path ? stdout : NULL);
    FILE *file = fopen(path, "w");
    const bool passed = file && conform(ctx, plan, runs_edge_cases, file);
    if (file && !(ferror(file) | fclose(file)))
        return passed;
    fprintf(stderr, "kerf conform: cannot write %s: %s\n", path, strerror(errno));
    return false;
}

int conform_main(int argc, char **argv)
{
    arguments given = {{NULL}};
    if (!read_arguments(&given, argc, argv))
        return EXIT_USAGE;
    if (given.texts[HELP])
        return fputs(usage, stdout) == EOF;
    campaign plan;
    if (!read_plan(&plan, &given))
        return EXIT_USAGE;
    kerf_context *ctx = NULL;
    if (kerf_context_create(&ctx, plan.backend, plan.device) != KERF_OK) {
        fprintf(stderr, "kerf conform: %s\n", kerf_last_error());
        return EXIT_FAILURE;
    }
    const bool passed = conform_with_json(ctx, &plan, &given);
    kerf_context_destroy(ctx);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
