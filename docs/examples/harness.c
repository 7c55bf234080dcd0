#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { MAX_TENSORS = 16, ROUNDS = 5, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static const char usage[] =
    "Usage: %s cpu|cuda [--full] [--save FOLDER]\n"
    "Checks the program against the reference at a small size, or times it at full size.\n"
    "--save writes the inputs, and at the small size the results, for a peer to use.\n";

typedef struct run {
    example example;
    const char *folder; /* or NULL */
    uint64_t random;
    int count;
    const char *names[MAX_TENSORS];
    kerf_tensor tensors[MAX_TENSORS];
} run;

static void require(bool holds, const char *subject, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "%s: %s\n", subject, complaint);
        exit(EXIT_FAILURE);
    }
}

void check(kerf_status status)
{
    require(status == KERF_OK, "kerf", kerf_last_error());
}

static size_t bytes_of(const kerf_tensor *t)
{
    return (size_t)(kerf_element_count(t) * kerf_dtype_bits(t->dtype) + 7) / 8;
}

static uint8_t *host_memory_for(const kerf_tensor *t)
{
    uint8_t *host = calloc(bytes_of(t), 1);
    require(host, "calloc", "out of memory");
    return host;
}

/* A file has a line with the dtype and the shape, and then the bytes, unless the tensor starts as zeros. */
static void save(const run *r, const kerf_tensor *t, const char *suffix, const void *host)
{
    if (!r->folder)
        return;
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", r->folder, r->names[t - r->tensors], suffix);
    FILE *file = fopen(path, "wb");
    require(file, path, "cannot be opened");
    fputs(kerf_dtype_name(t->dtype), file);
    for (int axis = 0; axis < t->rank; axis++)
        fprintf(file, " %lld", (long long)t->shape[axis]);
    fputc('\n', file);
    if (host)
        fwrite(host, 1, bytes_of(t), file);
    require(!(ferror(file) | fclose(file)), path, "cannot be written");
}

kerf_tensor *example_zeros(example *e, const char *name, kerf_dtype dtype, int rank, const int64_t *shape)
{
    run *r = (run *)e;
    require(r->count < MAX_TENSORS, name, "too many tensors");
    r->names[r->count] = name;
    kerf_tensor *t = &r->tensors[r->count++];
    check(kerf_alloc(e->ctx, t, dtype, rank, shape));
    check(kerf_fill(e->ctx, t, kerf_int(0)));
    save(r, t, "in", NULL);
    return t;
}

static kerf_tensor *upload(run *r, kerf_tensor *t, const void *host)
{
    check(kerf_upload(r->example.ctx, t, host));
    save(r, t, "in", host);
    return t;
}

kerf_tensor *example_upload(example *e, const char *name, kerf_dtype dtype, int rank, const int64_t *shape,
                            const void *host)
{
    return upload((run *)e, example_zeros(e, name, dtype, rank, shape), host);
}

kerf_tensor *example_random(example *e, const char *name, kerf_dtype dtype, int rank, const int64_t *shape,
                            int64_t low, int64_t high)
{
    run *r = (run *)e;
    kerf_tensor *t = example_zeros(e, name, dtype, rank, shape);
    uint8_t *host = host_memory_for(t);
    const int64_t count = kerf_element_count(t), width = kerf_dtype_bits(dtype) / 8;
    for (int64_t i = 0; i < count; i++) {
        r->random = r->random * UINT64_C(6364136223846793005) + 1; /* Knuth's multiplier */
        const double fraction = (double)(r->random >> 11) * 0x1p-53;
        const int64_t integer = low + (int64_t)(fraction * (double)(high - low + 1));
        const float real = (float)((double)low + fraction * (double)(high - low));
        if (dtype == KERF_BIT)
            host[i / 8] |= (uint8_t)(integer << i % 8);
        else
            memcpy(host + i * width, dtype == KERF_F32 ? (const void *)&real : &integer, (size_t)width);
    }
    upload(r, t, host);
    free(host);
    return t;
}

static double microseconds_when_idle(kerf_context *ctx)
{
    struct timespec now;
    check(kerf_synchronize(ctx));
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void example_repeat(example *e, int count, void (*step)(void *job, int index), void *job)
{
    double times[1 + ROUNDS];
    for (int round = 0; round <= (e->full ? ROUNDS : 0); round++) {
        const double start = microseconds_when_idle(e->ctx);
        for (int i = 0; i < count; i++)
            step(job, i);
        times[round] = (microseconds_when_idle(e->ctx) - start) / count;
    }
    if (e->full) {
        qsort(times + 1, ROUNDS, sizeof *times, ascending);
        printf("%.2f microseconds a step: %s\n", times[1 + ROUNDS / 2], kerf_context_describe(e->ctx));
    }
}

static void compare(const run *r, const run *reference)
{
    for (int i = 0; i < r->count; i++) {
        const kerf_tensor *t = &r->tensors[i];
        uint8_t *found = host_memory_for(t), *expected = host_memory_for(t);
        check(kerf_download(r->example.ctx, found, t));
        check(kerf_download(reference->example.ctx, expected, &reference->tensors[i]));
        require(memcmp(found, expected, bytes_of(t)) == 0, r->names[i], "differs from the reference");
        save(r, t, "out", found);
        free(found);
        free(expected);
    }
    printf("All %d tensors match the reference: %s\n", r->count, kerf_context_describe(r->example.ctx));
}

static void finish(run *r)
{
    for (int i = 0; i < r->count; i++)
        kerf_release(&r->tensors[i]);
    kerf_context_destroy(r->example.ctx);
}

static bool parse_arguments(run *r, int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (strcasecmp(argv[i], "--full") == 0)
            r->example.full = true;
        else if (strcasecmp(argv[i], "--save") == 0 && i + 1 < argc)
            r->folder = argv[++i];
        else
            return false;
    r->example.backend = argc > 1 && strcasecmp(argv[1], "cuda") == 0 ? KERF_CUDA : KERF_CPU;
    return argc > 1 && (r->example.backend == KERF_CUDA || strcasecmp(argv[1], "cpu") == 0);
}

int example_main(int argc, char **argv, void (*program)(example *e))
{
    run r = {0}, reference = {.example.backend = KERF_REFERENCE};
    if (!parse_arguments(&r, argc, argv)) {
        fprintf(stderr, usage, argv[0]);
        return EXIT_USAGE;
    }
    const kerf_status opened = kerf_context_create(&r.example.ctx, r.example.backend, 0);
    const char *required = getenv("KERF_REQUIRE_CUDA");
    if (opened == KERF_ERROR_UNAVAILABLE && !(required && strcmp(required, "1") == 0)) {
        printf("Skipped: %s\n", kerf_last_error());
        return EXIT_SKIPPED;
    }
    check(opened);
    program(&r.example);
    if (!r.example.full) {
        check(kerf_context_create(&reference.example.ctx, KERF_REFERENCE, 0));
        program(&reference.example);
        compare(&r, &reference);
    }
    finish(&reference);
    finish(&r);
    return EXIT_SUCCESS;
}
