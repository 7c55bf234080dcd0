#include "cpu/reference/number.h"

#include <math.h>
#include <string.h>

#include "core/dtype.h"

typedef enum ordering { LESS, EQUAL, GREATER, UNORDERED } ordering;

static uint64_t low_bits(int count)
{
    return count == 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static uint64_t sign_bit(const kf_dtype_info *format)
{
    return UINT64_C(1) << (format->part_bits - 1);
}

static kf_number of_integer(uint64_t bits, int bit_count, bool is_signed)
{
    const bool negative = is_signed && bits > low_bits(bit_count - 1);
    return (kf_number){.significand = negative ? -bits & low_bits(bit_count) : bits, .negative = negative};
}

/* Reads an exponent and a mantissa as a finite number, even past the format's largest. */
static kf_number of_magnitude(uint64_t magnitude, const kf_dtype_info *format)
{
    const int mantissa_bits = format->mantissa_bits;
    const int bias = (1 << (format->part_bits - mantissa_bits - 2)) - 1;
    const int biased = (int)(magnitude >> mantissa_bits);
    const uint64_t leading_one = UINT64_C(1) << mantissa_bits;
    const uint64_t mantissa = magnitude & (leading_one - 1);
    if (biased == 0)
        return (kf_number){.significand = mantissa, .exponent = 1 - bias - mantissa_bits};
    return (kf_number){.significand = mantissa + leading_one, .exponent = biased - bias - mantissa_bits};
}

static kf_number of_float(uint64_t bits, const kf_dtype_info *format)
{
    const uint64_t magnitude = bits & ~sign_bit(format);
    kf_number number;
    if (magnitude <= format->largest)
        number = of_magnitude(magnitude, format);
    else if (format->has_infinity && magnitude == format->largest + 1)
        number = (kf_number){.kind = KF_NUMBER_INFINITE};
    else
        number = (kf_number){.kind = KF_NUMBER_NAN, .significand = bits << (64 - format->mantissa_bits)};
    number.negative = bits != magnitude;
    return number;
}

static kf_number of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return of_float(bits, &kf_dtypes[KERF_F64]);
}

kf_complex_number kf_number_of_element(kf_raw element, kerf_dtype dtype)
{
    const kf_dtype_info *info = &kf_dtypes[dtype];
    switch (info->family) {
    case KF_TRUTH:
        return (kf_complex_number){.re.significand = element.low != 0};
    case KF_SIGNED:
    case KF_UNSIGNED:
        return (kf_complex_number){.re = of_integer(element.low, 8 * info->width, info->family == KF_SIGNED)};
    case KF_FLOAT:
        return (kf_complex_number){.re = of_float(element.low, info)};
    default:
        return (kf_complex_number){of_float(element.low & low_bits(info->part_bits), info),
                                   of_float(dtype == KERF_C64 ? element.low >> 32 : element.high, info)};
    }
}

static bool is_zero(kf_number number)
{
    return number.kind == KF_NUMBER_FINITE && number.significand == 0;
}

static ordering order_of(uint64_t a, uint64_t b)
{
    if (a == b)
        return EQUAL;
    return a < b ? LESS : GREATER;
}

static ordering order_magnitudes(kf_number a, kf_number b)
{
    if (a.kind == KF_NUMBER_INFINITE || b.kind == KF_NUMBER_INFINITE)
        return order_of(a.kind == KF_NUMBER_INFINITE, b.kind == KF_NUMBER_INFINITE);
    if (is_zero(a) || is_zero(b))
        return order_of(a.significand, b.significand);
    const int a_shift = __builtin_clzll(a.significand);
    const int b_shift = __builtin_clzll(b.significand);
    if (a.exponent - a_shift != b.exponent - b_shift)
        return a.exponent - a_shift < b.exponent - b_shift ? LESS : GREATER;
    return order_of(a.significand << a_shift, b.significand << b_shift);
}

static ordering order(kf_number a, kf_number b)
{
    if (a.kind == KF_NUMBER_NAN || b.kind == KF_NUMBER_NAN)
        return UNORDERED;
    if (is_zero(a) && is_zero(b))
        return EQUAL;
    if (a.negative != b.negative)
        return a.negative ? LESS : GREATER;
    return a.negative ? order_magnitudes(b, a) : order_magnitudes(a, b);
}

bool kf_numbers_relate(kf_complex_number a, kerf_relation relation, kf_complex_number b)
{
    const ordering found = order(a.im, b.im) == EQUAL ? order(a.re, b.re) : UNORDERED;
    switch (relation) {
    case KERF_EQ:
        return found == EQUAL;
    case KERF_NE:
        return found != EQUAL;
    case KERF_LT:
        return found == LESS;
    case KERF_LE:
        return found == LESS || found == EQUAL;
    case KERF_GT:
        return found == GREATER;
    default:
        return found == GREATER || found == EQUAL;
    }
}

/* Searches for the two neighbours of a finite number, and takes the nearer, or the even one on a tie. The
   result is above format->largest on overflow. */
