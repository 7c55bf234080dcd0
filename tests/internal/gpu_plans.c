/* The GPU planner's choices, for tensors that need not exist and a device that is only described. */
#include <string.h>

#include "internal/views.h"
#include "plan/gpu/bit_tile_parameters.h"
#include "plan/gpu/schedule.h"
#include "plan/gpu/tile_parameters.h"

__extension__ typedef unsigned __int128 uint128;

static const kf_gpu h100 = {.multiprocessors = 132, .shared_bytes = 228 << 10};
static kf_launch launch;

static const char *schedule(kerf_tensor out, const kf_gpu *gpu, const kerf_condition *c, kerf_tensor x)
{
    const kf_select_plan plan = plan_where(out, c, kerf_of(&x), kerf_int(0));
    kf_gpu_schedule_select(&launch, &plan, gpu);
    return launch.name;
}

Test(gpu_plan, the_outputs_layout_decides_the_route)
{
    const kerf_tensor x = view_at(X + 4, KERF_F32, SHAPE(1000), NULL);
    cr_expect_str_eq(schedule(view_at(8, KERF_F32, SHAPE(1000), NULL), &h100, NULL, x), "copy rows");
    cr_expect_eq(launch.vector_bytes, 16);
    cr_expect_str_eq(schedule(view_at(0, KERF_F32, SHAPE(1000), STRIDES(2)), &h100, NULL, x),
                     "copy rows by elements");
    cr_expect_eq(launch.vector_bytes, 4);
    cr_expect_str_eq(schedule(view_at(2, KERF_F32, SHAPE(1000), NULL), &h100, NULL, x),
                     "copy rows by elements");
    cr_expect_eq(launch.vector_bytes, 2);

    const kerf_tensor truths = view_at(X, KERF_BOOL, SHAPE(1000), NULL);
    cr_expect(strstr(schedule(view_at(1, KERF_BIT, SHAPE(1000), NULL), &h100, NULL, truths), "into words"),
              "%s", launch.name);
    cr_expect(
        strstr(schedule(view_at(0, KERF_BIT, SHAPE(1000), STRIDES(3)), &h100, NULL, truths), "into bits"),
        "%s", launch.name);
}

static int index_bits_for(int64_t rows, int64_t row_stride)
{
    schedule(view_at(0, KERF_U8, SHAPE(rows, 1025), NULL), &h100, NULL,
             view_at(X, KERF_U8, SHAPE(rows, 1025), STRIDES(row_stride, -1)));
    return launch.index_bits;
}

Test(gpu_plan, the_index_width_follows_the_span_as_well_as_the_count)
{
    cr_expect_eq(index_bits_for(1 << 20, 1025), 32);
    cr_expect_eq(index_bits_for(2097153, 0), 64);
    cr_expect_eq(index_bits_for(3, INT64_C(1) << 31), 64);
    cr_expect_eq(index_bits_for(3, -(INT64_C(1) << 30)), 64);
}

static const char *schedule_transpose(int64_t side, const kf_gpu *gpu, const kerf_condition *c)
{
    return schedule(view_at(0, KERF_F32, SHAPE(side, side), NULL), gpu, c,
                    view_at(X, KERF_F32, SHAPE(side, side), STRIDES(1, side)));
}

Test(gpu_plan, a_transpose_leaves_its_rows_if_it_is_large_for_the_device)
{
    const kerf_condition lower = kerf_if_tril(0);
    cr_expect_str_eq(schedule_transpose(4096, &h100, NULL), "copy tiles");
    cr_expect(launch.shared_bytes > 0 && launch.blocks > h100.multiprocessors);
    cr_expect_str_eq(schedule_transpose(4097, &h100, &lower), "select columns");
    cr_expect_str_eq(schedule_transpose(100, &h100, NULL), "copy rows");
    cr_expect_str_eq(schedule_transpose(100, &(kf_gpu){1, h100.shared_bytes}, NULL), "copy tiles");
}

static const char *schedule_flip(kerf_dtype dtype, int64_t length, const kerf_condition *c)
{
    const int64_t rows = (1 << 24) / length;
    return schedule(view_at(0, dtype, SHAPE(rows, length), NULL), &h100, c,
                    view_at(X + 8 * length, dtype, SHAPE(rows, length), STRIDES(length, -1)));
}

