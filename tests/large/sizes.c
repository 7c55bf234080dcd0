/* Counts and offsets past 2^31 and 2^32, and extents past CUDA's limits on a grid.

   The inputs count modulo a prime, so that an offset which wraps finds another value. Every result is then
   periodic, and all of it is compared with one period at the speed of memcmp. */
#include <stdlib.h>
#include <string.h>

#include "support/backends.h"

#define SIDE INT64_C(65537)
#define PAST_32_BITS ((INT64_C(1) << 32) + 5)

enum { PRIME = 251, CHUNK_BYTES = 8 << 20, ROW = 1025, ROWS = 2097153 };

typedef struct arena {
    kerf_context *ctx;
    kerf_tensor x, out; /* x[i] is i % PRIME */
} arena;

typedef int64_t (*formula)(int64_t index);

/* Whole periods of a formula. The caller frees them. */
static unsigned char *tabulate(formula f, int64_t period, int64_t *bytes)
{
    *bytes = (CHUNK_BYTES / period + 1) * period;
    unsigned char *table = malloc((size_t)*bytes);
    cr_assert_not_null(table);
    for (int64_t i = 0; i < *bytes; i++)
        table[i] = i < period ? (unsigned char)f(i) : table[i - period];
    return table;
}

static kerf_tensor part_of(const kerf_tensor *t, int64_t first, int64_t count)
{
    kerf_tensor part;
    ASSERT_OK(kerf_view_slice(&part, t, RANGES({first, first + count, 1})));
    return part;
}

static kerf_tensor shaped(const arena *a, const kerf_tensor *bytes, int rank, const int64_t *shape)
{
    kerf_tensor t;
    ASSERT_OK(kerf_wrap(a->ctx, &t, bytes->data, KERF_U8, rank, shape, NULL));
    return t;
}

static int64_t counting(int64_t i)
{
    return i % PRIME;
}

static arena open_arena(kerf_backend backend, int64_t bytes)
{
    arena a = {.ctx = open_context(backend)};
    ASSERT_OK(kerf_alloc(a.ctx, &a.x, KERF_U8, 1, &bytes));
    ASSERT_OK(kerf_alloc(a.ctx, &a.out, KERF_U8, 1, &bytes));
    int64_t chunk = 0;
    unsigned char *table = tabulate(counting, PRIME, &chunk);
    for (int64_t first = 0; first < bytes; first += chunk) {
        kerf_tensor part = part_of(&a.x, first, chunk);
        ASSERT_OK(kerf_upload(a.ctx, &part, table));
    }
    free(table);
    return a;
}

static void close_arena(arena *a)
{
    kerf_release(&a->x);
    kerf_release(&a->out);
    kerf_context_destroy(a->ctx);
}

#define EXPECT_PERIODIC(a, count, f, period) expect_periodic(a, count, f, period, #f)

/* Checks the start of out. */
static void expect_periodic(arena *a, int64_t count, formula f, int64_t period, const char *name)
{
    int64_t chunk = 0;
    unsigned char *table = tabulate(f, period, &chunk);
    unsigned char *found = malloc((size_t)chunk);
    cr_assert_not_null(found);
    for (int64_t first = 0; first < count; first += chunk) {
        const kerf_tensor part = part_of(&a->out, first, smaller(chunk, count - first));
        ASSERT_OK(kerf_download(a->ctx, found, &part));
        cr_assert(memcmp(found, table, (size_t)part.shape[0]) == 0, "%s is wrong soon after byte %lld", name,
                  (long long)first);
    }
    free(found);
    free(table);
}

static int64_t thresholded(int64_t i)
{
    return counting(i) < 100 ? 255 : counting(i);
}

static int64_t shifted(int64_t i)
{
    return counting(i + 3);
}

static void select_and_slice_past_32_bits(arena *a)
{
    const kerf_tensor x = part_of(&a->x, 0, PAST_32_BITS);
    kerf_tensor out = part_of(&a->out, 0, PAST_32_BITS);
    ASSERT_OK(kerf_where(a->ctx, &out, kerf_if(&x, KERF_LT, kerf_int(100)), kerf_int(255), kerf_of(&x)));
    EXPECT_PERIODIC(a, PAST_32_BITS, thresholded, PRIME);

    kerf_tensor start;
    ASSERT_OK(kerf_from_host(a->ctx, &start, &(int64_t){3}, KERF_I64, 0, NULL));
    ASSERT_OK(kerf_dynamic_slice(a->ctx, &out, &a->x, 0, kerf_of(&start), PAST_32_BITS, KERF_WRAP));
    EXPECT_PERIODIC(a, PAST_32_BITS, shifted, PRIME);
    kerf_release(&start);
}

