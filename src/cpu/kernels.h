/* The inner loops, which are compiled once for each instruction set. None needs any alignment. */
#ifndef KERF_CPU_KERNELS_H
#define KERF_CPU_KERNELS_H

#include <string.h>

#include "core/dtype.h"
#include "core/portable.h"
#include "plan/count.h"

enum {
    KF_LINE_BYTES = 64, /* of the cache, and also the widest vector */
    KF_WORD_BITS = 64,
    KF_BUFFER_BYTES = 16 << 10, /* for one operand of a tile that is not used where it lies */
    /* A tile has at most a bit for each byte of a buffer. Padding rows to whole words may double that, and
       one more word may be read. */
    KF_TILE_WORDS = 2 * KF_BUFFER_BYTES / KF_WORD_BITS + 1,
    KF_MAX_WINDOWS = 16,
    KF_NO_BYTE = 0x80,
    KF_NOWHERE = INT32_MAX,
    KF_LONGEST_PERIOD = 64
};

#define KF_NO_ROW INT64_MIN

/* Calls a function with the width of an element as its last argument, as a constant. If the function is
   inlined, each width gets code of its own. */
#define KF_WITH_WIDTH(width, function, ...) \
    ((width) == 16 ? function(__VA_ARGS__, 16) : KF_WITH_LANE_WIDTH(width, function, __VA_ARGS__))

/* The same for a width of up to 8 bytes. */
#define KF_WITH_LANE_WIDTH(width, function, ...) \
    ((width) == 4   ? function(__VA_ARGS__, 4)   \
     : (width) == 1 ? function(__VA_ARGS__, 1)   \
     : (width) == 2 ? function(__VA_ARGS__, 2)   \
                    : function(__VA_ARGS__, 8))

/* An element of 1, 2, 4 or 8 bytes. */
static inline uint64_t kf_load_unsigned(const char *from, int width)
{
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (width) {
    case 1:
        return (uint8_t)*from;
    case 2:
        memcpy(&two, from, sizeof two);
        return two;
    case 4:
        memcpy(&four, from, sizeof four);
        return four;
    default:
        memcpy(&eight, from, sizeof eight);
        return eight;
    }
}

/* An i32 or an i64. */
static inline int64_t kf_load_integer(const char *from, int width)
{
    return width == 4 ? (int32_t)kf_load_unsigned(from, 4) : (int64_t)kf_load_unsigned(from, 8);
}

/* The lowest count bits, for a count of at least 1. */
static inline uint64_t kf_low_bits(int64_t count)
{
    return count < KF_WORD_BITS ? ~(UINT64_MAX << count) : UINT64_MAX;
}

/* The word that starts at any bit. It reads the two words that could hold it. */
static inline uint64_t kf_word_at(const uint64_t *words, uint64_t bit)
{
    const uint64_t *first = words + bit / KF_WORD_BITS, shift = bit % KF_WORD_BITS;
    return first[0] >> shift | first[1] << 1 << (KF_WORD_BITS - 1 - shift);
}

/* Sets the bits of a word that starts at any bit, in the two words that could hold it. */
static inline void kf_merge_word(uint64_t *words, uint64_t bit, uint64_t word)
{
    uint64_t *first = words + bit / KF_WORD_BITS;
    first[0] |= word << (bit % KF_WORD_BITS);
    first[1] |= word >> 1 >> (KF_WORD_BITS - 1 - bit % KF_WORD_BITS);
}

static inline int64_t kf_words_for(int64_t bits)
{
    return (int64_t)(((uint64_t)bits + KF_WORD_BITS - 1) / KF_WORD_BITS);
}

/* One loop of a move. Strides count bytes. */
typedef struct kf_loop {
    int64_t count, to, from;
} kf_loop;

/* Where each byte of a short row comes from. */
typedef struct kf_row_map {
    _Alignas(KF_LINE_BYTES) uint8_t indices[KF_LINE_BYTES]; /* into the source's row, or KF_NO_BYTE */
    uint8_t constants[KF_LINE_BYTES]; /* for the bytes that have no index; 0 for those that do */
    uint64_t stored;
} kf_row_map;

/* Rows that have a map each. The source's are of at most a window. */
typedef struct kf_mapped_rows {
    char *to;
    const char *from;
    int64_t to_bytes, from_bytes;
    kf_loop loop;
} kf_mapped_rows;

/* Fills one vector of the destination from a few windows of the source. A step covers several turns of the
   inner loop. */
typedef struct kf_shuffle {
    int64_t turns;
    uint64_t stored; /* the vector's bytes that belong to the destination */
    bool has_gaps;
    int windows;
    int64_t offsets[KF_MAX_WINDOWS];                /* in rising order */
    uint8_t indices[KF_MAX_WINDOWS][KF_LINE_BYTES]; /* into the window, or KF_NO_BYTE */
    uint8_t constants[KF_LINE_BYTES];               /* as in a row's map */
} kf_shuffle;