Test(gpu_plan, short_rows_go_by_tiles_or_columns_and_whole_sectors_by_rows)
{
    const kerf_tensor mask = view_at(MASK, KERF_BOOL, SHAPE(1), NULL);
    const kerf_condition c = kerf_if_mask(&mask);
    cr_expect_str_eq(schedule_flip(KERF_U8, 3, &c), "mask tiles");
    cr_expect_str_eq(schedule_flip(KERF_F32, 35, &c), "mask columns");
    cr_expect_str_eq(schedule_flip(KERF_F32, 64, &c), "mask fill rows");
    cr_expect_str_eq(schedule_flip(KERF_U8, 1001, &c), "mask fill rows");
}

static const char *schedule_padding(kerf_dtype dtype, int64_t length)
{
    const int64_t rows = (1 << 24) / length;
    const kerf_tensor mask = view_at(MASK, KERF_BOOL, SHAPE(length), NULL);
    const kerf_condition c = kerf_if_mask(&mask);
    return schedule(view_at(0, dtype, SHAPE(rows, length), NULL), &h100, &c,
                    view_at(X, dtype, SHAPE(rows, length), NULL));
}

Test(gpu_plan, ragged_rows_are_joined_if_only_the_condition_has_them)
{
    cr_expect_str_eq(schedule_padding(KERF_BF16, 197), "mask joined rows");
    cr_expect_str_eq(schedule_padding(KERF_BF16, 192), "mask fill rows");
    cr_expect_str_eq(schedule_padding(KERF_BF16, 50257), "mask fill rows");
    cr_expect(((const kf_gpu_rows *)launch.block)->congruent);
}

static const kf_gpu_bounds *bounds_of_transpose(int64_t side)
{
    cr_assert_str_eq(schedule_transpose(side, &h100, NULL), "copy tiles");
    return &((const kf_gpu_tiles *)launch.block)->bounds;
}

Test(gpu_plan, tiles_overlap_only_where_rows_are_not_aligned)
{
    const kf_gpu_bounds *bounds = bounds_of_transpose(4096);
    cr_expect_eq(bounds->run_bytes, bounds->advance_bytes);
    bounds = bounds_of_transpose(4097);
    cr_expect_eq(bounds->run_bytes - bounds->advance_bytes, KF_VECTOR_BYTES - (int)sizeof(float));
    cr_expect_eq(bounds->cut_mask, KF_VECTOR_BYTES - 1);
}

static const char *schedule_erasure(kerf_dtype dtype, kerf_condition c)
{
    const kerf_tensor x = view_at(0, dtype, SHAPE(64, 1024, 1024), NULL);
    return schedule(x, &h100, &c, x);
}

Test(gpu_plan, a_fill_in_place_takes_the_box_kernel_only_where_testing_would_bound_it)
{
    const kerf_bound low = {.constant = 100};
    const kerf_bound high = {.constant = 200};
    const kerf_condition box = kerf_and(kerf_if_band(1, low, high), kerf_if_band(2, low, high));
    cr_expect_str_eq(schedule_erasure(KERF_U8, kerf_if_tril(0)), "fill box");
    cr_expect_str_eq(schedule_erasure(KERF_BF16, box), "fill box");
    cr_expect_str_eq(schedule_erasure(KERF_BF16, kerf_if_tril(0)), "band fill rows, cuts first");
    cr_expect_str_eq(schedule_erasure(KERF_F32, box), "band fill rows, cuts first");
}

static const char *schedule_heads(int64_t heads)
{
    const kerf_tensor x = view_at(0, KERF_BF16, SHAPE(64, heads, 256, 1024), NULL);
    const kerf_tensor mask = view_at(MASK, KERF_BOOL, SHAPE(64, 1, 256, 1024), NULL);
    const kerf_condition c = kerf_if_mask(&mask);
    return schedule(x, &h100, &c, x);
}

/* After one walk over four heads comes the next batch, which has another mask. */
Test(gpu_plan, cuts_go_first_only_if_several_walks_share_the_condition)
{
    cr_expect_str_eq(schedule_heads(32), "mask fill rows, cuts first");
    cr_expect_str_eq(schedule_heads(4), "mask fill rows");
}

