#include <string.h>

#include "support/backends.h"
#include "support/ledger.h"

#ifdef KF_HAVE_DLPACK
#include <dlpack/dlpack.h>

/* Another library's tensor of 2 x 3 floats, which counts the calls of its deleter. */
typedef struct producer {
    DLManagedTensorVersioned managed;
    float values[7];
    int64_t shape[2];
    int deleted;
} producer;

static void count_deletion(DLManagedTensorVersioned *managed)
{
    ((producer *)managed->manager_ctx)->deleted++;
}

static DLManagedTensorVersioned *produce(producer *p)
{
    *p = (producer){.values = {-1, 0, 1, 2, 3, 4, 5}, .shape = {2, 3}};
    p->managed = (DLManagedTensorVersioned){
        .version = {1, 0},
        .manager_ctx = p,
        .deleter = count_deletion,
        .dl_tensor = {p->values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, p->shape, NULL, sizeof(float)},
    };
    return &p->managed;
}

static void expect_values(kerf_context *ctx, const kerf_tensor *t, const float *expected)
{
    float values[6];
    cr_assert(kerf_element_count(t) == 6);
    ASSERT_OK(kerf_download(ctx, values, t));
    for (int i = 0; i < 6; i++)
        cr_expect(values[i] == expected[i], "element %d is %g, not %g", i, values[i], expected[i]);
}

Test(dlpack, import_adds_the_byte_offset_and_accepts_null_strides)
{
    kerf_context *ctx = open_context(KERF_CPU);
    producer p;
    kerf_tensor t, second;
    ASSERT_OK(kerf_from_dlpack(ctx, &t, produce(&p)));
    cr_expect(t.data == &p.values[1] && t.strides[0] == 3 && t.strides[1] == 1);
    expect_values(ctx, &t, (const float[]){0, 1, 2, 3, 4, 5});

    ASSERT_OK(kerf_retain(&second, &t));
    kerf_context_destroy(ctx);
    kerf_release(&t);
    cr_expect(p.deleted == 0);
    kerf_release(&second);
    cr_expect(p.deleted == 1);
}

Test(dlpack, import_keeps_signed_strides_and_the_read_only_flag)
{
    kerf_context *ctx = open_context(KERF_CPU);
    producer p;
    produce(&p)->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    p.managed.deleter = NULL;
    p.managed.dl_tensor.strides = (int64_t[]){-1, 2};
    kerf_tensor t;
    ASSERT_OK(kerf_from_dlpack(ctx, &t, &p.managed));
    expect_values(ctx, &t, (const float[]){0, 2, 4, -1, 1, 3});
    cr_expect(kerf_fill(ctx, &t, kerf_int(9)) == KERF_ERROR_ARGUMENT);
    cr_expect_str_eq(kerf_last_error(), "kerf_fill: out is read-only");
    kerf_release(&t);
    kerf_context_destroy(ctx);
}

Test(dlpack, only_a_copy_is_reused)
{
    kerf_context *ctx = open_context(KERF_CPU);
    for (int copied = 0; copied <= 1; copied++) {
        producer p;
        produce(&p)->flags = copied ? DLPACK_FLAG_BITMASK_IS_COPIED : 0;
        kerf_tensor x;
        ASSERT_OK(kerf_from_dlpack(ctx, &x, &p.managed));
        kerf_tensor y = kerf_reuse(&x, KERF_F32);
        ASSERT_OK(kerf_tril(ctx, &y, &x, 0, kerf_int(9)));
        expect_values(ctx, &y, (const float[]){0, 9, 9, 3, 4, 9});
        cr_expect(p.values[2] == (copied ? 9 : 1) && p.deleted == !copied);
        kerf_release(&y);
        cr_expect(p.deleted == 1);
    }
    kerf_context_destroy(ctx);
}

static void expect_refusal(const kerf_context *ctx, producer *p, kerf_status status, const char *message)
{
    kerf_tensor t = {.rank = 77};
    cr_expect(kerf_from_dlpack(ctx, &t, &p->managed) == status, "%s", message);
    cr_expect(strstr(kerf_last_error(), message), "%s", kerf_last_error());
    cr_expect(p->deleted == 1 && t.rank == 77, "%s", message);
}

Test(dlpack, a_refused_import_calls_the_deleter)
{
    kerf_context *ctx = open_context(KERF_CPU);
    producer p;
    produce(&p)->version.major = 2;
    expect_refusal(ctx, &p, KERF_ERROR_ARGUMENT, "kerf_from_dlpack: source has DLPack version 2.0, not 1.x");
    produce(&p)->dl_tensor.dtype.lanes = 4;
    expect_refusal(ctx, &p, KERF_ERROR_DTYPE, "type code 2, 32 bits and 4 lanes");
    produce(&p)->dl_tensor.dtype = (DLDataType){kDLFloat8_e4m3fnuz, 8, 1};
    expect_refusal(ctx, &p, KERF_ERROR_DTYPE, "type code 11, 8 bits and 1 lanes");
    produce(&p)->dl_tensor.device = (DLDevice){kDLCUDA, 1};
    expect_refusal(ctx, &p, KERF_ERROR_DEVICE,
                   "device 1 of DLPack type 2, but the context's device is the host");
    produce(&p)->dl_tensor.ndim = 13;
    expect_refusal(ctx, &p, KERF_ERROR_SHAPE, "source");
    produce(&p)->dl_tensor.strides = (int64_t[]){INT64_MAX, 1};
    expect_refusal(ctx, &p, KERF_ERROR_SHAPE, "the span of source");
    produce(&p)->dl_tensor.data = NULL;
    expect_refusal(ctx, &p, KERF_ERROR_ARGUMENT, "the data of source of shape [2, 3] is NULL");
    produce(&p);
    expect_refusal(NULL, &p, KERF_ERROR_ARGUMENT, "ctx is NULL");

    cr_expect(kerf_from_dlpack(ctx, NULL, produce(&p)) == KERF_ERROR_ARGUMENT && p.deleted == 1);
    cr_expect(kerf_from_dlpack(ctx, &(kerf_tensor){0}, NULL) == KERF_ERROR_ARGUMENT);
    cr_expect_str_eq(kerf_last_error(), "kerf_from_dlpack: source is NULL");
    kerf_context_destroy(ctx);
}

