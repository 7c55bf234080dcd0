/* Runs one case on a back end and on the reference, and compares all of their memory. */
#ifndef KERF_CONFORM_RUNNER_H
#define KERF_CONFORM_RUNNER_H

#include "conform/case.h"

/* One thread at a time may use a runner. */
typedef struct runner runner;

typedef enum verdict { VERDICT_MATCH, VERDICT_REFUSED, VERDICT_MISMATCH } verdict;

/* Borrows ctx, whose thread settings it changes from case to case. Returns NULL if memory runs out. */
runner *runner_create(kerf_context *ctx, const case_options *options);
void runner_destroy(runner *r);

/* Draws the case that the next run is of. It lasts until the next draw. */
random_case *runner_draw(runner *r, uint64_t number);

/* Fills in explanation for a match. For a mismatch, writes what differs to complaints. */
verdict runner_run(runner *r, kerf_explanation *explanation, FILE *complaints);

#endif
