/* The kernels, as the host code sees them. */
#ifndef KERF_CUDA_KERNELS_H
#define KERF_CUDA_KERNELS_H

#ifdef __cplusplus
extern "C" {
#endif

#include "plan/gpu/parameters.h"

typedef struct kf_cuda_kernel {
    const void *function;
    size_t block_bytes; /* the size of its one parameter */
} kf_cuda_kernel;

extern const kf_cuda_kernel kf_copy_rows, kf_mask_fill_rows, kf_band_fill_rows, kf_fill_box,
    kf_mask_where_rows, kf_select_rows, kf_compare_strips_1, kf_compare_strips_2, kf_compare_strips_4,
    kf_compare_strips_8, kf_compare_strips_16, kf_compare_outer, kf_mask_columns, kf_select_columns,
    kf_copy_tiles, kf_mask_tiles, kf_compare_tiles, kf_concat_tiles, kf_mask_bit_tiles, kf_compare_bit_tiles,
    kf_window_rows, kf_window_columns, kf_window_planes, kf_window_list, kf_window_list_long, kf_exchange,
    kf_exchange_rows, kf_tally, kf_tally_short, kf_tally_columns, kf_tally_rows, kf_tally_short_rows,
    kf_tally_sectors, kf_compact;

#ifdef __cplusplus
}
#endif

#endif
