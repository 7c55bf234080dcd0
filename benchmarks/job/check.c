#include "job/check.h"

#include <string.h>

#include "fault.h"
#include "job/region.h"

enum { STRETCHES = 64, STRETCH = 128, WIDEST = 16 };

/* How many elements the model may add up, for a reduction along an outer axis. */
static const int64_t budget = INT64_C(1) << 23;

static bool check_stretch(const job *j, const call *c, const region *written, int64_t middle, int64_t reach)
{
    const source *s = source_of(c->out);
    const int bits = kerf_dtype_bits(c->out->dtype), width = (bits + 7) / 8;
    const int64_t count = kerf_element_count(&s->tensor);
    const int64_t first = middle > reach ? middle - reach : 0;
    const int64_t end = middle + reach < count ? middle + reach + 1 : count;
    const int64_t first_byte = first * bits / 8, bytes = (end * bits + 7) / 8 - first_byte;
    uint8_t memory[(STRETCH + 1) * WIDEST];
    if (!machine_copy(j->machine, memory, (const uint8_t *)s->tensor.data + first_byte, (size_t)bytes))
        return false;
    for (int64_t offset = first; offset < end; offset++) {
        point p;
        const bool inside = region_locate(written, offset, &p) && (!c->total || j->truths.total > 0);
        const double number = inside ? result_at(j, c, &p) : s->levels[offset % s->period] * s->unit;
        uint8_t expected[WIDEST];
        if (!encode_element(j->machine, expected, c->out->dtype, number))
            return false;
        const uint8_t *found = memory + offset * bits / 8 - first_byte;
        if (bits == 1 ? (*found >> offset % 8 & 1) != expected[0]
                      : memcmp(found, expected, (size_t)width) != 0)
            return fault("wrong result: element %lld of the destination's memory, %s the result, is not %g",
                         (long long)offset, inside ? "in" : "outside", number);
    }
    return true;
}

static bool check_total(const job *j, const call *c)
{
    int64_t total = 0;
    return machine_copy(j->machine, &total, c->total->data, sizeof total) &&
           (total == j->truths.total ||
            fault("wrong result: the total is %lld, not %lld", (long long)total, (long long)j->truths.total));
}

bool check_call(const job *j, const call *c)
{
    if (!job_run(j, c) || !succeeds(kerf_synchronize(j->machine->ctx)) || (c->total && !check_total(j, c)))
        return false;
    const region written = region_of(c->out, c->kind == CALL_WRITE ? c : NULL);
    const int64_t affordable = budget / result_cost(j, c);
    const int64_t reach = affordable / STRETCHES < STRETCH ? affordable / STRETCHES / 2 : STRETCH / 2;
    bool ok = check_stretch(j, c, &written, written.lowest, reach) &&
              check_stretch(j, c, &written, written.lowest + written.span - 1, reach);
    for (int64_t n = 1; ok && n <= STRETCHES && n <= affordable; n++) {
        point p;
        if (region_sample(&written, n, &p))
            ok = check_stretch(j, c, &written, offset_at(c->out, &p), reach);
    }
    return ok;
}
