/* An allocator that keeps accounts, on any back end. */
#ifndef KERF_TESTS_LEDGER_H
#define KERF_TESTS_LEDGER_H

#include <kerf/kerf.h>

enum { LEDGER_BLOCKS = 1024 };

typedef struct ledger {
    int taken, live, destroyed;
    int fails_at;                 /* the allocation that would make taken this large fails; 0 for none */
    void *taken_on, *returned_on; /* the streams of the latest calls */
    kerf_context *source;
    kerf_tensor blocks[LEDGER_BLOCKS];
} ledger;

/* Makes a zeroed ledger the allocator of ctx, which is of the given back end. */
void ledger_install(ledger *l, kerf_context *ctx, kerf_backend backend);

#endif
