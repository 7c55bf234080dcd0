/* A data loader's augmentation in two launches, whatever the number of images: each gets its own crop and
   mirror flag, is written channels first, and has its own box erased. */
#include "harness.h"

typedef struct batch {
    kerf_context *ctx;
    kerf_tensor *images;                                              /* [count, height, width, 3] */
    kerf_tensor *top, *left, *mirror;                                 /* [count] */
    kerf_tensor *erase_top, *erase_bottom, *erase_left, *erase_right; /* [count, 1, 1, 1] */
    kerf_tensor *out;                                                 /* [count, 3, side, side] */
} batch;

static kerf_condition between(int axis, const kerf_tensor *low, const kerf_tensor *high)
{
    return kerf_if_band(axis, (kerf_bound){.tensor = low}, (kerf_bound){.tensor = high});
}

static void augment(void *job, int step)
{
    (void)step;
    const batch *b = job;

    /* The change of layout is a free view. */
    kerf_tensor planes;
    check(kerf_view_permute(&planes, b->images, (const int[]){0, 3, 1, 2}, 4));
    const kerf_box crop = {.height_axis = 2,
                           .width_axis = 3,
                           .height = b->out->shape[2],
                           .width = b->out->shape[3],
                           .top = kerf_of(b->top),
                           .left = kerf_of(b->left),
                           .mirror = kerf_of(b->mirror)};
    check(kerf_crop(b->ctx, b->out, &planes, crop, KERF_CONSTANT, kerf_int(0)));

    /* In place, only the boxes are touched. */
    const kerf_condition in_box =
        kerf_and(between(2, b->erase_top, b->erase_bottom), between(3, b->erase_left, b->erase_right));
    check(kerf_where(b->ctx, b->out, in_box, kerf_int(0), kerf_of(b->out)));
}

static void run(example *e)
{
    const int64_t count = e->full ? 256 : 6, size = e->full ? 256 : 40, side = size * 7 / 8;
    const int64_t each[] = {count, 1, 1, 1}, near = side / 5, far = side * 11 / 20, spread = side / 4;
    batch b = {.ctx = e->ctx};
    b.images = example_random(e, "images", KERF_U8, SHAPE(count, size, size, 3), 0, 255);
    b.top = example_random(e, "top", KERF_I32, SHAPE(count), 0, size - side);
    b.left = example_random(e, "left", KERF_I32, SHAPE(count), 0, size - side);
    b.mirror = example_random(e, "mirror", KERF_BOOL, SHAPE(count), 0, 1);
    b.erase_top = example_random(e, "erase_top", KERF_I32, 4, each, near, near + spread);
    b.erase_bottom = example_random(e, "erase_bottom", KERF_I32, 4, each, far, far + spread);
    b.erase_left = example_random(e, "erase_left", KERF_I32, 4, each, near, near + spread);
    b.erase_right = example_random(e, "erase_right", KERF_I32, 4, each, far, far + spread);
    b.out = example_zeros(e, "out", KERF_U8, SHAPE(count, 3, side, side));
    example_repeat(e, e->full ? 200 : 1, augment, &b);
}

int main(int argc, char **argv)
{
    return example_main(argc, argv, run);
}
