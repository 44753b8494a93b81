#pragma once

#include <cstdint>

namespace kiln::testing {

// How often this process has called `operator new`. A program that asks compiles allocations.cpp, which replaces it.
std::uint64_t allocations();

}  // namespace kiln::testing
