#include "cpu/reference/element.h"

#include "core/dtype.h"

int64_t kf_index_count(int rank, const int64_t *extents)
{
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(count, extents[axis], &count))
            count = INT64_MAX;
    return count;
}

bool kf_index_first(kf_index *index, int rank, const int64_t *extents)
{
    *index = (kf_index){.rank = rank};
    return kf_index_count(rank, extents) > 0;
}

bool kf_index_next(kf_index *index, const int64_t *extents)
{
    for (int axis = index->rank - 1; axis >= 0; axis--) {
        if (++index->at[axis] < extents[axis])
            return true;
        index->at[axis] = 0;
    }
    return false;
}

int kf_index_axis(int axis, int rank)
{
    return axis < 0 ? axis + rank : axis;
}

kf_address kf_address_at(const kerf_tensor *t, const kf_index *index)
{
    const int64_t *at = index->at + (index->rank - t->rank);
    int64_t offset = 0;
    for (int axis = 0; axis < t->rank; axis++)
        if (t->shape[axis] != 1)
            offset += at[axis] * t->strides[axis];

    unsigned char *data = t->data;
    if (t->dtype != KERF_BIT)
        return (kf_address){.byte = data + offset * kf_width(t->dtype)};
    offset += t->bit_offset;
    const int bit = (int)((offset % 8 + 8) % 8);
    return (kf_address){data + (offset - bit) / 8, bit};
}

kf_raw kf_raw_at(const kerf_tensor *t, const kf_index *index)
{
    const kf_address address = kf_address_at(t, index);
    if (t->dtype == KERF_BIT)
        return (kf_raw){.low = *address.byte >> address.bit & 1U};
    uint64_t words[2] = {0, 0};
    for (int i = 0; i < kf_width(t->dtype); i++)
        words[i / 8] |= (uint64_t)address.byte[i] << 8 * (i % 8);
    return (kf_raw){words[0], words[1]};
}

int64_t kf_position_at(const kerf_tensor *t, const kf_index *index)
{
    const uint64_t bits = kf_raw_at(t, index).low;
    return t->dtype == KERF_I32 ? (int32_t)bits : (int64_t)bits;
}
