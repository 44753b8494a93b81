#pragma once

#include <kiln/runtime/element_types.hpp>

namespace kiln {

// The size of a launch's grid: the number of cubes along each axis. The constructor takes integers of any type, and
// refuses one that does not fit in a u32.
struct CubeCount {
  u32 x = 1;
  u32 y = 1;
  u32 z = 1;

  constexpr CubeCount() = default;
  // NOLINTNEXTLINE(*-explicit-constructor): a launch may give its grid as `{x, y}`.
  constexpr CubeCount(detail::WideInteger along_x, detail::WideInteger along_y = 1, detail::WideInteger along_z = 1)
      : x(checked(along_x)), y(checked(along_y)), z(checked(along_z)) {}

  // Returns the smallest one-dimensional grid that has a unit for each of `items`, with `units` units in a cube.
  static constexpr CubeCount covering(detail::WideInteger items, detail::WideInteger units) {
    if (items.negative || units.negative || units.bits == 0) refuse_covering(items, units);
    return {(items.bits / units.bits) + (items.bits % units.bits != 0 ? 1 : 0)};
  }

  friend constexpr bool operator==(const CubeCount&, const CubeCount&) = default;

 private:
  static constexpr u32 checked(detail::WideInteger count) {
    if (!count.fits(ir::kU32)) refuse_count(count);
    return static_cast<u32>(count.bits);
  }

  [[noreturn]] static void refuse_count(detail::WideInteger count);
  [[noreturn]] static void refuse_covering(detail::WideInteger items, detail::WideInteger units);
};

}  // namespace kiln
