#include "conform/format.h"

#include <math.h>

static const int mantissa_bits[KERF_BIT + 1] = {
    [KERF_F8_E5M2] = 2, [KERF_F8_E4M3] = 3, [KERF_BF16] = 7, [KERF_F16] = 10,
    [KERF_F32] = 23,    [KERF_C64] = 23,    [KERF_F64] = 52, [KERF_C128] = 52,
};

bool is_truth(kerf_dtype dtype)
{
    return dtype == KERF_BOOL || dtype == KERF_BIT;
}

bool is_signed(kerf_dtype dtype)
{
    return dtype >= KERF_I8 && dtype <= KERF_I64;
}

bool is_complex(kerf_dtype dtype)
{
    return dtype == KERF_C64 || dtype == KERF_C128;
}

bool is_floating(kerf_dtype dtype)
{
    return mantissa_bits[dtype] > 0;
}

int part_bits(kerf_dtype dtype)
{
    return kerf_dtype_bits(dtype) / (is_complex(dtype) ? 2 : 1);
}

uint64_t sign_bit(kerf_dtype dtype)
{
    return UINT64_C(1) << (part_bits(dtype) - 1);
}

uint64_t largest_bits(kerf_dtype dtype)
{
    const uint64_t reserved = dtype == KERF_F8_E4M3 ? 1 : UINT64_C(1) << mantissa_bits[dtype];
    return sign_bit(dtype) - 1 - reserved;
}

/* The power of two that is the smallest denormal. */
static int lowest_exponent(kerf_dtype dtype)
{
    return 2 - (1 << (part_bits(dtype) - mantissa_bits[dtype] - 2)) - mantissa_bits[dtype];
}

double decode_float(kerf_dtype dtype, uint64_t bits)
{
    const uint64_t magnitude = bits & (sign_bit(dtype) - 1);
    const int biased = (int)(magnitude >> mantissa_bits[dtype]);
    const int scale = biased > 0 ? biased - 1 : 0;
    double value = NAN;
    if (magnitude <= largest_bits(dtype))
        value = ldexp((double)(magnitude - ((uint64_t)scale << mantissa_bits[dtype])),
                      lowest_exponent(dtype) + scale);
    else if (magnitude == largest_bits(dtype) + 1 && dtype != KERF_F8_E4M3)
        value = INFINITY;
    return bits & sign_bit(dtype) ? -value : value;
}

uint64_t encode_float(kerf_dtype dtype, double value)
{
    const uint64_t sign = signbit(value) ? sign_bit(dtype) : 0;
    if (isnan(value))
        return sign | (sign_bit(dtype) - 1);
    if (isinf(value))
        return sign | (largest_bits(dtype) + 1);
    const int excess = value == 0 ? 0 : ilogb(value) - mantissa_bits[dtype] - lowest_exponent(dtype);
    const int scale = excess > 0 ? excess : 0;
    const uint64_t significand = (uint64_t)ldexp(fabs(value), -lowest_exponent(dtype) - scale);
    return sign | (significand + ((uint64_t)scale << mantissa_bits[dtype]));
}

uint64_t truncated(kerf_dtype dtype, uint64_t bits)
{
    return bits & (2 * sign_bit(dtype) - 1);
}

int64_t sign_extended(kerf_dtype dtype, uint64_t bits)
{
    return (int64_t)((truncated(dtype, bits) ^ sign_bit(dtype)) - sign_bit(dtype));
}

uint64_t load_bits(const unsigned char *memory, int64_t first_bit, int bits)
{
    const unsigned char *byte = memory + first_bit / 8;
    uint64_t value = bits == 1 ? *byte >> first_bit % 8 & 1U : 0;
    for (int i = 0; i < bits / 8; i++)
        value |= (uint64_t)byte[i] << 8 * i;
    return value;
}

void store_bits(unsigned char *memory, int64_t first_bit, int bits, uint64_t value)
{
    unsigned char *byte = memory + first_bit / 8;
    if (bits == 1)
        *byte = (unsigned char)((*byte & ~(1U << first_bit % 8)) | (value & 1U) << first_bit % 8);
    for (int i = 0; i < bits / 8; i++)
        byte[i] = (unsigned char)(value >> 8 * i);
}