static void count_past_32_bits(arena *a)
{
    const kerf_condition always = kerf_if(&a->x, KERF_LT, kerf_int(PRIME));
    kerf_tensor total = kerf_new(KERF_I64);
    int64_t found[2] = {0};
    ASSERT_OK(kerf_count(a->ctx, &total, always, NULL, KERF_ALL_AXES));
    ASSERT_OK(kerf_download(a->ctx, found, &total));
    cr_expect_eq(found[0], SIDE * SIDE);

    const kerf_condition last_two =
        kerf_if_band(0, (kerf_bound){.constant = SIDE * SIDE - 2}, (kerf_bound){.constant = INT64_MAX});
    kerf_tensor indices = kerf_new(KERF_I64);
    ASSERT_OK(kerf_nonzero(a->ctx, &indices, &total, kerf_and(last_two, always), 2));
    ASSERT_OK(kerf_download(a->ctx, found, &indices));
    cr_expect(found[0] == SIDE * SIDE - 2 && found[1] == SIDE * SIDE - 1);
    ASSERT_OK(kerf_nonzero(a->ctx, &indices, &total, always, 2));
    ASSERT_OK(kerf_download(a->ctx, found, &total));
    cr_expect_eq(found[0], SIDE * SIDE);
    kerf_release(&indices);
    kerf_release(&total);
}

static int64_t mirrored(int64_t i)
{
    return counting(i / ROW * ROW + ROW - 1 - i % ROW);
}

static int64_t reversed(int64_t i)
{
    return counting((int64_t)ROWS * ROW - 1 - i);
}

static void flip_past_31_bits(arena *a)
{
    const kerf_tensor x = shaped(a, &a->x, SHAPE(ROWS, ROW));
    kerf_tensor out = shaped(a, &a->out, SHAPE(ROWS, ROW));
    ASSERT_OK(kerf_flip(a->ctx, &out, &x, AXES(1)));
    EXPECT_PERIODIC(a, (int64_t)ROWS * ROW, mirrored, (int64_t)ROW * PRIME);
    ASSERT_OK(kerf_flip(a->ctx, &out, &out, AXES(0)));
    EXPECT_PERIODIC(a, (int64_t)ROWS * ROW, reversed, PRIME);
}

static int64_t transposed(int64_t i)
{
    return counting(i % SIDE * SIDE + i / SIDE);
}

static void transpose_past_32_bits(arena *a)
{
    kerf_tensor x = shaped(a, &a->x, SHAPE(SIDE, SIDE));
    kerf_tensor out = shaped(a, &a->out, SHAPE(SIDE, SIDE));
    ASSERT_OK(kerf_view_permute(&x, &x, AXES(1, 0)));
    ASSERT_OK(kerf_copy(a->ctx, &out, &x));
    EXPECT_PERIODIC(a, SIDE * SIDE, transposed, SIDE * PRIME);
}

static void tril_past_32_bits(arena *a)
{
    enum { ROWS_AT_ONCE = 128 };
    static unsigned char edge[2 * SIDE];
    static unsigned char rows[ROWS_AT_ONCE][SIDE];
    memset(edge, 1, SIDE);
    kerf_tensor ones;
    ASSERT_OK(kerf_wrap(a->ctx, &ones, a->out.data, KERF_BOOL, SHAPE(SIDE, SIDE), NULL));
    ASSERT_OK(kerf_fill(a->ctx, &ones, kerf_int(1)));
    ASSERT_OK(kerf_tril(a->ctx, &ones, &ones, 0, kerf_int(0)));
    int wrong = 0;
    for (int64_t row = 0; row < SIDE; row++) {
        if (row % ROWS_AT_ONCE == 0) {
            const kerf_tensor part = part_of(&ones, row, ROWS_AT_ONCE);
            ASSERT_OK(kerf_download(a->ctx, rows, &part));
        }
        wrong += memcmp(rows[row % ROWS_AT_ONCE], &edge[SIDE - 1 - row], SIDE) != 0;
    }
    cr_expect_eq(wrong, 0, "%d rows of the triangle are wrong", wrong);
}

