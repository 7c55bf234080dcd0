/* Runs kerf on libtorch's tensors and on libtorch's stream, with no copy and no synchronisation between the
   two, and checks each result against libtorch's own. With no GPU it does the same on the CPU.

   docs/examples/build-libtorch.sh builds it against the libtorch inside PyTorch 2.9 or later. */
#include <ATen/ATen.h>
#include <ATen/DLConvertor.h>
#include <c10/cuda/CUDAStream.h>
#include <kerf/kerf.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace
{

/* The result shares t's memory, and keeps it alive. */
kerf::tensor to_kerf(const kerf::context &ctx, const at::Tensor &t)
{
    return ctx.from_dlpack(at::toDLPackVersioned(t));
}

at::Tensor to_torch(const kerf::tensor &t)
{
    return at::fromDLPackVersioned(t.to_dlpack());
}

bool report(const char *name, const at::Tensor &from_kerf, const at::Tensor &from_torch)
{
    const bool same = at::equal(from_kerf, from_torch);
    std::printf("%-44s %s\n", name, same ? "matches libtorch" : "DIFFERS");
    return same;
}

bool compare_with_libtorch(const kerf::context &ctx, at::Device device)
{
    const int64_t batch = 4, heads = 8, steps = 256;
    const at::Tensor scores =
        at::randn({batch, heads, steps, steps}, at::device(device).dtype(at::kBFloat16));
    const at::Tensor padding = at::rand({batch, 1, 1, steps}, device) < 0.2;
    const kerf::tensor x = to_kerf(ctx, scores), pad = to_kerf(ctx, padding);
    std::printf("Running on %s\n", ctx.describe());

    bool same = report("mask_fill, into memory of kerf's", to_torch(ctx.mask_fill(x, pad, -INFINITY)),
                       scores.masked_fill(padding, -INFINITY));
    same &= report("compare", to_torch(ctx.compare(x, KERF_GT, 0.5)), scores > 0.5);
    same &= report("slice", to_torch(ctx.slice(x, {kerf_every(2), {1, 7, 3}})),
                   scores.slice(0, 0, batch, 2).slice(1, 1, 7, 3));

    const at::Tensor flipped = at::empty_like(scores);
    ctx.flip(to_kerf(ctx, scores.transpose(2, 3)), {-1}, kerf::into(to_kerf(ctx, flipped)));
    same &= report("flip of a transpose, into libtorch's memory", flipped, scores.transpose(2, 3).flip(-1));

    const at::Tensor causal = at::ones({steps, steps}, padding.options()).tril();
    const at::Tensor expected = at::where(causal & ~padding & (scores < 2), scores, -INFINITY);
    ctx.where(kerf::if_causal() && !pad && x < 2, x, -INFINITY, kerf::into(x));
    return report("three conditions in one pass, in place", scores, expected) && same;
}

bool run()
{
    if (!at::hasCUDA())
        return compare_with_libtorch(kerf::context(KERF_CPU), at::kCPU);

    /* A stream that does not wait for the default one, so that only sharing it orders the two libraries. */
    const c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool();
    c10::cuda::setCurrentCUDAStream(stream);
    const kerf::context ctx(KERF_CUDA, stream.device_index());
    ctx.set_stream(stream.stream());
    return compare_with_libtorch(ctx, stream.device());
}

} // namespace

int main()
{
    try {
        return run() ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const std::exception &failure) {
        std::fprintf(stderr, "%s\n", failure.what());
        return EXIT_FAILURE;
    }
}
