#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

// A sampling profiler for code that may crash or never end. It needs no privileges.
namespace kiln::support {

// The instructions from `start` up to `end`, whose samples go to one counter.
struct CodeRange {
  std::uintptr_t start;
  std::uintptr_t end;
  std::size_t counter;
};

// What the child process is to do.
struct SampledWork {
  std::vector<CodeRange> ranges;  // They must not overlap. A sample outside all of them is dropped.
  std::function<void()> round;    // It is called again and again.
};

struct Samples {
  std::vector<std::uint64_t> counters;
  std::uint64_t rounds = 0;  // Those that finished.
};

// Forks, and calls `prepare` in the child. It then samples the program counters of the child's running threads, once
// for each tick of the system's clock, and ends the child after `duration`. If fewer than `wanted` samples have been
// counted by then, it goes on for up to three times as long again.
//
// The calling process must have one thread. Throws an `Error` if the child throws or crashes.
Samples sample_in_child(std::size_t counters, std::chrono::duration<double> duration, std::uint64_t wanted,
                        const std::function<SampledWork()>& prepare);

}  // namespace kiln::support
