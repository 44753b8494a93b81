#pragma once

#include <kiln/ir/function.hpp>

#include <array>
#include <cstdint>
#include <span>

namespace kiln::ir {

// What one launch does, on any device.
struct Work {
  // Float operations. An `fma` is two, a function such as `exp` is one, and moves, signs, casts and comparisons are
  // none.
  double flops = 0;
  double f64_flops = 0;  // Of those.
  // What must cross the memory bus at least: each element of a buffer once if it is read, and once if it is written.
  double bytes = 0;
  double steps = 0;                 // The interpreter's instructions.
  std::uint64_t sampled_cubes = 0;  // With all of them, the counts are exact.
};

// Interprets cubes from all over the grid until they have taken `steps`, and scales what they did to the whole. It
// takes the arguments of `Interpreter::run` without a buffer for reports, and writes to them. Throws an `Error` where
// that would, and if one cube takes ten times `steps`, as it may if it waits for another.
Work count_work(const Function& function, std::uint32_t plane_dim, std::span<const std::uint64_t> arguments,
                std::array<std::uint32_t, 3> cube_count, std::uint64_t steps = 50'000'000);

}  // namespace kiln::ir
