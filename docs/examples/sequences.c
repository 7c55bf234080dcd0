/* A padded batch of sequences, as a bidirectional speech model prepares it: a band of time is masked in each
   sample, each is reversed within its own length, and its last token is taken. */
#include "harness.h"

enum { BATCH_AXIS, TIME_AXIS };

typedef struct batch {
    kerf_context *ctx;
    kerf_tensor *x, *reversed;          /* [count, time, features] */
    kerf_tensor *lengths;               /* [count] */
    kerf_tensor *band_start, *band_end; /* [count, 1, 1] */
    kerf_tensor *last;                  /* [count, 1, features] */
} batch;

static void prepare(void *job, int step)
{
    (void)step;
    const batch *b = job;

    const kerf_condition in_band =
        kerf_if_band(TIME_AXIS, (kerf_bound){.tensor = b->band_start}, (kerf_bound){.tensor = b->band_end});
    check(kerf_where(b->ctx, b->x, in_band, kerf_float(0), kerf_of(b->x)));

    check(kerf_reverse_sequence(b->ctx, b->reversed, b->x, b->lengths, BATCH_AXIS, TIME_AXIS));

    /* Each sequence's last token now comes first. */
    check(kerf_slice(b->ctx, b->last, b->reversed, (const kerf_range[]){kerf_every(1), {0, 1, 1}}, 2));
}

static void run(example *e)
{
    const int64_t count = e->full ? 64 : 5, time = e->full ? 512 : 48, features = e->full ? 256 : 20;
    batch b = {.ctx = e->ctx};
    b.x = example_random(e, "x", KERF_F16, SHAPE(count, time, features), 0x3000, 0x4000);
    b.lengths = example_random(e, "lengths", KERF_I32, SHAPE(count), time / 2, time);
    b.band_start = example_random(e, "band_start", KERF_I32, SHAPE(count, 1, 1), time / 8, time / 4);
    b.band_end = example_random(e, "band_end", KERF_I32, SHAPE(count, 1, 1), time / 4, time * 3 / 8);
    b.reversed = example_zeros(e, "reversed", KERF_F16, SHAPE(count, time, features));
    b.last = example_zeros(e, "last", KERF_F16, SHAPE(count, 1, features));
    example_repeat(e, e->full ? 500 : 1, prepare, &b);
}

int main(int argc, char **argv)
{
    return example_main(argc, argv, run);
}
