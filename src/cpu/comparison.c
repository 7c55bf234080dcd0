#include "cpu/comparison.h"

/* For floats that the processor cannot compare, it pays to work out a range of keys for a row this long. */
enum { SHORTEST_RANGED_ROW = 1024 };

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

/* The elements, or parts of complex ones, for which a comparison with this one holds. Returns false if there
 * are none. */
KF_ALWAYS_INLINE bool range_of_keys(kf_key_range *range, kf_comparison comparison, const char *element,
                                    int width)
{
    const kf_dtype_info *dtype = &kf_dtypes[comparison.dtype];
    const uint64_t sign = UINT64_C(1) << (8 * width - 1), bits = kf_load_unsigned(element, width);
    const uint64_t moved = dtype->family == KF_UNSIGNED ? 0 : sign;
    const bool is_float = dtype->family >= KF_FLOAT;
    ranks r = {0, 2 * sign - 1, bits ^ moved, bits ^ moved};
    if (is_float && !rank_float(&r, bits, sign, dtype))
        return false;

    const kerf_relation relation = comparison.relation;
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
    *range = (kf_key_range){width, is_float, comparison.magnitude ? ~sign : UINT64_MAX, first ^ moved,
                            last ^ moved};
    /* Floats of one sign are a range of plain integers too, which takes half the instructions. */
    if (is_float && !comparison.magnitude && first >= sign)
        range->is_float = false;
    else if (is_float && !comparison.magnitude && last < sign)
        *range = (kf_key_range){width, false, UINT64_MAX, 2 * sign - 1 - last, 2 * sign - 1 - first};
    return true;
}

void kf_compare_with_element(kf_bit_rows *bits, const kf_rows *a, const char *element,
                             kf_comparison comparison, const kf_kernels *kernels)
{
    const kf_dtype_info *dtype = &kf_dtypes[comparison.dtype];
    const int width = dtype->family == KF_COMPLEX ? dtype->width / 2 : dtype->width;
    kf_key_range range;
    bits->flip = UINT64_MAX;
    if (KF_WITH_LANE_WIDTH(width, range_of_keys, &range, comparison, element))
        kernels->outside(bits, a, &range);
    else
        kf_fill_words(bits->words, kf_words_taken(bits), UINT64_MAX);
}

void kf_compare_reals(kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, kf_comparison comparison,
                      const kf_kernels *kernels)
{
    if (b->uniform && b->pitch == 0 &&
        (comparison.magnitude || kf_family_of(comparison.dtype) != KF_COMPLEX)) {
        kf_compare_with_element(bits, a, b->first, comparison, kernels);
    } else if (b->uniform && bits->length >= SHORTEST_RANGED_ROW &&
               kf_family_of(comparison.dtype) == KF_FLOAT && kf_width(comparison.dtype) < 4) {
        for (int64_t i = 0; i < bits->count; i++) {
            kf_bit_rows row = {bits->words + i * bits->pitch, 0, bits->length, 1, 0};
            kf_compare_with_element(&row, &(kf_rows){a->first + i * a->pitch, .ahead = a->ahead},
                                    b->first + i * b->pitch, comparison, kernels);
            bits->flip = row.flip;
        }
    } else {
        const kerf_relation relation = comparison.relation;
        const bool inverts =
            kf_family_of(comparison.dtype) < KF_FLOAT && (relation == KERF_LE || relation == KERF_GE);
        bits->flip = inverts ? UINT64_MAX : 0;
        kernels->compare(bits, a, b,
                         !inverts              ? relation
                         : relation == KERF_LE ? KERF_GT
                                               : KERF_LT,
                         &kf_dtypes[comparison.dtype]);
    }
}

static uint64_t even_bits(uint64_t word)
{
    word &= 0x5555555555555555;
    word = (word | word >> 1) & 0x3333333333333333;
    word = (word | word >> 2) & 0x0f0f0f0f0f0f0f0f;
    word = (word | word >> 4) & 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    return (word | word >> 16) & UINT32_MAX;
}

/* Compares all parts as reals, and joins the bits in pairs. A constant magnitude is the same for both parts.
 */
void kf_compare_complex(kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, const kf_term *term,
                        const kf_kernels *kernels, uint64_t *spare)
{
    kf_bit_rows parts = {.pitch = 2 * bits->pitch, .length = 2 * bits->length, .count = bits->count};
    parts.words = spare;
    kf_compare_reals(&parts, a, b, kf_comparison_of(term), kernels);
    bits->flip = term->either_part ? UINT64_MAX : 0;
    const uint64_t flip = parts.flip ^ bits->flip;
    for (int64_t i = 0, words = kf_words_taken(bits); i < words; i++) {
        const uint64_t low = spare[2 * i] ^ flip, high = spare[2 * i + 1] ^ flip;
        bits->words[i] = even_bits(low & low >> 1) | even_bits(high & high >> 1) << 32;
    }
}