/* Not on the reference, which would take many minutes and keeps a journal of every element. */
static void past_4_gib(kerf_backend backend)
{
    arena a = open_arena(backend, SIDE * SIDE);
    select_and_slice_past_32_bits(&a);
    count_past_32_bits(&a);
    flip_past_31_bits(&a);
    transpose_past_32_bits(&a);
    tril_past_32_bits(&a);
    close_arena(&a);
}

TEST_ON_FAST_BACKENDS(tensors_past_4_gib, past_4_gib)

/* 2^31 words of bits are where the GPU's kernels turn to 64-bit division. The rows do not merge. */
Test(cuda, bits_past_2_to_the_36)
{
    const int64_t columns = (INT64_C(1) << 26) + 37;
    enum { HEIGHT = 1031 };
    kerf_context *ctx = open_context(KERF_CUDA);
    kerf_tensor bits;
    ASSERT_OK(kerf_alloc(ctx, &bits, KERF_BIT, SHAPE(HEIGHT, columns)));
    ASSERT_OK(kerf_fill(ctx, &bits, kerf_int(1)));
    ASSERT_OK(kerf_triu(ctx, &bits, &bits, 5, kerf_int(0)));
    kerf_tensor counts = kerf_new(KERF_I64);
    ASSERT_OK(kerf_count(ctx, &counts, kerf_if_mask(&bits), AXES(1)));
    static int64_t found[HEIGHT];
    ASSERT_OK(kerf_download(ctx, found, &counts));
    for (int64_t row = 0; row < HEIGHT; row++)
        cr_assert_eq(found[row], columns - row - 5, "row %d has %lld bits set", (int)row,
                     (long long)found[row]);
    kerf_release(&counts);
    kerf_release(&bits);
    kerf_context_destroy(ctx);
}

static void three_elements_far_apart(checker *k)
{
    kerf_tensor *memory = spare(k);
    if (!CHECK_OK(k, kerf_alloc(k->ctx, memory, KERF_U8, SHAPE(PAST_32_BITS))))
        return;
    kerf_tensor *x = sliced(k, memory, RANGES(kerf_every(INT64_C(1) << 31)));
    CHECK_OK(k, kerf_copy(k->ctx, x, given(k, "u8[3] 7 8 9")));
    CHECK_HOLDS(k, sliced(k, memory, RANGES({PAST_32_BITS - 5, PAST_32_BITS - 4, 1})), "u8[1] 9");
    CHECK_GIVES(k, "u8[3] 9 8 7", kerf_flip(k->ctx, k->out, x, AXES(0)));
    CHECK_GIVES(k, "bool[3] 0 1 1", kerf_compare(k->ctx, k->out, x, KERF_GT, kerf_int(7)));
}

/* x[batch, rows, columns] counts up, and each matrix is transposed. */
static void check_transpose(checker *k, int batch, int rows, int columns)
{
    const int area = rows * columns;
    int32_t *values = calloc((size_t)batch * (size_t)area, sizeof *values);
    cr_assert_not_null(values);
    for (int i = 0; i < batch * area; i++)
        values[i] = i;
    kerf_tensor *x = spare(k);
    kerf_tensor *out = spare(k);
    *out = kerf_new(KERF_I32);
    CHECK_OK(k, kerf_from_host(k->ctx, x, values, KERF_I32, SHAPE(batch, rows, columns)));
    CHECK_OK(k, kerf_copy(k->ctx, out, permuted(k, x, AXES(0, 2, 1))));
    CHECK_OK(k, kerf_download(k->ctx, values, out));
    int wrong = 0;
    for (int i = 0; i < batch * area; i++)
        wrong += values[i] != i / area * area + i % rows * columns + i % area / rows;
    CHECK(k, wrong == 0);
    free(values);
}

static void transposes_past_the_limits_of_a_grid(checker *k)
{
    check_transpose(k, 1, (1 << 22) + 1, 2);
    check_transpose(k, 1, 2, (1 << 22) + 1);
    check_transpose(k, 65537, 9, 8);
    /* Matrices that are large enough for the GPU's tiles. */
    if (k->tensors[0].device != KERF_HOST)
        check_transpose(k, 65537, 33, 32);
}

static const example long_axes[] = {
    EXAMPLE(three_elements_far_apart), EXAMPLE(transposes_past_the_limits_of_a_grid), {.name = NULL}};

TEST_EXAMPLES(long_axes)
