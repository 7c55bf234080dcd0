/* Runs the commonest small selects with no schedule, since making one would take longer than the work. */
#ifndef KERF_CPU_SMALL_H
#define KERF_CPU_SMALL_H

#include "core/backend.h"
#include "plan/select.h"

/* Of an operand. Less is not worth a second thread. */
enum { KF_SMALL_BYTES = 64 << 10 };

/* For a plan with terms. Takes one byte mask or real comparison, whose operands are small and are rows
   already. Otherwise returns false, and has done nothing. */
bool kf_select_if_small(kerf_context *ctx, const kf_select_plan *plan);

#endif
