#include "grid.hpp"

#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>

#include "cuda/kernels.h"

namespace emulator
{

namespace
{

using boost::context::fiber;

template <unsigned Size>
struct meeting {
    // A thread can be one meeting ahead of those that still read the values of the last.
    std::array<std::array<uint64_t, Size>, 2> values;
    unsigned arrivals;
};

struct running_block {
    std::array<fiber, KF_BLOCK_THREADS> threads;
    fiber scheduler;
    std::array<meeting<KF_WARP>, KF_BLOCK_WARPS> warps;
    meeting<KF_BLOCK_THREADS> all;
    uint64_t progress;
};

thread_local running_block *current;

template <unsigned Size>
const uint64_t *meet(meeting<Size> &m, uint64_t value)
{
    const unsigned round = m.arrivals++ / Size;
    m.values[round % 2][thread.x % Size] = value;
    current->progress++;
    while (m.arrivals / Size == round)
        current->scheduler = std::move(current->scheduler).resume();
    return m.values[round % 2].data();
}

// Threads take turns upwards in one block and downwards in the next, so that a missing barrier shows.
void run_threads(running_block &b)
{
    for (bool alive = true; alive;) {
        const uint64_t before = b.progress;
        alive = false;
        for (unsigned turn = 0; turn < KF_BLOCK_THREADS; turn++) {
            thread.x = block.x % 2 ? KF_BLOCK_THREADS - 1 - turn : turn;
            fiber &next = b.threads[thread.x];
            if (next)
                next = std::move(next).resume();
            alive |= static_cast<bool>(next);
        }
        if (alive && b.progress == before) {
            (void)std::fputs("emulator: some threads wait for others that have left\n", stderr);
            std::abort();
        }
    }
}

} // namespace

const uint64_t *meet_warp(uint64_t value)
{
    return meet(current->warps[thread.x / KF_WARP], value);
}

const uint64_t *meet_block(uint64_t value)
{
    return meet(current->all, value);
}

void run_grid(unsigned blocks, const std::function<void()> &kernel)
{
    thread_local boost::context::pooled_fixedsize_stack stacks(64 << 10);
    grid.x = blocks;
    for (block.x = 0; block.x < blocks; block.x++) {
        running_block b{};
        current = &b;
        for (fiber &f : b.threads) {
            f = fiber(std::allocator_arg, stacks, [&](fiber &&scheduler) {
                b.scheduler = std::move(scheduler);
                kernel();
                b.progress++;
                return std::move(b.scheduler);
            });
        }
        run_threads(b);
    }
    current = nullptr;
}

} // namespace emulator