Test(dlpack, every_dtype_but_bits_has_its_code)
{
    /* Code and bits, as DLPack's specification numbers them. */
    static const uint8_t expected[KERF_BIT][2] = {
        [KERF_BOOL] = {6, 8},  [KERF_I8] = {0, 8},       [KERF_I16] = {0, 16},     [KERF_I32] = {0, 32},
        [KERF_I64] = {0, 64},  [KERF_U8] = {1, 8},       [KERF_U16] = {1, 16},     [KERF_U32] = {1, 32},
        [KERF_U64] = {1, 64},  [KERF_F16] = {2, 16},     [KERF_BF16] = {4, 16},    [KERF_F32] = {2, 32},
        [KERF_F64] = {2, 64},  [KERF_F8_E4M3] = {10, 8}, [KERF_F8_E5M2] = {12, 8}, [KERF_C64] = {5, 64},
        [KERF_C128] = {5, 128}};
    kerf_context *ctx = open_context(KERF_CPU);
    const double element[2] = {0};
    kerf_tensor x, back;
    DLManagedTensorVersioned *exported = NULL;
    for (kerf_dtype dtype = KERF_BOOL; dtype < KERF_BIT; dtype++) {
        ASSERT_OK(kerf_wrap_const(ctx, &x, element, dtype, 0, NULL, NULL));
        ASSERT_OK(kerf_to_dlpack(&exported, &x));
        const DLDataType type = exported->dl_tensor.dtype;
        cr_expect(type.code == expected[dtype][0] && type.bits == expected[dtype][1] && type.lanes == 1, "%s",
                  kerf_dtype_name(dtype));
        cr_expect(exported->dl_tensor.strides && exported->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
        ASSERT_OK(kerf_from_dlpack(ctx, &back, exported));
        cr_expect(back.dtype == dtype && back.data == element && back.rank == 0);
        kerf_release(&back);
    }
    ASSERT_OK(kerf_wrap_const(ctx, &x, element, KERF_BIT, 0, NULL, NULL));
    cr_expect(kerf_to_dlpack(&exported, &x) == KERF_ERROR_DTYPE);
    cr_expect(kerf_to_dlpack(&exported, NULL) == KERF_ERROR_ARGUMENT);
    cr_expect(kerf_to_dlpack(NULL, &x) == KERF_ERROR_ARGUMENT);
    kerf_context_destroy(ctx);
}

static void round_trip(kerf_backend backend)
{
    kerf_context *ctx = open_context(backend);
    static ledger accounts;
    ledger_install(&accounts, ctx, backend);
    kerf_tensor x, view, back;
    ASSERT_OK(
        kerf_from_host(ctx, &x, (const float[]){0, 1, 2, 3, 4, 5}, KERF_F32, 2, (const int64_t[]){2, 3}));
    ASSERT_OK(kerf_view_flip(&view, &x, (const int[]){1}, 1));
    DLManagedTensorVersioned *exported = NULL;
    ASSERT_OK(kerf_to_dlpack(&exported, &view));
    kerf_release(&x);
    cr_expect(accounts.live == 1);

    const DLTensor *t = &exported->dl_tensor;
    cr_expect(exported->version.major == 1 && exported->flags == 0);
    cr_expect(t->device.device_type == (backend == KERF_CUDA ? kDLCUDA : kDLCPU) && t->device.device_id == 0);
    cr_expect(t->data == view.data && t->byte_offset == 0 && t->ndim == 2);
    cr_expect(t->shape[0] == 2 && t->shape[1] == 3 && t->strides[0] == 3 && t->strides[1] == -1);

    ASSERT_OK(kerf_from_dlpack(ctx, &back, exported));
    expect_values(ctx, &back, (const float[]){2, 1, 0, 5, 4, 3});
    kerf_release(&back);
    cr_expect(accounts.live == 0);

    ASSERT_OK(kerf_alloc(ctx, &x, KERF_U8, 2, (const int64_t[]){3, 0}));
    ASSERT_OK(kerf_to_dlpack(&exported, &x));
    cr_expect(!exported->dl_tensor.data);
    ASSERT_OK(kerf_from_dlpack(ctx, &back, exported));
    cr_expect(back.shape[0] == 3 && back.shape[1] == 0);
    kerf_release(&back);
    kerf_release(&x);
    kerf_context_destroy(ctx);
}
TEST_ON_FAST_BACKENDS(dlpack_export_holds_a_reference, round_trip)

#else

Test(dlpack, says_that_it_was_left_out)
{
    cr_expect(kerf_to_dlpack(NULL, NULL) == KERF_ERROR_UNAVAILABLE);
    cr_expect(kerf_from_dlpack(NULL, NULL, NULL) == KERF_ERROR_UNAVAILABLE);
    cr_expect(strstr(kerf_last_error(), "kerf_from_dlpack: this library was built without DLPack"));
}

#endif
