#include "calls/small.h"

#include <stdio.h>

#include "fault.h"

typedef struct small_tensors {
    kerf_context *ctx;
    kerf_tensor x, wide, mask, out, flags;
    kerf_range columns[2];
} small_tensors;

static bool mask_fill(void *tensors)
{
    small_tensors *t = tensors;
    return succeeds(kerf_mask_fill(t->ctx, &t->out, &t->x, &t->mask, kerf_float(0)));
}

static bool compare(void *tensors)
{
    small_tensors *t = tensors;
    return succeeds(kerf_compare(t->ctx, &t->flags, &t->x, KERF_GT, kerf_float(0.5)));
}

static bool slice(void *tensors)
{
    small_tensors *t = tensors;
    return succeeds(kerf_slice(t->ctx, &t->out, &t->wide, t->columns, 2));
}

static bool flip(void *tensors)
{
    small_tensors *t = tensors;
    return succeeds(kerf_flip(t->ctx, &t->out, &t->x, (const int[]){1}, 1));
}

static bool threshold(void *tensors)
{
    small_tensors *t = tensors;
    const kerf_condition low = kerf_if(&t->x, KERF_LT, kerf_float(0.5));
    return succeeds(kerf_where(t->ctx, &t->out, low, kerf_float(0), kerf_of(&t->x)));
}

static const struct {
    const char *name;
    bool (*run)(void *tensors);
} calls[] = {{"mask_fill", mask_fill},
             {"compare", compare},
             {"slice", slice},
             {"flip", flip},
             {"threshold", threshold}};

static bool allocate(kerf_context *ctx, kerf_tensor *t, kerf_dtype dtype, int64_t rows, int64_t columns)
{
    return succeeds(kerf_alloc(ctx, t, dtype, 2, (const int64_t[]){rows, columns})) &&
           succeeds(kerf_fill(ctx, t, kerf_int(0)));
}

static bool print_row(const machine *m, call_timer timer, int64_t rows, int64_t columns)
{
    small_tensors t = {.ctx = m->ctx, .columns = {kerf_every(1), {1, columns + 1, 1}}};
    const kerf_range alternate[] = {kerf_every(1), kerf_every(2)};
    bool ok = allocate(t.ctx, &t.x, KERF_F32, rows, columns) &&
              allocate(t.ctx, &t.out, KERF_F32, rows, columns) &&
              allocate(t.ctx, &t.wide, KERF_F32, rows, columns + 2) &&
              allocate(t.ctx, &t.flags, KERF_BOOL, rows, columns) &&
              allocate(t.ctx, &t.mask, KERF_BOOL, rows, columns) &&
              succeeds(kerf_slice_assign(t.ctx, &t.mask, alternate, 2, kerf_int(1)));
    printf("%4d x %-5d", (int)rows, (int)columns);
    for (size_t i = 0; ok && i < sizeof calls / sizeof *calls; i++) {
        double seconds = 0;
        ok = timer(m, calls[i].run, &t, &seconds);
        if (ok)
            printf(" %10.0f", seconds * 1e9);
    }
    putchar('\n');
    kerf_tensor *const all[] = {&t.x, &t.wide, &t.mask, &t.out, &t.flags};
    for (size_t i = 0; i < sizeof all / sizeof(kerf_tensor *); i++)
        kerf_release(all[i]);
    return ok;
}

bool print_small_calls(const machine *m, const char *title, call_timer timer)
{
    static const int shapes[][2] = {{1, 1}, {4, 4}, {8, 128}, {8, 1024}, {100, 1000}};
    printf("\n%s, in nanoseconds a call\n%-12s", title, "f32");
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        printf(" %10s", calls[i].name);
    putchar('\n');
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (!print_row(m, timer, shapes[i][0], shapes[i][1]))
            return false;
    return true;
}
