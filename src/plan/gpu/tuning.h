/* The GPU planner's thresholds. The measurements are an H100's. */
#ifndef KERF_PLAN_GPU_TUNING_H
#define KERF_PLAN_GPU_TUNING_H

enum {
    /* A job with fewer warps than this for each multiprocessor is spread over more. */
    KF_BUSY_WARPS = 32,

    /* The longest walks: of a select, of a window, and over interleaved channels. Each leaves a
       multiprocessor at least KF_WALKING_WARPS. With walks of 2, 4 and 8, a padding mask in place
       took 1.48, 1.28 and 1.24 times the limit, and a causal one 1.02, 1.06 and 1.10. */
    KF_SELECT_WALK = 4,
    KF_WINDOW_WALK = 2,
    KF_CHANNEL_WALK = 8,
    KF_WALKING_WARPS = 64,

    /* Placing a group takes as long whatever its length, so narrow windows have longer ones. But warps that
       live long are slow: a pad took 1.13, 1.18 and 1.27 times the limit with 8, 16 and 32 vectors for each
       lane. */
    KF_WINDOW_GROUP_BYTES = 64,
    KF_LANE_VECTORS = 8,

    /* A column's length, in bytes of the widest operand and in elements. */
    KF_COLUMN_BYTES = 64,
    KF_SHORTEST_COLUMN = 8,
    /* A multiprocessor's share of the memory's rate, and its clocks to start a warp's columns and to store a
       line. */
    KF_CLOCK_BYTES = 13,
    KF_COLUMN_CLOCKS = 100,
    KF_STORE_CLOCKS = 4,
    /* The ends of a ragged row take as long as this many bytes. */
    KF_SELECT_ROW_BYTES = 40,
    KF_BIT_ROW_BYTES = 200,
    KF_WINDOW_ROW_BYTES = 200,
    /* Columns follow a transposed operand this far, with runs of this many threads, if there are enough runs.
       An output that is not aligned has longer ones, since each run cuts two sectors. */
    KF_CROSSED_BYTES = 256,
    KF_ALIGNED_RUN = 128,
    KF_UNALIGNED_RUN = 256,
    KF_FEWEST_RUNS = 8,
    /* They need not if they read whole sectors, and come back for the next within this many bytes. */
    KF_CACHED_BYTES = 4 << 20,

    /* The windows of a list take turns, with at least this many blocks each on average. */
    KF_ROUND_BLOCKS = 16,

    /* Groups start at sectors in rows of at least this many bytes. */
    KF_SECTORED_ROW_BYTES = 128,

    /* The longest walk of an outer comparison down its column, and the shortest that repays ragged rows. */
    KF_OUTER_WALK = 16,
    KF_SHORTEST_OUTER_WALK = 3,

    /* Where axis 0 is short, rows may run along an axis of at least this extent instead. That pays if axis
       0's extent times the sectors that a warp then touches in one store is below the second figure. */
    KF_LONG_AXIS = 16,
    KF_SHORT_ROW_SECTORS = 80,

    /* Tiles, columns and walks take longer to plan, and pay from this many elements for each multiprocessor.
     */
    KF_LARGE_ELEMENTS = 2048,

    /* The rows that are joined. Each that a group meets is another test, and long ones have few ends anyway.
     */
    KF_SHORTEST_JOINED_ROW = 6,
    KF_SHORTEST_JOINED_BYTES = 16,
    KF_LONGEST_JOINED_BYTES = 400,
    KF_LONGEST_KEPT_BYTES = 1024, /* the same, in place */
    KF_WALKED_ROW_BYTES = 2048,   /* from here on, an axis is left for a walk if it can be */

    /* Cut sectors go first in rows of at least this length, if one test serves this many walks. That took a
       bf16 triangle from 1.27 times the limit to 1.12, but one with rows of 77 f32 from 1.8 to 2.2. */
    KF_CUT_ROW_BYTES = 1024,
    KF_CUT_WALKS = 4,

    /* Tiles take rows that are shorter than these. */
    KF_SHORT_ROW_BYTES = 64,
    KF_RAGGED_ROW_BYTES = 400,  /* if they cut sectors */
    KF_MASKED_ROW_BYTES = 24,   /* under a mask, since rows can skip what it discards */
    KF_CONCAT_ROW_BYTES = 3072, /* in a concatenation */
    KF_MIRRORED_BYTES = 8192,   /* with all the axes that are flipped in place */
    KF_TILED_RUN_BYTES = 256,   /* the least in the output. Shorter runs are mostly ends */
    KF_RESIDENT_TILES = 5,      /* in a multiprocessor, so that some load while others store */
    KF_TILE_ELEMENTS = 16384,   /* at most: two lines for each thread */
    KF_RUN_BYTES = 16,          /* take as long as starting a run does */

    /* The rows of a window whose positions change along the cross axis meet in the cache, if they lie at most
       this many elements apart. */
    KF_CACHED_SECTORS = 65536,

    /* A tile of bits reads about this many bytes, of inputs whose steps are at most the next figure. */
    KF_BIT_TILE_BYTES = 65536,
    KF_BIT_TILE_STEP = 4,
    /* Its rows have at least this many elements if they can, since the words at their ends take atomics. Its
       columns have this many bytes or elements, whichever is less, before its rows grow longer. */
    KF_BIT_TILE_ROW = 256,
    KF_BIT_TILE_COLUMN_BYTES = 256,
    KF_BIT_TILE_COLUMN = 128,
    KF_BIT_TILE_LEAST_AREA = 2048, /* a smaller plane leaves most of a block idle */

    /* Narrow elements are exchanged as vectors in rows of at least this many bytes. */
    KF_EXCHANGED_ROW_BYTES = 32,

    /* A lane of the tally kernel counts about this many bits, or bytes. A result has at most this many
       pieces, unless they would outgrow 32-bit indices. */
    KF_TALLY_LANE_BITS = 512,
    KF_TALLY_LANE_BYTES = 256,
    KF_TALLY_PIECES = 32768,
    KF_LONGEST_PIECE = 1 << 29,
    KF_TALLY_LANE_STRIPS = 4, /* the most in one stretch of a row */
    /* A lane adds up more than the fewest rows of columns only if that leaves this many threads. Its counters
       are bytes. */
    KF_TALLY_THREADS = 1 << 19,
    KF_FEWEST_LANE_ROWS = 16,
    KF_MOST_LANE_ROWS = 248,
    KF_TALLY_SECTORS = 8, /* of a row, that a warp reads side by side */
    /* A compaction's threads take several words each only if that leaves this many blocks. */
    KF_COMPACT_BLOCKS = 2048
};

#endif
