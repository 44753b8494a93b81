#pragma once

#include <cstdint>

namespace kiln::testing {

// How often this process has called `operator new`. A program that asks compiles allocations.cpp, which replaces it.
std::uint64_t allocations();

// A driver's allocations are not kiln's. The program exports this, so that a stand-in for one shares it.
extern "C" {
inline thread_local int kiln_uncounted_depth = 0;  // NOLINT(*-avoid-non-const-global-variables)
}

struct Uncounted {
  Uncounted() { ++kiln_uncounted_depth; }
  Uncounted(const Uncounted&) = delete;
  Uncounted& operator=(const Uncounted&) = delete;
  ~Uncounted() { --kiln_uncounted_depth; }
};

}  // namespace kiln::testing