/* Copies into three columns and into the next one, whose rows lie some elements apart. */
static bool is_concatenation(int64_t first_column, int64_t row_stride)
{
    const int64_t rows = 1 << 20;
    const kerf_tensor outs[] = {view_at(0, KERF_U8, SHAPE(rows, 3), STRIDES(4, 1)),
                                view_at(first_column, KERF_U8, SHAPE(rows, 1), STRIDES(row_stride, 1))};
    const kerf_tensor parts[] = {view_at(X, KERF_U8, SHAPE(rows, 3), NULL),
                                 view_at(MASK, KERF_U8, SHAPE(rows, 1), NULL)};
    const kf_window_request requests[] = {{.out = &outs[0], .source = &parts[0], .writes = true},
                                          {.out = &outs[1], .source = &parts[1], .writes = true}};
    kf_layout layout;
    return kf_gpu_schedule_concat(&launch, &layout, requests, 2, &h100);
}

Test(gpu_plan, copies_share_a_tile_only_if_their_destinations_make_one_tensor)
{
    cr_expect(is_concatenation(3, 4));
    cr_expect_not(is_concatenation(3, 8));
    cr_expect_not(is_concatenation(7, 4));
}

Test(gpu_plan, a_small_call_is_one_block_with_small_parameters_and_a_middling_one_fills_the_device)
{
    const kerf_tensor mask = view_at(MASK, KERF_BOOL, SHAPE(1), NULL);
    const kerf_condition c = kerf_if_mask(&mask);
    schedule(view_at(0, KERF_F32, SHAPE(16), NULL), &h100, &c, view_at(X, KERF_F32, SHAPE(16), NULL));
    cr_expect(launch.blocks == 1 && launch.used <= KF_SMALL_BLOCK);
    schedule(view_at(0, KERF_F32, SHAPE(1 << 19), NULL), &h100, &c,
             view_at(X, KERF_F32, SHAPE(1 << 19), NULL));
    cr_expect_geq(launch.blocks, h100.multiprocessors);
}

/* As parameters.h defines it. */
static uint64_t value_at(const kf_gpu_space *space, const kf_gpu_operand *operand, uint64_t number)
{
    const kf_far_divider *far = (const kf_far_divider *)((const char *)launch.block + space->far);
    const uint64_t *far_weights = (const uint64_t *)((const char *)launch.block + operand->far_weights);
    const uint64_t low = (uint32_t)number;
    uint64_t value = operand->origin + low * operand->weights[0];
    for (int k = 1; k < KF_NEAR_AXES; k++)
        value +=
            (low * space->near[k - 1].multiplier >> 32 >> space->near[k - 1].shift) * operand->weights[k];
    for (uint32_t k = 0; k < space->far_count; k++) {
        const uint64_t high = (uint64_t)((uint128)number * far[k].multiplier >> 64);
        value += (far[k].multiplier ? high >> far[k].shift : number) * far_weights[k];
    }
    return value;
}

/* Half of the spaces have close to 2^31 points, on either side. */
static kf_layout draw_space(random_source *source)
{
    kf_layout layout = {.rank = (int)between(source, 1, 7), .operand_count = 1};
    const int64_t most =
        INT64_C(1) << (chance(source, 50) ? between(source, 31, 32) : between(source, 1, 60));
    int64_t left = most;
    for (int axis = 0; axis < layout.rank; axis++) {
        const int64_t power = INT64_C(1) << between(source, 0, 12);
        layout.extents[axis] =
            axis + 1 == layout.rank ? left : smaller(larger(power + between(source, -3, 3), 1), left);
        layout.operands[0].strides[axis] = (int64_t)random_bits(source);
        left /= layout.extents[axis];
    }
    return layout;
}

/* A multiplier that is a little off fails first at the last points of the last rows. */
Test(gpu_plan, dividers_are_exact_up_to_the_end_of_any_space)
{
    random_source source = {4};
    int wrong = 0;
    for (int round = 0; round < 50000; round++) {
        const kf_layout layout = draw_space(&source);
        kf_traversal traversal;
        kf_gpu_space space;
        kf_gpu_operand operand;
        kf_launch_begin(&launch);
        kf_traverse_elements(&traversal, &layout);
        kf_encode_space(&launch, &space, &traversal);
        kf_encode_operand(&launch, &operand, &traversal, &layout.operands[0]);
        for (int probe = 0; probe < 8; probe++) {
            uint64_t number = 0;
            uint64_t expected = 0;
            for (int axis = layout.rank - 1; axis >= 0; axis--) {
                const int64_t last = layout.extents[axis] - 1;
                const int64_t indices[] = {last, last, 0, between(&source, 0, last)};
                const uint64_t index = (uint64_t)PICK(&source, indices);
                number = number * (uint64_t)layout.extents[axis] + index;
                expected += index * (uint64_t)layout.operands[0].strides[axis];
            }
            wrong += value_at(&space, &operand, number) != expected;
        }
    }
    cr_expect_eq(wrong, 0);
}

