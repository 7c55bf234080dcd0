#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench.h"
#include "fault.h"
#include "measure.h"

static const char usage[] =
    "Usage: kerf bench [OPTION]...\n"
    "Checks and times workloads, beside the limit that the memory's copy rate sets.\n"
    "\n"
    "  --backend NAME  cuda or cpu; by default CUDA if there is a GPU\n"
    "  --device N      the CUDA device (0)\n"
    "  --threads N     the most CPU threads (OpenMP's default, and 1 in cache)\n"
    "  --scale NAME    full (the default on CUDA), sixteenth (on the CPU) or cache\n"
    "  --filter LIST   groups, and parts of names, separated by commas (main); \"all\" is everything\n"
    "  --list          print the workloads with their groups, and run nothing\n"
    "  --case PROGRAM  run this workload, such as \"x = f16[4096, 4096]; flip(x, 1)\"\n"
    "  --sweep N       run N random workloads, and print them worst first\n"
    "  --seed N        of the sweep (1)\n"
    "  --top N         print only the sweep's N worst\n"
    "  --batch-ms N    the length of each of the five timed batches (10, and 2 in a sweep)\n"
    "  --json FILE     also write JSON lines as results come; - writes them in place of the table\n"
    "  --help          print this\n";

enum { UNSET = -1, EXIT_USAGE = 2, MOST_CASES = 100000, MOST_THREADS = 4096 };

typedef struct options {
    long long backend, device, threads, scale, sweep, seed, top, batch_ms;
    const char *filter, *program, *json;
    bool list, help;
} options;

static bool parse_number(long long *number, const char *name, long long low, long long high)
{
    char *end = NULL;
    errno = 0;
    *number = strtoll(optarg, &end, 10);
    return (end != optarg && !*end && !errno && *number >= low && *number <= high) ||
           fault("--%s takes a whole number from %lld to %lld, not \"%s\"", name, low, high, optarg);
}

static bool parse_choice(long long *choice, const char *name, const char *const choices[3])
{
    for (*choice = 0; *choice < 3; ++*choice)
        if (strcasecmp(optarg, choices[*choice]) == 0)
            return true;
    return fault("--%s takes %s, %s or %s, not \"%s\"", name, choices[0], choices[1], choices[2], optarg);
}

static bool parse_option(options *o, int letter, const char *name)
{
    static const char *const backends[] = {"reference", "cpu", "cuda"};
    static const char *const scales[] = {"full", "sixteenth", "cache"};
    switch (letter) {
    case 'b':
        return parse_choice(&o->backend, name, backends);
    case 'z':
        return parse_choice(&o->scale, name, scales);
    case 'd':
        return parse_number(&o->device, name, 0, INT32_MAX);
    case 't':
        return parse_number(&o->threads, name, 1, MOST_THREADS);
    case 'w':
        return parse_number(&o->sweep, name, 1, MOST_CASES);
    case 's':
        return parse_number(&o->seed, name, 0, INT64_MAX);
    case 'n':
        return parse_number(&o->top, name, 0, MOST_CASES);
    case 'm':
        return parse_number(&o->batch_ms, name, 1, 10000);
    case 'f':
        return (o->filter = optarg);
    case 'c':
        return (o->program = optarg);
    case 'j':
        return (o->json = optarg);
    case 'l':
        return (o->list = true);
    default:
        return (o->help = true);
    }
}

static bool parse_options(options *o, int argc, char **argv)
{
    static const struct option known[] = {
        {"backend", 1, NULL, 'b'}, {"device", 1, NULL, 'd'},
        {"threads", 1, NULL, 't'}, {"scale", 1, NULL, 'z'},
        {"filter", 1, NULL, 'f'},  {"list", 0, NULL, 'l'},
        {"case", 1, NULL, 'c'},    {"sweep", 1, NULL, 'w'},
        {"seed", 1, NULL, 's'},    {"batch-ms", 1, NULL, 'm'},
        {"top", 1, NULL, 'n'},     {"json", 1, NULL, 'j'},
        {"help", 0, NULL, 'h'},    {0},
    };
    *o = (options){.backend = UNSET, .scale = UNSET, .seed = 1, .top = MOST_CASES};
    optind = 0;
    for (int letter = 0, index = 0; (letter = getopt_long(argc, argv, ":h", known, &index)) != -1;) {
        if (letter == '?' || letter == ':')
            return fault(letter == '?' ? "%s is not an option" : "%s needs a value", argv[optind - 1]);
        if (!parse_option(o, letter, known[index].name))
            return false;
    }
    if (o->program && (o->sweep || o->filter))
        return fault("--case goes with neither --sweep nor --filter");
    if (!o->filter)
        o->filter = o->program || o->sweep || o->list ? "all" : "main";
    return optind == argc || fault("%s is not an option", argv[optind]);
}

