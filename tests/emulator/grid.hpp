// Runs a kernel's blocks one after another, with a fiber for each thread.
#ifndef KERF_TESTS_EMULATOR_GRID_HPP
#define KERF_TESTS_EMULATOR_GRID_HPP

#include <cstdint>
#include <functional>

namespace emulator
{

struct index {
    unsigned x;
};

inline thread_local index thread, block, grid;

void run_grid(unsigned blocks, const std::function<void()> &kernel);

// Each waits until every thread of the warp or block has arrived, and gives what they all brought. A thread
// that never arrives ends the process.
const uint64_t *meet_warp(uint64_t value);
const uint64_t *meet_block(uint64_t value);

} // namespace emulator

#endif
