#include "tests/conformance/support/grid.hpp"

#include <ostream>

namespace kiln::conformance {

std::ostream& operator<<(std::ostream& stream, const Grid& grid) {
  return stream << grid.count.x << 'x' << grid.count.y << 'x' << grid.count.z << " cubes of " << grid.dim.x << 'x'
                << grid.dim.y << 'x' << grid.dim.z;
}

std::vector<Unit> units_of(const Grid& grid) {
  const auto& [count, dim] = grid;
  const auto within = [](u32 width, u32 height, u32 x, u32 y, u32 z) {
    return Position{x, y, z, x + width * (y + height * z)};
  };
  const u32 width = count.x * dim.x;
  const u32 height = count.y * dim.y;
  std::vector<Unit> units;
  for (u32 i = 0; i < grid.units(); ++i) {
    const u32 x = i % width;
    const u32 y = i / width % height;
    const u32 z = i / width / height;
    units.push_back({.absolute = {x, y, z, i},
                     .unit = within(dim.x, dim.y, x % dim.x, y % dim.y, z % dim.z),
                     .cube = within(count.x, count.y, x / dim.x, y / dim.y, z / dim.z)});
  }
  return units;
}

}  // namespace kiln::conformance
