/* Holds writes back until every input has been read, which is all that overlap needs. */
#ifndef KERF_CPU_REFERENCE_JOURNAL_H
#define KERF_CPU_REFERENCE_JOURNAL_H

#include "core/buffer.h"
#include "cpu/reference/element.h"

typedef struct kf_journal {
    kf_scratch scratch;
    unsigned char *end;
} kf_journal;

/* The bytes that count writes to out need. */
kf_exact_int kf_journal_bytes(const kerf_tensor *out, int64_t count);

kerf_status kf_journal_open(kerf_context *ctx, kf_journal *journal, kf_exact_int bytes);

void kf_journal_write(kf_journal *journal, const kerf_tensor *out, const kf_index *index, kf_raw element);

/* Makes the writes, in the order that they were noted, and closes the journal. */
void kf_journal_commit(kerf_context *ctx, kf_journal *journal);

#endif
