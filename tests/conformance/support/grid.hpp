#pragma once

#include <kiln/kiln.hpp>

#include <iosfwd>
#include <vector>

namespace kiln::conformance {

// The shape of a launch.
struct Grid {
  CubeCount count;
  CubeDim dim;

  [[nodiscard]] u32 cubes() const { return count.x * count.y * count.z; }
  [[nodiscard]] u32 cube_units() const { return dim.x * dim.y * dim.z; }
  [[nodiscard]] u32 units() const { return cubes() * cube_units(); }
};

std::ostream& operator<<(std::ostream& stream, const Grid& grid);

struct Position {
  u32 x;
  u32 y;
  u32 z;
  u32 linear;
};

// Where a unit stands, worked out on the host.
struct Unit {
  Position absolute;
  Position unit;
  Position cube;
};

// Every unit of a launch, in order of `absolute_pos()`.
std::vector<Unit> units_of(const Grid& grid);

}  // namespace kiln::conformance
