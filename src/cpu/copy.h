/* Runs the select plans that have no condition. */
#ifndef KERF_CPU_COPY_H
#define KERF_CPU_COPY_H

#include "core/backend.h"
#include "plan/select.h"

void kf_copy_or_fill(kerf_context *ctx, const kf_select_plan *plan);

#endif