static bool open_machine(machine *m, options *o)
{
    if (o->backend == UNSET) {
        kerf_context *probe = NULL;
        o->backend = kerf_context_create(&probe, KERF_CUDA, (int)o->device) == KERF_OK ? KERF_CUDA : KERF_CPU;
        kerf_context_destroy(probe);
    }
    if (o->scale == UNSET)
        o->scale = o->backend == KERF_CUDA ? SCALE_FULL : SCALE_SIXTEENTH;
    const int threads = o->threads ? (int)o->threads : o->scale == SCALE_CACHE;
    const bool ok = machine_open(m, (kerf_backend)o->backend, (int)o->device, threads);
    if (o->batch_ms || o->sweep)
        m->batch_seconds = (o->batch_ms ? (double)o->batch_ms : 2) * 1e-3;
    return ok;
}

static int candidate_count(const options *o)
{
    if (o->program)
        return 1;
    return o->sweep ? (int)o->sweep : named_workload_count();
}

/* Returns false if the filter leaves the workload out. */
static bool choose_workload(workload *w, const options *o, const machine *m, int index)
{
    char line[2 * MAX_PROGRAM];
    if (o->program)
        (void)snprintf(line, sizeof line, "case: %s", o->program);
    else
        (void)snprintf(line, sizeof line, "sweep_%05d sweep:", index);
    *w = o->program || o->sweep ? workload_from_line(line, o->scale) : named_workload(index, o->scale);
    if (!workload_matches(w, o->filter))
        return false;
    if (o->sweep)
        draw_program(w->program, m, (uint64_t)o->seed, index, o->scale);
    return true;
}

static int worst_first(const void *a, const void *b)
{
    return (over_limit(a) < over_limit(b)) - (over_limit(a) > over_limit(b));
}

/* table and json may be NULL. Returns the exit status. */
static int run_workloads(machine *m, const options *o, measurement *results, FILE *table, FILE *json)
{
    int count = 0, status = EXIT_SUCCESS;
    for (int i = 0; i < candidate_count(o); i++) {
        workload w;
        if (!choose_workload(&w, o, m, i))
            continue;
        measurement *r = &results[count++];
        if (o->list) {
            printf("%s %s: %s\n", w.name, w.groups, w.program);
            continue;
        }
        if (table && count == 1)
            write_heading(table, m);
        *r = measure(m, &w, o->sweep ? SWEEP_EFFORT : NAMED_EFFORT);
        status = *r->fault ? EXIT_FAILURE : status;
        if (table && !o->sweep)
            write_row(table, r, o->program);
        if (json)
            write_json(json, m, r);
    }
    if (count == 0) {
        (void)fprintf(stderr, "kerf bench: no workload matches \"%s\"; --list shows them\n", o->filter);
        return EXIT_USAGE;
    }
    if (table && !o->list) {
        qsort(results, (size_t)count, sizeof *results, worst_first);
        for (int i = 0; o->sweep && i < count && i < o->top; i++)
            write_row(table, &results[i], true);
        if (count > 1)
            write_summary(table, results, count);
    }
    return status;
}

static int run(machine *m, const options *o)
{
    const bool json_only = o->json && strcmp(o->json, "-") == 0;
    FILE *file = o->json && !json_only ? fopen(o->json, "w") : NULL;
    measurement *results = calloc((size_t)candidate_count(o), sizeof *results);
    int status = EXIT_FAILURE;
    if (!results || (o->json && !json_only && !file))
        perror(results ? o->json : "kerf bench");
    else
        status = run_workloads(m, o, results, json_only ? NULL : stdout, json_only ? stdout : file);
    free(results);
    if (file && (ferror(file) | fclose(file))) {
        (void)fprintf(stderr, "kerf bench: could not write %s\n", o->json);
        status = EXIT_FAILURE;
    }
    return status;
}

int bench_main(int argc, char **argv)
{
    options o;
    if (!parse_options(&o, argc, argv)) {
        (void)fprintf(stderr, "kerf bench: %s; see --help\n", fault_text());
        return EXIT_USAGE;
    }
    if (o.help)
        return fputs(usage, stdout) == EOF;
    machine m;
    int status = EXIT_FAILURE;
    if (open_machine(&m, &o))
        status = run(&m, &o);
    else
        (void)fprintf(stderr, "kerf bench: %s\n", fault_text());
    machine_close(&m);
    return status;
}
