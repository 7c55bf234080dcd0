/* Swaps two operands, a tile at a time: the first is set aside, the second takes its place, and the first
   moves in. The other way round, short mirrored rows would load bytes that have just been stored, which
   stalls. */
#include "cpu/engines.h"
#include "cpu/feed.h"
#include "cpu/threads.h"

enum { FIRST, SECOND };

typedef struct exchange_job {
    kf_walk walk;
    kf_feed aside, back;
    kf_route across;
} exchange_job;

static void exchange_piece(void *shared, const kf_piece *piece)
{
    const exchange_job *job = shared;
    const kf_tiling *tiling = &job->walk.schedule.tiling;
    kf_tile tile;
    kf_tile_buffer buffer;
    for (kf_first_tile(&tile, tiling, piece->first, piece->last); tile.left; kf_next_tile(&tile, tiling)) {
        const kf_ends across = kf_ends_of(&job->walk, &tile, FIRST, SECOND);
        buffer.holds = NULL;
        kf_read_rows(&job->aside, &tile, &buffer);
        kf_follow_route(&job->across, &across, tile.extents);
        kf_drain(&job->back, &job->walk, &tile, &buffer);
    }
}

kerf_status kf_cpu_exchange(kerf_context *ctx, const kf_layout *layout)
{
    exchange_job job;
    job.walk.kernels = ctx->state;
    job.walk.layout = layout;
    kf_schedule_exchange(&job.walk.schedule, layout, kf_machine_of(ctx));
    kf_plan_gather(&job.aside, &job.walk, FIRST);
    kf_plan_move(&job.across, &job.walk, layout->operands[SECOND].width, layout->operands[FIRST].strides,
                 layout->operands[SECOND].strides);
    kf_plan_scatter(&job.back, &job.walk, SECOND);
    kf_run_pieces(ctx, "exchange", job.walk.schedule.split, exchange_piece, &job);
    return KERF_OK;
}
