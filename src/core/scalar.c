/* All arithmetic here is on integers, so the caller's rounding and flush-to-zero modes cannot reach it. */
#include "core/scalar.h"

#include <string.h>

#include "core/dtype.h"
#include "core/portable.h"

typedef enum number_class { FINITE, INFINITE, NOT_A_NUMBER } number_class;

/* A finite number is mantissa * 2^exponent. A NaN's mantissa is its payload, aligned to the top. */
typedef struct number {
    number_class class;
    bool negative;
    int exponent;
    uint64_t mantissa;
} number;

/* What a dtype has in place of a number. side is 0 if the bits count as the number itself. Otherwise they are
   its neighbour, and side says whether the number lies above (1) or below (-1). */
typedef struct stand_in {
    uint64_t bits;
    int side;
    bool underflowed;
} stand_in;

/* The two commonest entries of kf_dtypes, where the compiler can see them. */
static const kf_dtype_info f32_format = {"f32", KF_FLOAT, 4, 32, 23, 0x7f7fffff, true};
static const kf_dtype_info f64_format = {"f64", KF_FLOAT, 8, 64, 52, 0x7fefffffffffffff, true};

static uint64_t low_bits(int count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static int exponent_bias(const kf_dtype_info *format)
{
    return (1 << (format->part_bits - format->mantissa_bits - 2)) - 1;
}

static inline number from_float_bits(uint64_t bits, const kf_dtype_info *format)
{
    const int places = format->mantissa_bits;
    const uint64_t magnitude = bits & low_bits(format->part_bits - 1);
    const uint64_t fraction = bits & low_bits(places);
    const bool negative = magnitude != bits;
    if (magnitude > format->largest)
        return (number){fraction ? NOT_A_NUMBER : INFINITE, negative, 0, fraction << (64 - places)};
    const int field = (int)(magnitude >> places);
    return (number){FINITE, negative, (field ? field : 1) - exponent_bias(format) - places,
                    fraction | (uint64_t)(field != 0) << places};
}

static inline number from_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return from_float_bits(bits, &f64_format);
}

static number finite_end(const kf_dtype_info *type, bool lowest)
{
    const int bits = 8 * type->width;
    switch (type->family) {
    case KF_TRUTH:
        return (number){.mantissa = !lowest};
    case KF_UNSIGNED:
        return (number){.mantissa = lowest ? 0 : low_bits(bits)};
    case KF_SIGNED:
        return (number){.negative = lowest, .mantissa = low_bits(bits - 1) + lowest};
    default:
        return from_float_bits(type->largest | (uint64_t)lowest << (type->part_bits - 1), type);
    }
}

static number real_part(kerf_value scalar, const kf_dtype_info *type)
{
    switch (scalar.kind) {
    case KERF_VALUE_INT:
        return (number){.negative = scalar.as.integer < 0,
                        .mantissa = scalar.as.integer < 0 ? -scalar.as.natural : scalar.as.natural};
    case KERF_VALUE_UINT:
        return (number){.mantissa = scalar.as.natural};
    case KERF_VALUE_LOWEST:
    case KERF_VALUE_HIGHEST:
        return finite_end(type, scalar.kind == KERF_VALUE_LOWEST);
    default:
        return from_double(scalar.as.parts[0]);
    }
}

static number imaginary_part(kerf_value scalar)
{
    return scalar.kind == KERF_VALUE_COMPLEX ? from_double(scalar.as.parts[1]) : (number){.class = FINITE};
}

/* value / 2^shift, to nearest even. */
static uint64_t shift_rounding(uint64_t value, int shift)
{
    if (shift <= 0)
        return value << -shift;
    if (shift > 64)
        return 0;
    const uint64_t half = UINT64_C(1) << (shift - 1);
    const uint64_t quotient = value >> 1 >> (shift - 1);
    const uint64_t rest = value & low_bits(shift);
    return quotient + (rest > half || (rest == half && (quotient & 1)));
}

static uint64_t nan_magnitude(uint64_t payload, const kf_dtype_info *format)
{
    const int places = format->mantissa_bits;
    const uint64_t quiet = format->part_bits == 64 ? 0 : UINT64_C(1) << (places - 1);
    return (format->largest + 1) | quiet | payload >> (64 - places);
}

static inline stand_in to_float(number n, const kf_dtype_info *format)
{
    const uint64_t sign = (uint64_t)n.negative << (format->part_bits - 1);
    const int outwards = n.negative ? -1 : 1;
    const stand_in overflowed = {sign | format->largest, outwards, false};
    if (n.class == NOT_A_NUMBER)
        return (stand_in){.bits = sign | nan_magnitude(n.mantissa, format)};
    if (n.class == INFINITE)
        return format->has_infinity ? (stand_in){.bits = sign | (format->largest + 1)} : overflowed;
    if (n.mantissa == 0)
        return (stand_in){.bits = sign};

    /* The leading 1 of a normal number, and any carry from rounding, add into the exponent field. */
    const int bias = exponent_bias(format);
    const int top = (int)kf_max(63 - __builtin_clzll(n.mantissa) + n.exponent, 1 - bias);
    const uint64_t magnitude = ((uint64_t)(top + bias - 1) << format->mantissa_bits) +
                               shift_rounding(n.mantissa, top - format->mantissa_bits - n.exponent);
    if (magnitude > format->largest)
        return overflowed;
    return (stand_in){sign | magnitude, magnitude ? 0 : outwards, magnitude == 0};
}

