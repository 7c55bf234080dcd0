#include "cpu/reference/journal.h"

#include <string.h>

#include "core/backend.h"
#include "core/dtype.h"
#include "core/error.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an element is the leading bytes of a kf_raw");

/* Followed in the journal by the element's width bytes. */
typedef struct __attribute__((packed)) entry {
    unsigned char *byte;
    uint8_t width; /* 0 sets or clears one bit */
    uint8_t bit : 3;
    bool is_set : 1;
} entry;

kf_exact_int kf_journal_bytes(const kerf_tensor *out, int64_t count)
{
    return (kf_exact_int)count * ((int)sizeof(entry) + kf_width(out->dtype));
}

kerf_status kf_journal_open(kerf_context *ctx, kf_journal *journal, kf_exact_int bytes)
{
    if (bytes >= KERF_MAX_SIZE)
        return FAIL(KERF_ERROR_MEMORY, "the reference would need over 2^60 bytes of scratch memory");
    /* A call may write nothing, and an allocator is never asked for nothing. */
    TRY(kf_scratch_take(ctx, &journal->scratch, (size_t)bytes + 1));
    journal->end = journal->scratch.data;
    return KERF_OK;
}

void kf_journal_write(kf_journal *journal, const kerf_tensor *out, const kf_index *index, kf_raw element)
{
    const kf_address address = kf_address_at(out, index);
    const entry noted = {address.byte, (uint8_t)kf_width(out->dtype), address.bit & 7, element.low != 0};
    memcpy(journal->end, &noted, sizeof noted);
    memcpy(journal->end + sizeof noted, &element, noted.width);
    journal->end += sizeof noted + noted.width;
}

void kf_journal_commit(kerf_context *ctx, kf_journal *journal)
{
    const unsigned char *next = journal->scratch.data;
    while (next < journal->end) {
        entry noted;
        memcpy(&noted, next, sizeof noted);
        if (noted.width > 0)
            memcpy(noted.byte, next + sizeof noted, noted.width);
        else if (noted.is_set)
            *noted.byte |= 1U << noted.bit;
        else
            *noted.byte &= ~(1U << noted.bit);
        next += sizeof noted + noted.width;
    }
    kf_scratch_return(ctx, &journal->scratch);
    ctx->report.kernel = "reference";
}
