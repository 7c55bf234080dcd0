/* Selects whose inputs a block brings into shared memory, a tile of each as it lies. Its threads work out the
   result there an element at a time, so that all that reaches global memory is aligned vectors. */
#include "cuda/kernels/compare.cuh"
#include "cuda/kernels/line.cuh"

namespace kerf
{

KF_DEVICE const kf_gpu_staged &staged_in(const kf_gpu_tiles &plan, int operand)
{
    return reinterpret_cast<const kf_gpu_staged *>(&plan + 1)[operand];
}

/* One line of a select. The masks have a bit for each step. */
class select_line
{
  public:
    KF_DEVICE select_line(const kf_gpu_tiles &plan, const point &tile, const point &line)
        : plan_(plan), tile_(tile), line_(line)
    {
    }

    KF_DEVICE void copy() const
    {
        const line_reader source = reader(KF_TILE_TRUE);
        write_line(plan_.lines, reader(KF_TILE_OUT), width(KF_TILE_OUT),
                   [&](uint32_t i) { return source.address(i); });
    }

    KF_DEVICE uint32_t read_mask() const
    {
        const line_reader mask = reader(KF_TILE_LEFT);
        if (width(KF_TILE_LEFT))
            return test_each([&](uint32_t i) { return mask.at<uint8_t>(i); });
        return test_each(
            [&](uint32_t i) { return in_tile<uint8_t>(mask.address(i) / 8) >> mask.address(i) % 8 & 1; });
    }

    KF_DEVICE uint32_t compare() const
    {
        const line_reader left = reader(KF_TILE_LEFT), right = reader(KF_TILE_RIGHT);
        uint32_t truths = 0;
        with_width(width(KF_TILE_LEFT) | width(KF_TILE_RIGHT),
                   [&](auto w) { truths = relate<decltype(w)::value>(left, right); });
        return truths;
    }

    KF_DEVICE void choose(uint32_t holds) const
    {
        const uint32_t truths = plan_.term.negated ? ~holds : holds;
        const line_reader out = reader(KF_TILE_OUT);
        if (plan_.marks) {
            const auto if_true = uint8_t(plan_.constants[KF_TILE_TRUE].words[0]);
            const auto if_false = uint8_t(plan_.constants[KF_TILE_FALSE].words[0]);
            return for_steps<1>(
                plan_.lines, [&](uint32_t i) { out.at<uint8_t>(i) = truths >> i & 1 ? if_true : if_false; });
        }
        const line_reader if_true = reader(KF_TILE_TRUE), if_false = reader(KF_TILE_FALSE);
        write_line(plan_.lines, out, width(KF_TILE_OUT),
                   [&](uint32_t i) { return truths >> i & 1 ? if_true.address(i) : if_false.address(i); });
    }

  private:
    KF_DEVICE line_reader reader(int operand) const
    {
        return {staged_in(plan_, operand).corner, staged_in(plan_, operand).map, tile_, line_};
    }

    KF_DEVICE int width(int operand) const
    {
        return staged_in(plan_, operand).corner.width;
    }

    template <int W>
    static KF_DEVICE vector gather(const line_reader &operand, uint32_t first)
    {
        vector v = {};
#pragma unroll
        for (int i = 0; i < ELEMENTS<W>; i++)
            put<W>(v, i, operand.at<element<W>>(first + i));
        return v;
    }

    template <int W>
    KF_DEVICE uint32_t relate(const line_reader &left, const line_reader &right) const
    {
        return with_comparison<W>(plan_.term, [&](auto related) {
            uint32_t truths = 0;
            for_steps<KF_VECTOR_BYTES / W>(plan_.lines, [&](uint32_t first) {
                truths |= related(gather<W>(left, first), gather<W>(right, first)) << first;
            });
            return truths;
        });
    }

    template <class Test>
    KF_DEVICE uint32_t test_each(Test test) const
    {
        uint32_t truths = 0;
        for_steps<1>(plan_.lines, [&](uint32_t i) {
            if (test(i))
                truths |= 1U << i;
        });
        return truths;
    }

    const kf_gpu_tiles &plan_;
    const point &tile_, &line_;
};

template <int Operands, class F>
KF_DEVICE void select_tile(parameters params, F work)
{
    const kf_gpu_tiles &plan = *params.at<kf_gpu_tiles>(0);
    const point tile(params, plan.tiles, blockIdx.x);
    if (threadIdx.x < Operands)
        in_tile<vector>(tile_base() + threadIdx.x * KF_VECTOR_BYTES) = vector_of(plan.constants[threadIdx.x]);
    await_turn();
#pragma unroll
    for (int operand = KF_TILE_TRUE; operand < Operands; operand++)
        fetch(params, staged_in(plan, operand), tile);
    await_fetches();
    for_lines(params, plan.lines, [&](const point &line) { work(select_line(plan, tile, line)); });
    __syncthreads();
    store_tile(params, plan.bounds, staged_in(plan, KF_TILE_OUT), tile);
}

/* Compiled twice, as with_index_width does. */
template <int Operands, class F>
KF_DEVICE void select_narrow_tile(parameters params, F work)
{
    const kf_gpu_tiles &plan = *params.at<kf_gpu_tiles>(0);
    if (plan.tiles.wide | plan.lines.starts.wide)
        select_tile<Operands>(params, work);
    else
        select_tile<Operands>(params.narrowed(), work);
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(6))
    copy_tiles(const __grid_constant__ block<KF_MEDIUM_BLOCK> given)
{
    select_narrow_tile<KF_TILE_FALSE>(enter(given), [](const select_line &line) { line.copy(); });
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(6))
    mask_tiles(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    select_narrow_tile<KF_TILE_RIGHT>(enter(given),
                                      [](const select_line &line) { line.choose(line.read_mask()); });
}

__global__ void __launch_bounds__(KF_BLOCK_THREADS, resident_blocks(6))
    compare_tiles(const __grid_constant__ block<KF_LARGE_BLOCK> given)
{
    select_narrow_tile<KF_TILE_OPERANDS>(enter(given),
                                         [](const select_line &line) { line.choose(line.compare()); });
}

} // namespace kerf

const kf_cuda_kernel kf_copy_tiles = kerf::entry(kerf::copy_tiles);
const kf_cuda_kernel kf_mask_tiles = kerf::entry(kerf::mask_tiles);
const kf_cuda_kernel kf_compare_tiles = kerf::entry(kerf::compare_tiles);
