#pragma once

#include <cstdint>
#include <optional>

#include "codegen/targets/cpu/plan/tiling.hpp"
#include "ir/analysis/divergence.hpp"

namespace kiln::codegen::cpu {

// How a value differs between the lanes of a plane.
struct Shape {
  // Below `unit`, the value is uniform.
  ir::Level level = ir::Level::cube;

  // A varying value needs a vector. Any other is held as lane 0's scalar, and each lane adds `stride` to the last.
  bool varying = false;

  // For a varying value this is a guess, such as 1 for `i % n`, that is worth testing at run time.
  std::optional<std::int64_t> stride = 0;

  // How many low bits of lane 0's integer are sure to be zero.
  std::uint32_t zeros = 0;

  [[nodiscard]] bool is_uniform() const { return level != ir::Level::unit; }
  [[nodiscard]] bool is_affine() const { return !is_uniform() && !varying; }

  static Shape affine(std::int64_t step, std::uint32_t low_zeros = 0) {
    return {ir::Level::unit, false, step, low_zeros};
  }
  static Shape guessed(std::optional<std::int64_t> step) { return {ir::Level::unit, true, step}; }

  friend bool operator==(const Shape&, const Shape&) = default;
};

// For a function whose positions and plane operations have been expanded for this tiling. An operation whose result is
// not varying has no varying operand, and lane 0 of its result follows from lane 0 of its operands. Only the plane
// operations are exceptions.
ir::NodeTable<Shape> find_shapes(const ir::Function& function, const ir::Structure& structure, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
