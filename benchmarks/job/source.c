#include "job/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"

/* The period is eight times a prime: a whole number of bytes of bits, and in step with no row or tile. */
enum { PERIOD = 8 * 32749, TOP_LEVEL = 128, WIDEST = 16 };

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t extent_from_end(const source *s, int back)
{
    return s->tensor.rank >= back ? s->tensor.shape[s->tensor.rank - back] : 1;
}

static bool is_float(kerf_dtype dtype)
{
    return dtype >= KERF_F16 && dtype <= KERF_C128;
}

/* period is a multiple of 8, or covers the tensor. */
static bool start_block(source *s, int64_t period)
{
    free(s->levels);
    s->period = least(period, kerf_element_count(&s->tensor));
    s->unit = 1;
    s->levels = malloc((size_t)s->period * sizeof *s->levels);
    return s->levels || fault("no memory for %lld numbers", (long long)s->period);
}

bool source_random(source *s, double probability, double run)
{
    if (probability < 0 || probability > 1 || run < 1)
        return fault("random: the probability must be from 0 to 1, and the run at least 1");
    if (!start_block(s, PERIOD))
        return false;
    const double change = 1 / run;
    for (int64_t i = 0; i < s->period; i++)
        s->levels[i] =
            i == 0 || dice_chance(&s->dice, change) ? dice_chance(&s->dice, probability) : s->levels[i - 1];
    return true;
}

bool source_integers(source *s, int64_t low, int64_t high)
{
    const kerf_dtype dtype = s->tensor.dtype;
    if (low > high || low < INT32_MIN || high > INT32_MAX || (dtype != KERF_I32 && dtype != KERF_I64))
        return fault("integers: the tensor must be i32 or i64, and the bounds in order and within i32");
    if (!start_block(s, PERIOD))
        return false;
    for (int64_t i = 0; i < s->period; i++)
        s->levels[i] = (int32_t)dice_between(&s->dice, low, high);
    return true;
}

/* At least eight rows, and about the usual period. */
static int64_t period_of_rows(int64_t row)
{
    return 8 * row * (PERIOD / 8 / row + 1);
}

bool source_padding(source *s)
{
    const int64_t row = extent_from_end(s, 1);
    if (!start_block(s, period_of_rows(row)))
        return false;
    for (int64_t first = 0; first < s->period; first += row) {
        /* Each of eight rows draws from its own eighth, so that a small batch has the average padding. */
        const double share = ((double)(first / row % 8) + dice_fraction(&s->dice)) / 8;
        const int64_t length = (int64_t)((1 + share) / 2 * (double)row);
        for (int64_t i = 0; i < row; i++)
            s->levels[first + i] = i >= length;
    }
    return true;
}

bool source_causal(source *s)
{
    const int64_t columns = extent_from_end(s, 1), rows = extent_from_end(s, 2);
    if (!start_block(s, period_of_rows(rows * columns)))
        return false;
    for (int64_t i = 0; i < s->period; i++)
        s->levels[i] = i % columns > i / columns % rows;
    return true;
}

bool source_banned(source *s, int64_t count)
{
    const int64_t row = extent_from_end(s, 1);
    if (count < 0 || count > row)
        return fault("banned: %lld do not fit in a row of %lld", (long long)count, (long long)row);
    if (!start_block(s, period_of_rows(row)))
        return false;
    for (int64_t first = 0; first < s->period; first += row)
        for (int64_t i = 0, wanted = count; i < row; i++) {
            s->levels[first + i] = dice_between(&s->dice, 1, row - i) > wanted;
            wanted -= !s->levels[first + i];
        }
    return true;
}

/* Floats are close to normal, as the sum of three uniform numbers, in steps that every dtype holds exactly.
 */
static bool draw_default(source *s)
{
    const kerf_dtype dtype = s->tensor.dtype;
    if (dtype == KERF_BOOL || dtype == KERF_BIT)
        return source_random(s, 0.5, 1);
    if (!start_block(s, PERIOD))
        return false;
    const int steps = kerf_dtype_bits(dtype) == 8 ? 2 : 32;
    if (is_float(dtype))
        s->unit = 1.0 / steps;
    for (int64_t i = 0; i < s->period; i++) {
        const uint64_t bits = splitmix_next(&s->dice);
        const int a = (uint16_t)bits, b = (uint16_t)(bits >> 16), c = (uint16_t)(bits >> 32);
        s->levels[i] = is_float(dtype) ? (((a + b + c) * steps + 0x4000) >> 15) - 3 * steps : a * 100 >> 16;
    }
    return true;
}

kerf_value scalar_of(double number)
{
    return number == floor(number) && fabs(number) < 0x1p63 ? kerf_int((int64_t)number) : kerf_float(number);
}

bool encode_element(const machine *m, void *element, kerf_dtype dtype, double number)
{
    kerf_tensor t;
    return succeeds(
               kerf_wrap(m->reference, &t, element, dtype == KERF_BIT ? KERF_BOOL : dtype, 0, NULL, NULL)) &&
           succeeds(kerf_fill(m->reference, &t, scalar_of(number)));
}

/* block starts zeroed, and has room for one more element of the widest kind. */
static bool encode_block(const source *s, const machine *m, uint8_t *block)
{
    const kerf_dtype dtype = s->tensor.dtype;
    const int width = kerf_dtype_bits(dtype) / 8;
    uint8_t floats[2 * TOP_LEVEL + 1][WIDEST] = {{0}};
    for (int level = -TOP_LEVEL; level <= TOP_LEVEL && is_float(dtype); level++)
        if (!encode_element(m, floats[level + TOP_LEVEL], dtype, level * s->unit))
            return false;
    /* Each store runs on into the next element, which the next store overwrites. */
    for (int64_t i = 0; i < s->period; i++) {
        const int64_t level = s->levels[i];
        if (dtype == KERF_BIT)
            block[i / 8] |= (uint8_t)(level << i % 8);
        else if (is_float(dtype))
            memcpy(block + i * width, floats[level + TOP_LEVEL], WIDEST);
        else
            memcpy(block + i * width, &level, sizeof level);
    }
    return true;
}

bool source_upload(source *s, const machine *m)
{
    if (!s->levels && !(draw_default(s) && s->levels))
        return false;
    const int64_t bytes = source_bytes(s);
    int64_t filled = (s->period * kerf_dtype_bits(s->tensor.dtype) + 7) / 8;
    uint8_t *block = calloc((size_t)filled + WIDEST, 1), *data = s->tensor.data;
    if (!block)
        return fault("no memory for a block of %lld bytes", (long long)filled);
    bool ok = encode_block(s, m, block) && machine_copy(m, data, block, (size_t)filled);
    free(block);
    for (; ok && filled < bytes; filled *= 2)
        ok = machine_copy(m, data + filled, data, (size_t)least(filled, bytes - filled));
    return ok;
}

int64_t source_bytes(const source *s)
{
    return (kerf_element_count(&s->tensor) * kerf_dtype_bits(s->tensor.dtype) + 7) / 8;
}

void source_release(source *s)
{
    kerf_release(&s->tensor);
    free(s->levels);
}
