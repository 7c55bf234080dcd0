#include "plan/lattice.h"

#include "core/portable.h"

void kf_lattice_of(kf_lattice *lattice, const kerf_tensor *t)
{
    const kf_bit_address bits = kerf_dtype_bits(t->dtype);
    lattice->start = (kf_bit_address)(uintptr_t)t->data * 8 + t->bit_offset;
    lattice->length = bits;
    lattice->rank = 0;
    for (int axis = t->rank - 1; axis >= 0; axis--) {
        if (t->shape[axis] == 1 || t->strides[axis] == 0)
            continue;
        const kf_bit_address step = kf_abs(t->strides[axis]) * bits;
        const kf_bit_address reach = (t->shape[axis] - 1) * step;
        lattice->length += reach;
        if (t->strides[axis] < 0)
            lattice->start -= reach;
        int at = lattice->rank++;
        for (; at > 0 && lattice->steps[at - 1] > step; at--) {
            lattice->steps[at] = lattice->steps[at - 1];
            lattice->extents[at] = lattice->extents[at - 1];
        }
        lattice->steps[at] = step;
        lattice->extents[at] = t->shape[axis];
    }
}

kf_bit_address kf_lattice_top(const kf_lattice *lattice)
{
    return lattice->rank ? lattice->steps[lattice->rank - 1] : 0;
}

void kf_lattice_peel(kf_lattice *lattice)
{
    lattice->rank--;
    lattice->length -= (lattice->extents[lattice->rank] - 1) * lattice->steps[lattice->rank];
}

kf_bit_address kf_gcd(kf_bit_address a, kf_bit_address b)
{
    while (b) {
        const kf_bit_address rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Peels axes from the outside in, and looks at what is left modulo the common divisor of their steps. */
bool kf_lattices_apart(kf_lattice a, kf_lattice b)
{
    if (a.start + a.length <= b.start || b.start + b.length <= a.start)
        return true;
    kf_bit_address period = 0;
    while (a.rank || b.rank) {
        kf_lattice *outer = kf_lattice_top(&a) >= kf_lattice_top(&b) ? &a : &b;
        period = kf_gcd(kf_lattice_top(outer), period);
        kf_lattice_peel(outer);
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the step of an axis is positive
        const kf_bit_address ahead = ((b.start - a.start) % period + period) % period;
        if (a.length <= ahead && ahead + b.length <= period)
            return true;
        /* If one period holds both, only the copies in that period can meet, and the question starts anew. */
        const bool fits_ahead = a.length <= period && ahead + b.length <= period;
        if (fits_ahead || (b.length <= period && a.length <= ahead)) {
            b.start = a.start + ahead - (fits_ahead ? 0 : period);
            period = 0;
        }
    }
    return false;
}