Test(gpu_plan, a_list_of_windows_fills_a_launch_and_then_asks_for_another)
{
    const kerf_tensor cache = view_at(0, KERF_BF16, SHAPE(4, 8, 64, 128), NULL);
    const kerf_tensor values = view_at(X, KERF_BF16, SHAPE(4, 8, 1, 128), NULL);
    const kerf_tensor starts = view_at(MASK, KERF_I32, SHAPE(4, 1, 1, 1), NULL);
    const kerf_window window = {.axis = 2, .start = kerf_of(&starts)};
    kf_window_plan plan;
    cr_assert(kf_plan_window(
        &plan, &(kf_window_request){
                   .out = &cache, .source = &values, .writes = true, .count = 1, .windows = &window}));
    kf_launch_begin(&launch);
    int count = 0;
    while (count < 1000 && kf_gpu_schedule_window(&launch, &plan, &h100))
        count++;
    cr_expect(count >= 16 && count < 1000 && launch.used <= KF_LIST_BLOCK, "%d windows fit", count);
}

/* Every other row of the source starts 8 bytes into a vector, so only every other one starts a walk. */
Test(gpu_plan, the_steps_of_a_walk_count_towards_alignment)
{
    const kerf_tensor out = view_at(0, KERF_F16, SHAPE(4096, 8196), STRIDES(8208, 1));
    const kerf_tensor x = view_at(X, KERF_F16, SHAPE(4096, 8196), NULL);
    kf_window_plan plan;
    cr_assert(kf_plan_window(&plan, &(kf_window_request){.out = &out, .source = &x, .writes = true}));
    kf_launch_begin(&launch);
    cr_assert(kf_gpu_schedule_window(&launch, &plan, &h100));
    const kf_gpu_rows *rows = (const kf_gpu_rows *)launch.block;
    cr_assert(rows->walk == 2 && rows->walk_true % KF_VECTOR_BYTES == 8);
    cr_expect_not(rows->aligned);
}

Test(gpu_plan, one_long_reduction_is_shared_among_blocks)
{
    cr_expect_not(kf_gpu_schedule_tally(&launch, &(kf_tally_plan){.outer = 1, .columns = 1, .length = 1000}));
    cr_expect_eq(launch.blocks, 1);
    cr_expect(kf_gpu_schedule_tally(&launch,
                                    &(kf_tally_plan){.outer = 1, .columns = 1, .length = INT64_C(1) << 33}));
    cr_expect_geq(launch.blocks, h100.multiprocessors);
}

/* Counts x > 0, for a matrix with a small gap after each row. */
static const char *schedule_count(kerf_dtype dtype, int64_t rows, int64_t length, int64_t step, int axis)
{
    const kerf_tensor x = view_at(X, dtype, SHAPE(rows, length), STRIDES(length * kf_abs(step) + 2, step));
    const kerf_tensor out = view_at(0, KERF_I64, SHAPE(axis ? rows : 1, axis ? 1 : length), NULL);
    const kerf_condition c = kerf_if(&x, KERF_GT, kerf_int(0));
    kf_direct_tally_plan plan;
    if (!kf_plan_direct_tally(
            &plan, &(kf_reduce_request){&out, &c, {2, {rows, length}}, 1U << axis, KF_REDUCE_COUNT}, &out))
        return "truths first";
    kf_gpu_schedule_direct_tally(&launch, &plan);
    return launch.name;
}