/* One side of a transpose: adjacent elements on this side, each of which starts a row on the other. Each turn
   of the side's loop is period elements, of which only the first reach exist in the last turn. */
typedef struct kf_side {
    int period, reach;
    /* The side always has one length, of less than a cache line, and the rows past it do no harm: they are
       gaps in the source, or repeat the destination's first. */
    bool is_padded;
    int64_t highest;                                 /* of the destination's rows */
    int64_t rows[KF_LONGEST_PERIOD + KF_LINE_BYTES]; /* offsets, or KF_NO_ROW for a gap in the source */
} kf_side;

typedef struct kf_transpose {
    kf_side destination, source; /* of the inner and of the outer loop */
} kf_transpose;

typedef union kf_pattern {
    kf_shuffle shuffle;
    kf_transpose transpose;
} kf_pattern;

/* The two ends of a move. */
typedef struct kf_ends {
    char *to;
    const char *from;
    const char *source_end;       /* nothing from here on may be read */
    int64_t to_ahead, from_ahead; /* where to prefetch */
    bool streams;                 /* long runs bypass the cache */
} kf_ends;

/* Copies cells, which are runs of bytes that are adjacent on both sides, in two nested loops. */
typedef struct kf_move {
    kf_ends ends;
    int64_t cell;
    kf_loop inner, outer;
    const kf_pattern *pattern;
} kf_move;

typedef enum kf_mover {
    KF_MOVE_CELLS,     /* any strides */
    KF_MOVE_SPLAT,     /* the inner loop repeats an element to fill a run */
    KF_MOVE_SHUFFLE,   /* the pattern describes the cell */
    KF_MOVE_TRANSPOSE, /* the pattern describes a turn of each loop */
    KF_MOVER_COUNT
} kf_mover;

/* Elements that are copied without a route, since no other copy may have the same shape. */
typedef struct kf_line {
    char *to;
    const char *from;
    int64_t count, to_step, from_step; /* to_step is positive */
} kf_line;

/* Rows of adjacent elements. */
typedef struct kf_rows {
    char *first;
    int64_t pitch;
    bool uniform;  /* each row is one element, repeated */
    int64_t ahead; /* where to prefetch */
    /* By axis, if the pitch only holds within each plane of a tile. Kernels are given one plane. */
    const int64_t *strides;
} kf_rows;

/* Rows are described in place. A struct that is built elsewhere and then copied makes the copy wait for every
   store before it, and those of the last tile take long. */
static inline void kf_set_rows(kf_rows *rows, const void *first, int64_t pitch, bool uniform)
{
    rows->first = (char *)first;
    rows->pitch = pitch;
    rows->uniform = uniform;
    rows->ahead = 0;
    rows->strides = NULL;
}

/* A bit for each element of some rows. Each row starts on a word. Any bits may follow its end, and the
   word after the last row may be read. */
typedef struct kf_bit_rows {
    uint64_t *words;
    int64_t pitch; /* in words; 0 if all rows are alike */
    int64_t length, count;
    uint64_t flip; /* all ones if the words hold the opposite */
} kf_bit_rows;

static inline int64_t kf_words_taken(const kf_bit_rows *bits)
{
    return (bits->count - 1) * bits->pitch + kf_words_for(bits->length);
}

static inline void kf_fill_words(uint64_t *words, int64_t count, uint64_t word)
{
    for (int64_t i = 0; i < count; i++)
        words[i] = word;
}

/* out = bits ? a : b. Either branch may be the same rows as out. */
typedef struct kf_blend {
    kf_rows out, a, b;
    kf_bit_rows bits;
    int width;
    bool keeps;   /* b is out, whose words are left alone where no bit is set */
    bool streams; /* long rows bypass the cache */
} kf_blend;

/* Runs of adjacent bits in a tensor of bits. The loop's strides count bits there, and elsewhere count
   whatever the kernel takes a pointer to. */
typedef struct kf_bit_runs {
    const kf_operand *operand;
    int64_t first, length;
    kf_loop loop;
} kf_bit_runs;

/* One end of a band, over some lines of elements. At element k of line i, it is reached if
   index + k * slope + i * drift >= constant + the tensor's element i. */
typedef struct kf_edge {
    int64_t index, slope, drift; /* the last two are -1, 0 or 1 */
    int64_t constant;
    const char *tensor; /* or NULL */
    int64_t stride;
    int width;
} kf_edge;

/* Lines in which to set the bits that reach the low edge and not the high one. Places count bits. */
typedef struct kf_band_lines {
    kf_edge low, high;
    int64_t length, scale; /* elements in a line, and the places of each */
    int64_t count, pitch;
    int64_t place; /* of the first */
} kf_band_lines;

