/* Runs the commonest small requests as they come, since planning one would take longer than the work. */
#ifndef KERF_CPU_UNPLANNED_H
#define KERF_CPU_UNPLANNED_H

#include "core/backend.h"

/* Takes a copy or fill of a few elements, or one byte mask or real comparison over small row-major tensors of
   one shape. Hands any other request to the planned engine. */
kerf_status kf_cpu_select_request(kerf_context *ctx, const kf_select_request *request);

#endif