static stand_in to_integer(number n, const kf_dtype_info *type)
{
    const uint64_t end = finite_end(type, n.negative).mantissa;
    uint64_t whole = end;
    bool exact = false;
    if (n.class == FINITE && n.exponent <= 0) {
        whole = n.exponent > -64 ? n.mantissa >> -n.exponent : 0;
        exact = (n.mantissa & low_bits(-n.exponent)) == 0;
    } else if (n.class == FINITE && n.exponent <= __builtin_clzll(n.mantissa)) {
        whole = n.mantissa << n.exponent;
        exact = true;
    }
    if (whole > end) {
        whole = end;
        exact = false;
    }
    const int outwards = n.negative ? -1 : 1;
    return (stand_in){.bits = n.negative ? -whole : whole, .side = exact ? 0 : outwards};
}

static bool is_zero(number n)
{
    return n.class == FINITE && n.mantissa == 0;
}

/* A whole scalar in a dtype. */
typedef struct conversion {
    kf_element element;
    int side; /* as for one number; for complex numbers only whether it is 0 means anything */
    bool storable;
    bool has_nan;
} conversion;

__attribute__((noinline)) static conversion convert(const kerf_value *scalar, kerf_dtype dtype)
{
    const kf_dtype_info *type = &kf_dtypes[dtype];
    const number re = real_part(*scalar, type);
    const number im = imaginary_part(*scalar);
    const stand_in first = type->family >= KF_FLOAT ? to_float(re, type) : to_integer(re, type);
    const stand_in second =
        type->family == KF_COMPLEX ? to_float(im, type) : (stand_in){.side = !is_zero(im)};

    conversion result = {
        .side = first.side ? first.side : second.side,
        .storable = (!first.side || first.underflowed) && (!second.side || second.underflowed),
        .has_nan = re.class == NOT_A_NUMBER || im.class == NOT_A_NUMBER,
    };
    if (dtype == KERF_C128)
        result.element = (kf_element){{first.bits, second.bits}};
    else if (dtype == KERF_C64)
        result.element = kf_repeated(first.bits | second.bits << 32, type->width);
    else
        result.element = kf_repeated(first.bits, (int)kf_max(type->width, 1));
    return result;
}

/* The common way from a double to a real float: to an infinity or a zero, or rounded to a normal number.
   Returns false if it takes another. */
KF_ALWAYS_INLINE bool round_plainly(kf_element *element, const kerf_value *scalar,
                                    const kf_dtype_info *format)
{
    if (scalar->kind != KERF_VALUE_FLOAT || format->family != KF_FLOAT)
        return false;
    const int places = f64_format.mantissa_bits;
    const uint64_t given = scalar->as.natural & INT64_MAX;
    const uint64_t excess = (uint64_t)(exponent_bias(&f64_format) - exponent_bias(format)) << places;
    uint64_t magnitude = 0;
    if (given == f64_format.largest + 1 && format->has_infinity) {
        magnitude = format->largest + 1;
    } else if (given != 0) {
        magnitude = shift_rounding(given - excess, places - format->mantissa_bits);
        if (given >> places <= excess >> places || magnitude > format->largest)
            return false;
    }
    *element = kf_repeated(scalar->as.natural >> 63 << (format->part_bits - 1) | magnitude, format->width);
    return true;
}

KF_ALWAYS_INLINE bool convert_plainly(kf_element *element, const kerf_value *scalar, kerf_dtype dtype)
{
    return dtype == KERF_F32 ? round_plainly(element, scalar, &f32_format)
                             : round_plainly(element, scalar, &kf_dtypes[dtype]);
}

bool kf_scalar_round(kf_element *element, const kerf_value *scalar, kerf_dtype dtype)
{
    if (convert_plainly(element, scalar, dtype))
        return true;
    const conversion converted = convert(scalar, dtype);
    *element = converted.element;
    return converted.storable;
}

__attribute__((noinline)) static kf_scalar_test compare_fully(kf_element *element, kerf_relation relation,
                                                              const kerf_value *scalar, kerf_dtype dtype)
{
    const conversion converted = convert(scalar, dtype);
    const bool is_equality = relation == KERF_EQ || relation == KERF_NE;
    *element = converted.element;
    if (converted.has_nan || (converted.side && is_equality))
        return (kf_scalar_test){.is_fixed = true, .answer = relation == KERF_NE};

    /* No element lies between the scalar and its neighbour. */
    const bool wants_less = relation == KERF_LT || relation == KERF_LE;
    if (converted.side > 0)
        relation = wants_less ? KERF_LE : KERF_GT;
    else if (converted.side < 0)
        relation = wants_less ? KERF_LT : KERF_GE;
    return (kf_scalar_test){.relation = relation};
}

kf_scalar_test kf_scalar_compare(kf_element *element, kerf_relation relation, const kerf_value *scalar,
                                 kerf_dtype dtype)
{
    return convert_plainly(element, scalar, dtype) ? (kf_scalar_test){.relation = relation}
                                                   : compare_fully(element, relation, scalar, dtype);
}

double kf_scalar_as_compared(kerf_value scalar, kerf_dtype dtype)
{
    const kf_dtype_info *type = &kf_dtypes[dtype];
    number n = real_part(scalar, type);
    if (type->family == KF_FLOAT) {
        const stand_in rounded = to_float(n, type);
        if (!rounded.side)
            n = from_float_bits(rounded.bits, type);
    }
    const uint64_t bits = to_float(n, &kf_dtypes[KERF_F64]).bits;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