Test(gpu_plan, a_comparison_is_tallied_directly_where_its_rows_are_nearly_dense)
{
    cr_expect_str_eq(schedule_count(KERF_F16, 1000, 1001, 1, 1), "tally rows");
    cr_expect_str_eq(schedule_count(KERF_F16, 1000, 1001, -3, 1), "tally rows in pieces");
    cr_expect_str_eq(schedule_count(KERF_F16, 1000, 17, 1, 1), "tally short rows");
    cr_expect_str_eq(schedule_count(KERF_F32, 10, 17, 1, 1), "truths first");
    cr_expect_str_eq(schedule_count(KERF_F16, 1000, 100, 40, 1), "truths first");
    cr_expect_str_eq(schedule_count(KERF_F16, 16, 1001, 1, 0), "tally sectors");
    cr_expect_str_eq(schedule_count(KERF_F16, 1000, 1001, 1, 0), "tally sectors in pieces");
    cr_expect_str_eq(schedule_count(KERF_F16, 3, 1001, 1, 0), "truths first");
    cr_expect_str_eq(schedule_count(KERF_F64, 100, 1001, 1, 0), "truths first");
}

/* The tile's rows run along the output, and the input is transposed. */
static const kf_gpu_bit_tiles *schedule_bit_tiles(kerf_dtype dtype, int64_t height, int64_t width)
{
    const kerf_tensor mask = view_at(X, dtype, SHAPE(height, width), STRIDES(1, height));
    const kerf_condition c = kerf_if_mask(&mask);
    const kf_select_plan plan =
        plan_where(view_at(0, KERF_BIT, SHAPE(height, width), NULL), &c, kerf_int(1), kerf_int(0));
    kf_gpu_schedule_select(&launch, &plan, &h100);
    cr_assert_str_eq(launch.name, dtype == KERF_I32 ? "compare bit tiles" : "mask bit tiles");
    return (const kf_gpu_bit_tiles *)launch.block;
}

Test(gpu_plan, transposed_bits_go_by_tiles_that_join_a_short_side)
{
    const kf_gpu_bit_tiles *tiles = schedule_bit_tiles(KERF_BIT, 10000, 10000);
    cr_expect(!tiles->joins_rows && !tiles->joins_columns && tiles->tile_width >= 256 &&
              tiles->tile_height >= 128);
    tiles = schedule_bit_tiles(KERF_BOOL, 1 << 22, 12);
    cr_expect(tiles->joins_rows && !tiles->joins_columns && tiles->tile_height >= 1024);
    tiles = schedule_bit_tiles(KERF_I32, 7, 1 << 22);
    cr_expect(!tiles->joins_rows && tiles->joins_columns && tiles->tile_width >= 1024);
}

/* Flips 4096 rows of pixels in place. */
static bool flips_by_tiles(kerf_dtype dtype, int64_t pixels, int64_t channels)
{
    const kerf_tensor x = view_at(0, dtype, SHAPE(4096, pixels, channels), NULL);
    kerf_tensor image;
    cr_assert_eq(kerf_view_flip(&image, &x, (const int[]){1}, 1), KERF_OK);
    kf_select_plan plan;
    return kf_gpu_schedule_mirror(&launch, &plan, &(kf_select_request){.out = &x, .if_true = kerf_of(&image)},
                                  &h100);
}

Test(gpu_plan, narrow_elements_flip_in_place_by_tiles_if_each_holds_its_own_image)
{
    cr_expect(flips_by_tiles(KERF_U8, 1920, 3));
    cr_expect_not(flips_by_tiles(KERF_U8, 100000, 3));
    cr_expect_not(flips_by_tiles(KERF_F32, 1920, 3));
}

static const char *schedule_halves(kerf_dtype dtype, int64_t half)
{
    const kerf_tensor left = view_at(0, dtype, SHAPE(half), NULL);
    const kerf_tensor right = view_at(2 * half * kf_width(dtype), dtype, SHAPE(half), STRIDES(-1));
    kf_layout layout;
    kf_layout_init(&layout, 1, &half);
    kf_layout_append(&layout, &left);
    kf_layout_append(&layout, &right);
    kf_gpu_schedule_exchange(&launch, &layout);
    return launch.name;
}

Test(gpu_plan, long_rows_of_narrow_elements_are_exchanged_as_vectors_at_any_alignment)
{
    cr_expect_str_eq(schedule_halves(KERF_U8, 1001), "exchange rows");
    cr_expect_str_eq(schedule_halves(KERF_U8, 5), "exchange");
    cr_expect_str_eq(schedule_halves(KERF_F32, 1001), "exchange");
}