static uint64_t nearest_magnitude(kf_number number, const kf_dtype_info *format)
{
    uint64_t below = 0;
    uint64_t above = format->largest + 1;
    while (above - below > 1) {
        const uint64_t middle = below + (above - below) / 2;
        if (order_magnitudes(of_magnitude(middle, format), number) == GREATER)
            above = middle;
        else
            below = middle;
    }
    kf_number halfway = of_magnitude(below, format);
    halfway.significand = 2 * halfway.significand + 1;
    halfway.exponent -= 1;
    const ordering side = order_magnitudes(number, halfway);
    return side == LESS || (side == EQUAL && below % 2 == 0) ? below : above;
}

/* A NaN keeps its sign and the top of its payload, and is quiet once narrowed. */
static uint64_t nan_magnitude(kf_number number, const kf_dtype_info *format)
{
    const uint64_t quiet = format->part_bits < 64 ? UINT64_C(1) << (format->mantissa_bits - 1) : 0;
    return (format->largest + 1) | quiet | number.significand >> (64 - format->mantissa_bits);
}

static uint64_t to_float(kf_number number, const kf_dtype_info *format)
{
    const uint64_t sign = number.negative ? sign_bit(format) : 0;
    if (number.kind == KF_NUMBER_NAN)
        return sign | nan_magnitude(number, format);
    if (number.kind == KF_NUMBER_INFINITE)
        return sign | (format->largest + 1);
    return sign | nearest_magnitude(number, format);
}

static uint64_t to_integer(kf_number number, int bit_count)
{
    if (is_zero(number))
        return 0;
    const uint64_t magnitude =
        number.exponent < 0 ? number.significand >> -number.exponent : number.significand << number.exponent;
    return (number.negative ? -magnitude : magnitude) & low_bits(bit_count);
}

static kf_raw end_of_range(bool highest, kerf_dtype dtype)
{
    const kf_dtype_info *info = &kf_dtypes[dtype];
    switch (info->family) {
    case KF_TRUTH:
        return (kf_raw){.low = highest};
    case KF_UNSIGNED:
        return (kf_raw){.low = highest ? low_bits(8 * info->width) : 0};
    case KF_SIGNED:
        return (kf_raw){.low = low_bits(8 * info->width - 1) + !highest};
    default:
        return (kf_raw){.low = info->largest | (highest ? 0 : sign_bit(info))};
    }
}

static kf_complex_number true_value(kerf_value scalar, kerf_dtype dtype)
{
    switch (scalar.kind) {
    case KERF_VALUE_FLOAT:
        return (kf_complex_number){.re = of_double(scalar.as.real)};
    case KERF_VALUE_INT:
        return (kf_complex_number){.re = of_integer((uint64_t)scalar.as.integer, 64, true)};
    case KERF_VALUE_UINT:
        return (kf_complex_number){.re = of_integer(scalar.as.natural, 64, false)};
    case KERF_VALUE_COMPLEX:
        return (kf_complex_number){of_double(scalar.as.parts[0]), of_double(scalar.as.parts[1])};
    default:
        return kf_number_of_element(end_of_range(scalar.kind == KERF_VALUE_HIGHEST, dtype), dtype);
    }
}

static kf_number part_as_compared(kf_number part, const kf_dtype_info *format)
{
    if (part.kind != KF_NUMBER_FINITE)
        return part;
    const kf_number rounded = of_float(to_float(part, format), format);
    return rounded.kind != KF_NUMBER_FINITE || is_zero(rounded) ? part : rounded;
}

kf_complex_number kf_number_as_compared(kerf_value scalar, kerf_dtype dtype)
{
    const kf_dtype_info *info = &kf_dtypes[dtype];
    const kf_complex_number value = true_value(scalar, dtype);
    if (info->family != KF_FLOAT && info->family != KF_COMPLEX)
        return value;
    return (kf_complex_number){part_as_compared(value.re, info), part_as_compared(value.im, info)};
}

kf_raw kf_number_as_stored(kerf_value scalar, kerf_dtype dtype)
{
    const kf_dtype_info *info = &kf_dtypes[dtype];
    const kf_complex_number value = true_value(scalar, dtype);
    if (dtype == KERF_C128)
        return (kf_raw){to_float(value.re, info), to_float(value.im, info)};
    if (dtype == KERF_C64)
        return (kf_raw){.low = to_float(value.re, info) | to_float(value.im, info) << 32};
    if (info->family == KF_FLOAT)
        return (kf_raw){.low = to_float(value.re, info)};
    return (kf_raw){.low = to_integer(value.re, kerf_dtype_bits(dtype))};
}

double kf_number_to_double(kf_number number)
{
    if (number.kind == KF_NUMBER_NAN)
        return NAN;
    const double magnitude =
        number.kind == KF_NUMBER_INFINITE ? INFINITY : ldexp((double)number.significand, number.exponent);
    return number.negative ? -magnitude : magnitude;
}
