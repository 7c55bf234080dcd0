#ifndef KERF_CPU_REFERENCE_WINDOW_H
#define KERF_CPU_REFERENCE_WINDOW_H

#include "core/request.h"

kerf_status kf_reference_window(kerf_context *ctx, const kf_window_request *requests, int count);

#endif
