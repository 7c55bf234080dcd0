#include "core/dtype.h"

const kf_dtype_info kf_dtypes[KERF_BIT + 1] = {
    {.name = "no dtype"},
    [KERF_BOOL] = {"bool", KF_TRUTH, .width = 1},
    [KERF_I8] = {"i8", KF_SIGNED, .width = 1},
    [KERF_I16] = {"i16", KF_SIGNED, .width = 2},
    [KERF_I32] = {"i32", KF_SIGNED, .width = 4},
    [KERF_I64] = {"i64", KF_SIGNED, .width = 8},
    [KERF_U8] = {"u8", KF_UNSIGNED, .width = 1},
    [KERF_U16] = {"u16", KF_UNSIGNED, .width = 2},
    [KERF_U32] = {"u32", KF_UNSIGNED, .width = 4},
    [KERF_U64] = {"u64", KF_UNSIGNED, .width = 8},
    [KERF_F16] = {"f16", KF_FLOAT, 2, 16, 10, 0x7bff, true},
    [KERF_BF16] = {"bf16", KF_FLOAT, 2, 16, 7, 0x7f7f, true},
    [KERF_F32] = {"f32", KF_FLOAT, 4, 32, 23, 0x7f7fffff, true},
    [KERF_F64] = {"f64", KF_FLOAT, 8, 64, 52, 0x7fefffffffffffff, true},
    [KERF_F8_E4M3] = {"f8_e4m3", KF_FLOAT, 1, 8, 3, 0x7e, false},
    [KERF_F8_E5M2] = {"f8_e5m2", KF_FLOAT, 1, 8, 2, 0x7b, true},
    [KERF_C64] = {"c64", KF_COMPLEX, 8, 32, 23, 0x7f7fffff, true},
    [KERF_C128] = {"c128", KF_COMPLEX, 16, 64, 52, 0x7fefffffffffffff, true},
    [KERF_BIT] = {"bit", KF_TRUTH, .width = 0},
};

const char *kerf_dtype_name(kerf_dtype dtype)
{
    return kf_dtypes[kf_is_dtype(dtype) ? dtype : 0].name;
}

int kerf_dtype_bits(kerf_dtype dtype)
{
    if (!kf_is_dtype(dtype))
        return 0;
    return dtype == KERF_BIT ? 1 : 8 * kf_width(dtype);
}
