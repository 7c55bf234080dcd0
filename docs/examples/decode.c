/* The masking and cache traffic of an LLM's decode step. On a GPU the step is captured in a CUDA graph once,
   and replayed while only the contents of its buffers change. The full size takes 35 GB. */
#include <math.h>

#include "harness.h"

enum { MOST_STEPS = 1000, MOST_SEQUENCES = 32 };

typedef struct model {
    int64_t steps, layers, batch, heads, capacity, head_size, vocabulary;
} model;

static const model full_model = {MOST_STEPS, 32, MOST_SEQUENCES, 8, 8192, 128, 151936};
static const model small_model = {12, 2, 3, 2, 40, 16, 1000};

typedef struct decoder {
    kerf_context *ctx;
    model model;
    kerf_tensor *schedule;  /* [steps, batch]: stands in for the engine's scheduler */
    kerf_tensor *positions; /* [batch]: where each sequence's new token goes */
    kerf_tensor *mask, *keys, *values, *key_cache, *value_cache;
    kerf_tensor *logits, *allowed, *thresholds, *scores;
    void *graph; /* a cudaGraphExec_t */
} decoder;

/* x[index], as a free view. */
static kerf_tensor item(const kerf_tensor *x, int64_t index)
{
    kerf_tensor view;
    check(kerf_view_narrow(&view, x, 0, index, 1));
    check(kerf_view_reshape(&view, &view, x->rank - 1, x->shape + 1));
    return view;
}

static void build_attention_mask(const decoder *d)
{
    kerf_tensor past;
    check(kerf_view_reshape(&past, d->positions, SHAPE(-1, 1, 1, 1)));
    const kerf_condition visible = kerf_if_sliding_window(kerf_of(&past), d->model.capacity / 2);
    check(kerf_where(d->ctx, d->mask, visible, kerf_float(0), kerf_float(-INFINITY)));
}

/* K and V take one launch together. */
static void append_to_caches(const decoder *d, int64_t layer)
{
    kerf_tensor key_cache = item(d->key_cache, layer), value_cache = item(d->value_cache, layer);
    const kerf_tensor keys = item(d->keys, layer), values = item(d->values, layer);
    const kerf_update updates[] = {
        {.x = &key_cache, .values = &keys, .axis = 2, .start = kerf_of(d->positions)},
        {.x = &value_cache, .values = &values, .axis = 2, .start = kerf_of(d->positions)},
    };
    check(kerf_dynamic_update(d->ctx, updates, 2));
}

/* The grammar's bit mask, in which a set bit means keep, and the threshold take one pass together. */
static void filter_logits(const decoder *d)
{
    const kerf_condition banned =
        kerf_or(kerf_not(kerf_if_mask(d->allowed)), kerf_if(d->logits, KERF_LT, kerf_of(d->thresholds)));
    check(kerf_where(d->ctx, d->scores, banned, kerf_float(-INFINITY), kerf_of(d->logits)));
}

static void decode(const decoder *d)
{
    build_attention_mask(d);
    for (int64_t layer = 0; layer < d->model.layers; layer++)
        append_to_caches(d, layer);
    filter_logits(d);
}

static void move_positions(const decoder *d, int step)
{
    const kerf_tensor next = item(d->schedule, step);
    check(kerf_copy(d->ctx, d->positions, &next));
}

static void plain_step(void *d, int step)
{
    move_positions(d, step);
    decode(d);
}

#ifdef EXAMPLE_HAS_CUDA
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

static void replayed_step(void *d, int step)
{
    move_positions(d, step);
    check_cuda(cudaGraphLaunch(((decoder *)d)->graph, cudaStreamPerThread));
}

static void capture_and_replay(example *e, decoder *d)
{
    cudaGraph_t captured = NULL;
    cudaGraphExec_t graph = NULL;
    check(kerf_context_set_stream(d->ctx, cudaStreamPerThread)); /* the default stream cannot be captured */
    check_cuda(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    decode(d);
    check_cuda(cudaStreamEndCapture(cudaStreamPerThread, &captured));
    check_cuda(cudaGraphInstantiate(&graph, captured, 0));

    d->graph = graph;
    example_repeat(e, (int)d->model.steps, replayed_step, d);
    check_cuda(cudaGraphExecDestroy(graph));
    check_cuda(cudaGraphDestroy(captured));
}
#endif

/* Prompts have different lengths, and each sequence grows by one token in each step. */
static kerf_tensor *make_schedule(example *e, model m)
{
    static int32_t positions[MOST_STEPS * MOST_SEQUENCES];
    for (int64_t step = 0; step < m.steps; step++)
        for (int64_t sequence = 0; sequence < m.batch; sequence++)
            positions[step * m.batch + sequence] =
                (int32_t)((m.capacity - m.steps) * sequence / m.batch + step);
    return example_upload(e, "schedule", KERF_I32, SHAPE(m.steps, m.batch), positions);
}

static void run(example *e)
{
    const model m = e->full ? full_model : small_model;
    const int64_t token[] = {m.layers, m.batch, m.heads, 1, m.head_size};
    const int64_t cache[] = {m.layers, m.batch, m.heads, m.capacity, m.head_size};
    decoder d = {.ctx = e->ctx, .model = m, .schedule = make_schedule(e, m)};
    d.positions = example_zeros(e, "positions", KERF_I32, SHAPE(m.batch));
    d.mask = example_zeros(e, "mask", KERF_BF16, SHAPE(m.batch, 1, 1, m.capacity));
    d.keys = example_random(e, "keys", KERF_BF16, 5, token, 0x3c00, 0x4000);
    d.values = example_random(e, "values", KERF_BF16, 5, token, 0x3c00, 0x4000);
    d.key_cache = example_zeros(e, "key_cache", KERF_BF16, 5, cache);
    d.value_cache = example_zeros(e, "value_cache", KERF_BF16, 5, cache);
    d.logits = example_random(e, "logits", KERF_F32, SHAPE(m.batch, m.vocabulary), -10, 10);
    d.allowed = example_random(e, "allowed", KERF_BIT, SHAPE(m.batch, m.vocabulary), 0, 1);
    d.thresholds = example_random(e, "thresholds", KERF_F32, SHAPE(m.batch, 1), 0, 5);
    d.scores = example_zeros(e, "scores", KERF_F32, SHAPE(m.batch, m.vocabulary));
#ifdef EXAMPLE_HAS_CUDA
    if (e->backend == KERF_CUDA) {
        capture_and_replay(e, &d);
        return;
    }
#endif
    example_repeat(e, (int)m.steps, plain_step, &d);
}

int main(int argc, char **argv)
{
    return example_main(argc, argv, run);
}
