/* What the GPU planner tells the kernels that transpose bits. */
#ifndef KERF_PLAN_GPU_BIT_TILE_PARAMETERS_H
#define KERF_PLAN_GPU_BIT_TILE_PARAMETERS_H

#include "plan/gpu/parameters.h"

enum { KF_BIT_TILE_WORDS = 8192 }; /* of shared memory */

/* Writes one term out as bits. A plane's rows run along the output's memory, and its columns along the
   inputs'. The inputs are read in runs: each is one column, or a plane's columns end to end. Likewise a
   tile's rows are stored one by one, or joined. A divider by 1 is all zeros. */
typedef struct kf_gpu_bit_tiles {
    kf_gpu_space lines; /* a point for each row of each plane */
    kf_gpu_operand out;
    int64_t width, height;
    uint32_t whole_run_groups;
    uint32_t tile_width, tile_height, last_width, last_height;
    uint32_t across, down;                      /* the tiles in a plane */
    uint32_t run_groups, row_words, line_words; /* within a tile */
    uint32_t out_pitch;                         /* between rows that are joined */
    kf_near_divider by_run_groups, by_row_words, by_line_words, by_out_pitch;
    kf_near_divider by_fewer, by_more; /* of across and down */
    /* In shared memory: the bits between columns, and the word at which the rows begin. */
    uint32_t column_pitch, first_row;
    bool joins_columns, joins_rows;
    kf_term term;
    kf_gpu_select select; /* only its groups are set, which are those of the runs. Its operands follow */
} kf_gpu_bit_tiles;

#endif
