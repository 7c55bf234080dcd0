/* Works out the tables with which shuffles and transposes take over a route's inner legs. All leave the legs
   as they were if they return false. */
#ifndef KERF_CPU_PATTERN_H
#define KERF_CPU_PATTERN_H

#include "cpu/route.h"

/* A step takes in the inner legs that fit in a vector, and some turns of the next. */
bool kf_plan_shuffle(kf_route *route, const kf_kernels *kernels, int most_windows);

/* The same, for cells whose bytes a map rearranges. */
bool kf_plan_mapped_shuffle(kf_route *route, const kf_row_map *map, const kf_kernels *kernels);

/* Looks for a run of at least least_bytes on each side, along different legs. A cell is a power of two.
   A run of less than 16 bytes counts only if the kernel can pad it. */
bool kf_plan_transpose(kf_route *route, int least_bytes, const kf_kernels *kernels);

#endif
