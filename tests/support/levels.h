/* The values of KERF_CPU_LEVEL. A level that the machine lacks runs as the best one that it has. */
#ifndef KERF_TESTS_LEVELS_H
#define KERF_TESTS_LEVELS_H

static const char *const cpu_levels[] = {"baseline", "avx2", "avx512"};

#endif