/* Elements are held against a range as integers, so small floats need no conversion. A signed integer's key
   is its bits, and a float's is its bits with the magnitude inverted if it is negative. Unsigned keys wrap
   round. */
typedef struct kf_key_range {
    int width;
    bool is_float;
    uint64_t kept; /* the bits of a float that count */
    uint64_t first, last;
} kf_key_range;

/* A byte outside this range is true. */
static const kf_key_range kf_zero_byte = {.width = 1};

/* NumPy's isclose against the second operand, or against the scalar if that has no rows. */
typedef struct kf_closeness {
    const kf_dtype_info *dtype;
    double scalar;
    kerf_tolerance tolerance;
} kf_closeness;

/* Writes a result from its number of set bits. */
static inline void kf_store_tally(const kf_tally_plan *plan, int64_t result, int64_t count)
{
    if (plan->reduction == KF_REDUCE_COUNT)
        ((int64_t *)plan->out)[result] = count;
    else
        ((uint8_t *)plan->out)[result] = count >= (plan->reduction == KF_REDUCE_ALL ? plan->length : 1);
}

/* Units [first, last) of a tally, over some of its rows. A unit is up to a word's worth of the columns at one
   outer index. */
typedef struct kf_tally_part {
    kf_tally_plan plan;
    int64_t first, last;
    int64_t first_row, rows;
} kf_tally_part;

/* Handles set bits [first, last) of a compaction, the first of which goes to place in the output. first is a
   multiple of the bits in a word. */
typedef struct kf_compaction {
    const kf_compact_plan *plan;
    const uint64_t *words; /* the plan's truths */
    int64_t first, last, place;
} kf_compaction;

typedef struct kf_kernels {
    const char *name;
    int vector_bytes;
    int window_bytes; /* that one shuffle draws on; 0 if there are no shuffles */
    bool stores_gaps; /* a shuffle can leave bytes out */
    bool streams;     /* there are stores that bypass the cache */

    void (*move[KF_MOVER_COUNT])(const kf_move *move);
    /* Gives a shuffle the windows that hold the source of each byte, which is an offset or KF_NOWHERE.
       Returns false if that takes too many. NULL if there are no shuffles. */
    bool (*open_windows)(kf_shuffle *shuffle, const int32_t *sources, int most);
    /* Takes only where to prefetch from the ends. */
    void (*move_lines)(const kf_line *lines, int count, const kf_ends *ends, int width);
    /* Starts at row first, and gives each the map in its slot. NULL unless a shuffle can leave bytes out. */
    void (*map_rows)(const kf_mapped_rows *rows, int64_t first, const kf_row_map *maps, const uint8_t *slots);
    /* Completes the calling thread's streamed stores. */
    void (*fence)(void);

    /* These write the words of bits, and ignore its flip. The rows of a are not uniform. */
    void (*outside)(const kf_bit_rows *bits, const kf_rows *a, const kf_key_range *range);
    /* For real elements, or the parts of complex ones. The relation is not KERF_NE, nor for integers KERF_LE
     * or KERF_GE. */
    void (*compare)(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, kerf_relation relation,
                    const kf_dtype_info *dtype);
    /* Needs a b that is not uniform. */
    void (*close)(const kf_bit_rows *bits, const kf_rows *a, const kf_rows *b, const kf_closeness *closeness);

    /* Leaves other bits as they are, but may touch the next word. */
    void (*draw_band)(uint64_t *words, const kf_band_lines *lines);

    void (*blend)(const kf_blend *blend);

    /* Turns each bit of a single row into a row of so many words, at the pitch. */
    void (*spread_bits)(const kf_bit_rows *bits, int64_t words);
    void (*read_bits)(uint64_t *words, const kf_bit_runs *runs);
    /* Writes count words, from those that start at a bit of some others. */
    void (*write_words)(char *to, const uint64_t *words, int64_t bit, int64_t count, uint64_t flip);
    /* Writes a byte for each bit, in rising order, and up to a word's worth more after each run. */
    void (*unpack_bits)(char *bytes, const kf_bit_runs *runs);

    /* Returns how many bits are set, or some number above most. If it is not above, lists where they are in
       the words, and may overwrite a word's worth of the list after them. */
    int64_t (*list_bits)(uint16_t *list, int64_t most, const kf_bit_rows *bits);
    int64_t (*count_bits)(const uint64_t *words, int64_t first, int64_t last);
    /* Writes words [first, last). */
    void (*pack_truths)(uint64_t *words, const kf_truths *truths, int64_t first, int64_t last);
    void (*tally)(const kf_tally_part *part);
    void (*compact)(const kf_compaction *compaction);
} kf_kernels;

extern const kf_kernels kf_baseline_kernels, kf_avx2_kernels, kf_avx512_kernels, kf_neon_kernels;

#endif
