#pragma once

#include <cstdint>
#include <optional>

#include "codegen/targets/cpu/plan/tiling.hpp"
#include "ir/analysis/divergence.hpp"

namespace kiln::codegen::cpu {

// How a value differs between the lanes of a plane. There are three cases, and only the last needs a vector:
//
//   uniform    the same in every lane         a scalar parameter, `cube_pos()`
//   affine     lane 0 + lane * stride         `unit_pos_x()` has stride 1, and `4 * unit_pos_x() + n` has stride 4
//   varying    anything else                  a load at an index that is not uniform
struct Shape {
  // The widest group in which the value is uniform: the cube, the plane, or only the unit.
  ir::Level level = ir::Level::cube;

  // A varying value is held in a vector. Any other is held as lane 0's scalar, from which `stride` gives the rest.
  bool varying = false;

  // The difference between neighbouring lanes. For a varying value it is only a guess, such as 1 for `i % n`, which the
  // emitter may test at run time.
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

// Finds the shape of every value. The function's positions and plane operations must have been expanded for this
// tiling. The result guarantees that an operation that is not varying has no varying operand, and that its lane 0 can
// be computed from lane 0 of its operands. Plane operations are the only exceptions.
ir::NodeTable<Shape> find_shapes(const ir::Function& function, const ir::Structure& structure, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
