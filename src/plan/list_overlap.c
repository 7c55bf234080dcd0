#include "plan/overlap.h"

#include <stdlib.h>

#include "core/buffer.h"
#include "core/error.h"
#include "core/geometry.h"
#include "core/operands.h"
#include "plan/lattice.h"

typedef struct entry {
    kf_lattice lattice;
    kf_bit_address reach; /* the furthest end of this entry and those before it */
    int request;
} entry;

static int compare_starts(const void *left, const void *right)
{
    const kf_bit_address a = ((const entry *)left)->lattice.start;
    const kf_bit_address b = ((const entry *)right)->lattice.start;
    return (a > b) - (a < b);
}

static void sort_entries(entry *entries, int count)
{
    qsort(entries, (size_t)count, sizeof *entries, compare_starts);
    for (int i = 0; i < count; i++) {
        const kf_bit_address end = entries[i].lattice.start + entries[i].lattice.length;
        entries[i].reach = i > 0 && entries[i - 1].reach > end ? entries[i - 1].reach : end;
    }
}

/* Whether t's span meets that of any entry. */
static bool meets_any(const entry *sorted, int count, const kerf_tensor *t)
{
    if (kf_is_empty(t->rank, t->shape))
        return false;
    kf_lattice input;
    kf_lattice_of(&input, t);
    int before = 0;
    for (int after = count; before < after;) {
        const int middle = before + (after - before) / 2;
        if (sorted[middle].lattice.start < input.start + input.length)
            before = middle + 1;
        else
            after = middle;
    }
    return before > 0 && sorted[before - 1].reach > input.start;
}

/* Folds interleaved views, such as the columns of one matrix, onto their common period, where their spans
   part. Returns false, with the entries spoilt, if one of them straddles the fold. */
static bool fold(entry *entries, int count)
{
    kf_bit_address period = 0;
    for (int i = 0; i < count; i++)
        period = kf_gcd(kf_lattice_top(&entries[i].lattice), period);
    const kf_bit_address origin = entries[0].lattice.start;
    for (int i = 0; period && i < count; i++) {
        kf_lattice *lattice = &entries[i].lattice;
        while (lattice->rank && kf_lattice_top(lattice) % period == 0)
            kf_lattice_peel(lattice);
        lattice->start = (lattice->start - origin) % period;
        if (lattice->start + lattice->length > period)
            return false;
    }
    return period != 0;
}

static bool find_pair(kf_list_overlap *found, const kf_window_request *requests, int first, int second)
{
    if (kf_are_apart(requests[first].out, requests[second].out))
        return false;
    found->first = first < second ? first : second;
    found->second = first < second ? second : first;
    return true;
}

/* Only entries whose spans chain together can overlap. Each fold drops an axis, which bounds the depth. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool search(kf_list_overlap *found, const kf_window_request *requests, entry *sorted, int count)
{
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && sorted[end].lattice.start < sorted[end - 1].reach)
            end++;
        entry *chain = sorted + first;
        const int length = end - first;
        if (length > KF_SHORT_LIST && fold(chain, length)) {
            sort_entries(chain, length);
            if (search(found, requests, chain, length))
                return true;
            continue;
        }
        for (int i = 1; i < length; i++)
            for (int j = i - 1; j >= 0; j--)
                if (find_pair(found, requests, chain[j].request, chain[i].request))
                    return true;
    }
    return false;
}

/* For a few destinations, trying every pair is the quickest way. */
static void examine_short_list(kf_list_overlap *found, const kf_window_request *requests, int count)
{
    for (int i = 0; i < count; i++) {
        const kerf_tensor *inputs[KF_MAX_INPUTS];
        const int input_count = kf_window_inputs(inputs, &requests[i]);
        for (int j = 0; j < count; j++) {
            if (j < i && find_pair(found, requests, j, i))
                return;
            for (int k = 0; k < input_count; k++)
                found->reads_destination |= !kf_are_apart(requests[j].out, inputs[k]);
        }
    }
}

kerf_status kf_find_list_overlap(kf_list_overlap *found, const kf_window_request *requests, int count)
{
    *found = (kf_list_overlap){0};
    if (count <= KF_SHORT_LIST) {
        examine_short_list(found, requests, count);
        return KERF_OK;
    }
    entry *entries = NULL;
    TRY(kf_host_list((void **)&entries, count, sizeof *entries));
    int used = 0;
    for (int i = 0; i < count; i++) {
        if (kf_is_empty(requests[i].out->rank, requests[i].out->shape))
            continue;
        kf_lattice_of(&entries[used].lattice, requests[i].out);
        entries[used++].request = i;
    }
    sort_entries(entries, used);
    for (int i = 0; i < count; i++) {
        const kerf_tensor *inputs[KF_MAX_INPUTS];
        for (int k = kf_window_inputs(inputs, &requests[i]) - 1; k >= 0; k--)
            found->reads_destination |= meets_any(entries, used, inputs[k]);
    }
    search(found, requests, entries, used);
    free(entries);
    return KERF_OK;
}
