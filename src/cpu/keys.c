#include "cpu/keys.h"

/* Ranks are keys moved so that they order as unsigned numbers. */
typedef struct ranks {
    uint64_t lowest, highest; /* of the dtype, without NaNs */
    uint64_t first, last;     /* of the elements that equal a value, which are two if it is a float's zero */
} ranks;

static bool rank_float(ranks *r, uint64_t bits, uint64_t sign, const kf_dtype_info *dtype)
{
    const uint64_t magnitude = bits & ~sign, top = dtype->largest + dtype->has_infinity;
    const uint64_t negative = sign - 1 - magnitude, positive = sign + magnitude;
    const bool is_negative = bits & sign;
    *r = (ranks){.lowest = sign - 1 - top,
                 .highest = sign + top,
                 .first = is_negative || !magnitude ? negative : positive,
                 .last = is_negative && magnitude ? negative : positive};
    return magnitude <= top;
}

bool kf_range_of_keys(kf_key_range *range, const kf_term *term, const char *element)
{
    const kf_dtype_info *dtype = &kf_dtypes[term->dtype];
    const int width = dtype->family == KF_COMPLEX ? dtype->width / 2 : dtype->width;
    const uint64_t sign = UINT64_C(1) << (8 * width - 1), bits = kf_load_unsigned(element, width);
    const uint64_t moved = dtype->family == KF_UNSIGNED ? 0 : sign;
    const bool is_float = dtype->family >= KF_FLOAT;
    ranks r = {0, 2 * sign - 1, bits ^ moved, bits ^ moved};
    if (is_float && !rank_float(&r, bits, sign, dtype))
        return false;

    const kerf_relation relation = term->relation;
    if ((relation == KERF_LT && r.first == r.lowest) || (relation == KERF_GT && r.last == r.highest))
        return false;
    uint64_t first = r.first, last = r.last;
    if (relation == KERF_LT || relation == KERF_LE) {
        first = r.lowest;
        last = relation == KERF_LT ? r.first - 1 : r.last;
    } else if (relation != KERF_EQ) {
        first = relation == KERF_GT ? r.last + 1 : r.first;
        last = r.highest;
    }
    *range =
        (kf_key_range){width, is_float, term->magnitude ? ~sign : UINT64_MAX, first ^ moved, last ^ moved};
    return true;
}
