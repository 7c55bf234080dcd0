#include "job/traffic.h"

#include <math.h>
#include <string.h>

#include "job/region.h"

enum { MAX_READS = MAX_ARGUMENTS + 3 * KERF_MAX_RANK };

typedef struct ledger {
    const job *job;
    int64_t effort;
    const kerf_tensor *read[MAX_READS]; /* in full */
    int read_count;
    double read_of_out, read_of_others;
} ledger;

/* The elements of a region that the call needs: all, or those at which the condition has one value. */
typedef struct need {
    region region;
    const kerf_condition *condition;
    bool value;
    const kerf_tensor *partner; /* in a flip in place: an element that is its own partner stays */
} need;

static bool is_needed(const need *n, const point *p)
{
    if (n->partner)
        return offset_at(n->partner, p) != offset_at(n->region.view, p);
    return !n->condition || condition_at(n->condition, p) == n->value;
}

typedef struct sectors {
    double touched, partly; /* in bytes */
} sectors;

/* Visits the sector of each sample. One that holds k of the region's elements is met k times as often, so it
   has a weight of 1 / k. */
static sectors count_sectors(const ledger *l, const need *n)
{
    const region *r = &n->region;
    const int bytes = l->job->machine->sector_bytes, bits = kerf_dtype_bits(r->view->dtype);
    const int64_t capacity = bytes * 8 / bits;
    const int64_t phase = (int64_t)((uintptr_t)source_of(r->view)->tensor.data % (unsigned)bytes) * 8 / bits;
    if (!n->condition && !n->partner && r->window_count == 0 && r->span == r->count) {
        const int64_t spanned = ((r->lowest + phase) % capacity + r->span + capacity - 1) / capacity;
        return (sectors){(double)(spanned * bytes), 0};
    }
    const int64_t samples = l->effort / capacity < 8 * r->count ? l->effort / capacity : 8 * r->count;
    sectors sum = {0, 0};
    for (int64_t i = 0; i < samples; i++) {
        point p;
        if (!region_sample(r, i, &p))
            continue;
        const int64_t first = (offset_at(r->view, &p) + phase) / capacity * capacity - phase;
        int held = 0, needed = 0;
        for (int64_t offset = first; offset < first + capacity; offset++)
            if (region_locate(r, offset, &p)) {
                held++;
                needed += is_needed(n, &p);
            }
        const double weight = (double)bytes * (double)r->count / (double)samples / held;
        sum.touched += needed > 0 ? weight : 0;
        sum.partly += needed > 0 && needed < capacity ? weight : 0;
    }
    return sum;
}

static bool same_shape(const kerf_tensor *a, const kerf_tensor *b)
{
    return a->rank == b->rank && memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

static bool same_view(const kerf_tensor *a, const kerf_tensor *b)
{
    return a && a->data == b->data && a->bit_offset == b->bit_offset && same_shape(a, b) &&
           memcmp(a->strides, b->strides, (size_t)a->rank * sizeof *a->strides) == 0;
}

static bool was_read(const ledger *l, const kerf_tensor *t)
{
    for (int i = 0; i < l->read_count; i++)
        if (same_view(l->read[i], t))
            return true;
    return false;
}

static void add_read(ledger *l, const need *n)
{
    const bool of_out = source_of(n->region.view) == source_of(l->job->call.out);
    *(of_out ? &l->read_of_out : &l->read_of_others) += count_sectors(l, n).touched;
}

static void read_whole(ledger *l, const kerf_tensor *t)
{
    if (!t || was_read(l, t))
        return;
    l->read[l->read_count++] = t;
    add_read(l, &(need){.region = region_of(t, NULL)});
}

/* A tensor that broadcasts is chosen somewhere almost everywhere, so it counts in full. */
static void read_where(ledger *l, const kerf_tensor *t, const kerf_tensor *result, bool value)
{
    if (!t || !same_shape(t, result))
        read_whole(l, t);
    else if (!was_read(l, t))
        add_read(l, &(need){region_of(t, NULL), &l->job->call.condition, value, NULL});
}

static void read_controls(ledger *l, const call *c)
{
    for (const kerf_term *t = c->condition.terms; t < c->condition.terms + c->condition.count; t++) {
        read_whole(l, t->kind == KERF_TERM_BAND ? t->as.band.high.tensor : t->a);
        if (t->kind == KERF_TERM_COMPARE)
            read_whole(l, tensor_in(t->as.compare.b));
    }
    for (const kerf_window *w = c->windows; w < c->windows + c->window_count; w++) {
        read_whole(l, tensor_in(w->start));
        read_whole(l, tensor_in(w->length));
        read_whole(l, tensor_in(w->reverse));
    }
}

traffic traffic_of(const job *j, int64_t effort)
{
    const call *c = &j->call;
    ledger l = {.job = j, .effort = effort};
    need written = {.region = region_of(c->out, c->kind == CALL_WRITE ? c : NULL)};
    read_controls(&l, c);
    for (int i = 0; i < c->value_count; i++) {
        const kerf_tensor *t = tensor_in(c->values[i]);
        if (c->kind == CALL_WHERE && same_view(t, c->out))
            written = (need){written.region, &c->condition, i == 1, NULL};
        else if (c->kind == CALL_COPY && t && source_of(t) == source_of(c->out) && same_shape(t, c->out)) {
            written.partner = t;
            add_read(&l, &(need){.region = region_of(t, NULL), .partner = c->out});
        } else if (c->kind == CALL_WHERE)
            read_where(&l, t, c->out, i == 0);
        else if (c->kind == CALL_MASK_SELECT)
            read_where(&l, t, j->truths.mask, true);
        else if (c->kind == CALL_READ)
            add_read(&l, &(need){.region = region_of(t, c)});
        else
            read_whole(&l, t);
    }
    const sectors out = count_sectors(&l, &written);
    const double read_of_out = fmax(l.read_of_out, out.partly);
    return (traffic){.moved = l.read_of_others + read_of_out + out.touched,
                     .footprint = l.read_of_others + fmax(read_of_out, out.touched)};
}
