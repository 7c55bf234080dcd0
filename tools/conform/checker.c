#include "conform/checker.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "conform/literal.h"

__attribute__((format(printf, 4, 5))) static bool judge(checker *k, site where, bool passed,
                                                        const char *format, ...)
{
    k->checks++;
    if (passed)
        return true;
    k->failures++;
    fprintf(k->complaints, "%s:%d: %s: ", where.file, where.line, k->example);
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(k->complaints, format, arguments);
    va_end(arguments);
    fputc('\n', k->complaints);
    return false;
}

example_result run_examples(kerf_context *ctx, const example *examples, FILE *complaints)
{
    checker k = {.ctx = ctx, .complaints = complaints};
    for (const example *next = examples; next->name; next++) {
        k.example = next->name;
        next->run(&k);
        while (k.tensor_count > 0)
            kerf_release(&k.tensors[--k.tensor_count]);
        CHECK_OK(&k, kerf_synchronize(ctx));
    }
    return (example_result){k.checks, k.failures};
}

bool check_that(checker *k, site where, bool holds, const char *text)
{
    return judge(k, where, holds, "%s is false", text);
}

bool check_ok(checker *k, site where, kerf_status status)
{
    return judge(k, where, status == KERF_OK, "status %d: %s", status, kerf_last_error());
}

kerf_tensor *spare(checker *k)
{
    if (k->tensor_count == MAX_CHECKER_TENSORS) {
        judge(k, HERE, false, "too many tensors in one example");
        kerf_release(&k->tensors[--k->tensor_count]);
    }
    k->tensors[k->tensor_count] = (kerf_tensor){.data = NULL};
    return &k->tensors[k->tensor_count++];
}

/* For the calls that only set an example up, and so are not counted as checks. */
static kerf_tensor *made(checker *k, kerf_tensor *t, kerf_status status)
{
    if (status != KERF_OK)
        CHECK_OK(k, status);
    return t;
}

static bool parse(checker *k, literal *parsed, const char *text)
{
    return literal_parse(parsed, text) || judge(k, HERE, false, "cannot read \"%s\"", text);
}

kerf_tensor *given(checker *k, const char *text)
{
    kerf_tensor *t = spare(k);
    literal parsed;
    if (parse(k, &parsed, text))
        made(k, t, kerf_from_host(k->ctx, t, parsed.bytes, parsed.dtype, parsed.rank, parsed.shape));
    free(parsed.bytes);
    return t;
}

kerf_tensor *sliced(checker *k, const kerf_tensor *x, const kerf_range *ranges, int count)
{
    kerf_tensor *t = spare(k);
    return made(k, t, kerf_view_slice(t, x, ranges, count));
}

kerf_tensor *flipped(checker *k, const kerf_tensor *x, const int *axes, int count)
{
    kerf_tensor *t = spare(k);
    return made(k, t, kerf_view_flip(t, x, axes, count));
}

kerf_tensor *permuted(checker *k, const kerf_tensor *x, const int *axes, int count)
{
    kerf_tensor *t = spare(k);
    return made(k, t, kerf_view_permute(t, x, axes, count));
}

kerf_tensor *expanded(checker *k, const kerf_tensor *x, int rank, const int64_t *shape)
{
    kerf_tensor *t = spare(k);
    return made(k, t, kerf_view_expand(t, x, rank, shape));
}

kerf_tensor *strided(checker *k, const kerf_tensor *x, int rank, const int64_t *shape, const int64_t *strides)
{
    kerf_tensor *t = spare(k);
    return made(k, t, kerf_wrap(k->ctx, t, x->data, x->dtype, rank, shape, strides));
}

static size_t packed_size(const kerf_tensor *t)
{
    return (size_t)(kerf_element_count(t) * kerf_dtype_bits(t->dtype) + 7) / 8;
}

/* The caller frees the result, which is NULL after a failure. */
static unsigned char *download(checker *k, site where, const kerf_tensor *t)
{
    unsigned char *bytes = calloc(packed_size(t) + 1, 1);
    if (bytes && kerf_download(k->ctx, bytes, t) == KERF_OK)
        return bytes;
    judge(k, where, false, "cannot download a tensor: %s", bytes ? kerf_last_error() : "out of memory");
    free(bytes);
    return NULL;
}

static bool check_parts(checker *k, site where, const kerf_tensor *t, const literal *expected)
{
    unsigned char *actual = download(k, where, t);
    if (!actual)
        return false;
    int64_t i = 0;
    uint64_t want = 0;
    uint64_t found = 0;
    for (; i < expected->parts && want == found; i++) {
        want = literal_part(expected, expected->bytes, i);
        found = literal_part(expected, actual, i);
    }
    free(actual);
    return judge(k, where, want == found, "value %" PRId64 " is 0x%" PRIx64 ", not 0x%" PRIx64, i - 1, found,
                 want);
}

bool check_holds(checker *k, site where, const kerf_tensor *t, const char *text)
{
    literal expected;
    bool passed = parse(k, &expected, text);
    if (passed) {
        const bool is_alike = t->dtype == expected.dtype && t->rank == expected.rank &&
                              memcmp(t->shape, expected.shape, (size_t)t->rank * sizeof t->shape[0]) == 0;
        passed = is_alike ? check_parts(k, where, t, &expected)
                          : judge(k, where, false, "the dtype or shape is not that of \"%s\"", text);
    }
    free(expected.bytes);
    return passed;
}

static uint64_t digest_contents(checker *k)
{
    uint64_t digest = 0;
    for (const kerf_tensor *t = k->tensors; t < k->tensors + k->tensor_count; t++) {
        if ((t->flags & (KERF_OWNING | KERF_PENDING)) != KERF_OWNING)
            continue;
        unsigned char *bytes = download(k, HERE, t);
        for (size_t i = 0; bytes && i < packed_size(t); i++)
            digest = random_stream(digest, bytes[i]).state;
        free(bytes);
    }
    return digest;
}

void note_contents(checker *k)
{
    k->digest = digest_contents(k);
}

bool check_refused(checker *k, site where, kerf_status status, kerf_status expected, const char *words)
{
    const char *message = status == KERF_OK ? "" : kerf_last_error();
    return judge(k, where, status == expected, "status %d, not %d: %s", status, expected, message) &&
           judge(k, where, strstr(message, words) != NULL, "\"%s\" does not say \"%s\"", message, words) &&
           judge(k, where, digest_contents(k) == k->digest, "a refused call wrote to a tensor");
}

bool prepare_out(checker *k, const char *text, int pass)
{
    if (pass == 0) {
        char header[128];
        (void)snprintf(header, sizeof header, "%.*s", (int)strcspn(text, "]") + 1, text);
        k->out = given(k, header);
    } else if (pass == 1) {
        const kerf_dtype dtype = k->out->dtype;
        k->out = spare(k);
        *k->out = kerf_new(dtype);
    }
    return pass < 2;
}
