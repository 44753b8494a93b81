#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include "ir/interpreter/unit.hpp"

namespace kiln::ir::interpreter {
namespace {

using Point = std::array<std::uint64_t, 3>;

Point widen(const std::array<std::uint32_t, 3>& point) { return {point[0], point[1], point[2]}; }

std::uint64_t size_along(Axis axis, const Point& size) {
  return axis == Axis::linear ? size[0] * size[1] * size[2] : size.at(static_cast<std::size_t>(axis));
}

std::uint64_t position_along(Axis axis, const Point& pos, const Point& size) {
  if (axis != Axis::linear) return pos.at(static_cast<std::size_t>(axis));
  return pos[0] + (size[0] * (pos[1] + (size[1] * pos[2])));
}

}  // namespace

std::uint64_t position(const Cube& cube, const Unit& unit, Op op, Axis axis) {
  const Point dim = widen(cube.dim);
  const std::uint32_t row = unit.pos / cube.dim[0];
  const Point in_cube{unit.pos % cube.dim[0], row % cube.dim[1], row / cube.dim[1]};
  switch (op) {
    case Op::absolute_pos: {
      Point pos{};
      Point size{};
      for (std::size_t index = 0; index < pos.size(); ++index) {
        pos.at(index) = (cube.pos.at(index) * dim.at(index)) + in_cube.at(index);
        size.at(index) = cube.count.at(index) * dim.at(index);
      }
      return position_along(axis, pos, size);
    }
    case Op::unit_pos: return position_along(axis, in_cube, dim);
    case Op::cube_pos: return position_along(axis, widen(cube.pos), widen(cube.count));
    case Op::cube_dim: return size_along(axis, dim);
    case Op::cube_count: return size_along(axis, widen(cube.count));
    case Op::plane_dim: return cube.plane_dim;
    case Op::plane_pos: return unit.pos / cube.plane_dim;
    case Op::unit_pos_plane: return unit.pos % cube.plane_dim;
    default: support::internal_error("an operation is not a position");
  }
}

std::string describe(const Cube& cube, const Unit& unit) {
  return fmt::format("unit {} of cube ({}, {}, {})", unit.pos, cube.pos[0], cube.pos[1], cube.pos[2]);
}

}  // namespace kiln::ir::interpreter
