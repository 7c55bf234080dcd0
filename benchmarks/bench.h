/* The benchmark, as a command. */
#ifndef KERF_BENCH_H
#define KERF_BENCH_H

/* argv[0] is the command's name. Returns 0, 1 if a workload failed, or 2 for bad usage. */
int bench_main(int argc, char **argv);

#endif
