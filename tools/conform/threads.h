/* The ways in which a case's work may be shared out on the CPU. */
#ifndef KERF_CONFORM_THREADS_H
#define KERF_CONFORM_THREADS_H

#include <kerf/kerf.h>

#include "conform/random.h"

/* Sets the context's thread count and its parallel-for. */
kerf_status draw_threads(kerf_context *ctx, random_source *source);

#endif
