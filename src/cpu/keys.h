/* Turns a comparison with one value into a range of integer keys. */
#ifndef KERF_CPU_KEYS_H
#define KERF_CPU_KEYS_H

#include "cpu/kernels.h"
#include "plan/select.h"

/* The elements, or parts of complex ones, for which a comparison with this one holds. Returns false if there
   are none. */
bool kf_range_of_keys(kf_key_range *range, const kf_term *term, const char *element);

#endif
