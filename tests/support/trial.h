/* Random cases for tests that do more than compare results: they fail, capture or delay the call. */
#ifndef KERF_TESTS_TRIAL_H
#define KERF_TESTS_TRIAL_H

#include "conform/stage.h"

enum { TRIAL_BYTES = 8 << 20 }; /* the largest image */

typedef struct trial {
    kerf_context *reference;
    stage stage;                   /* one piece, which holds the whole image */
    unsigned char *before, *after; /* the image, and what the reference makes of it */
    uint64_t drawn;
    bool includes_large; /* some cases are then large enough for the GPU's tiles */
    random_case c;
} trial;

/* Borrows ctx. */
trial *trial_open(kerf_context *ctx);
void trial_close(trial *t);

/* Moves to the next valid case that fits, and loads it. */
void trial_next(trial *t);

/* Loads other contents into the same memory. */
void trial_refill(trial *t);

/* Makes the call, into the case's own output. */
kerf_status trial_call(trial *t);

/* Whether the call just made is one of those promised to take no memory and at most one launch. The others
   overlap, count, flip in place, or have a long list. */
bool trial_is_one_pass(const trial *t);

/* Fails the test, and prints the case, unless the loaded memory equals an image. */
void trial_expect(const trial *t, const unsigned char *image);

#endif
