/* The build compiles this file once for each instruction set, and sets KERNELS, LEVEL_NAME and VEC_BYTES. */
#include "cpu/kernels/band.h"
#include "cpu/kernels/bits.h"
#include "cpu/kernels/blend.h"
#include "cpu/kernels/close.h"
#include "cpu/kernels/compact.h"
#include "cpu/kernels/compare.h"
#include "cpu/kernels/copy.h"
#include "cpu/kernels/count.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/shuffle.h"
#include "cpu/kernels/transpose.h"

static void fence(void)
{
    vec_fence();
}

const kf_kernels KERNELS = {
    .name = LEVEL_NAME,
    .vector_bytes = VEC_BYTES,
    .window_bytes = WINDOW_BYTES,
    .stores_gaps = STORES_GAPS,
    .streams = STREAMS,
    .move[KF_MOVE_CELLS] = move_cells,
    .move[KF_MOVE_SPLAT] = move_splat,
#if WINDOW_BYTES
    .move[KF_MOVE_SHUFFLE] = move_shuffle,
    .open_windows = open_windows,
#endif
#if WINDOW_BYTES == 64
    .map_rows = map_rows,
#endif
    .move[KF_MOVE_TRANSPOSE] = move_transpose,
    .move_lines = move_lines,
    .fence = fence,
    .outside = test_outside,
    .compare = test_compare,
    .close = test_close,
    .draw_band = draw_band,
    .blend = blend,
    .spread_bits = spread_bits,
    .read_bits = read_bits,
    .write_words = write_words,
    .unpack_bits = unpack_bits,
    .list_bits = list_bits,
    .count_bits = count_bits,
    .pack_truths = pack_truths,
    .tally = tally,
    .compact = compact,
};
