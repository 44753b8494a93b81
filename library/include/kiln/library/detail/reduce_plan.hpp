#pragma once

#include <kiln/library/detail/space.hpp>

// A reduction is a tree. Each launch reduces the tiles of every row to one value each, until a row has one tile.
namespace kiln::library::detail {

struct ReduceTile {
  u32 units;      // That share a tile: the whole cube, or 1.
  u32 items;      // Of each unit.
  bool in_order;  // A unit's items are neighbours, as an operator that does not commute needs.

  [[nodiscard]] u32 size() const { return units * items; }
  friend bool operator==(const ReduceTile&, const ReduceTile&) = default;
};

// The tile for rows along `axis`.
ReduceTile choose_reduce_tile(const DeviceModel& device, const Operand& in, u32 axis, bool in_order);

Geometry reduce_geometry(const DeviceModel& device, const Space& space, const ReduceTile& tile);

// A dense tensor for the tiles' results, whose dimensions lie in memory as the input's do.
Operand partial_results(const Operand& in, u32 axis, const ReduceTile& tile);

// The call's output, which lacks the axis or has one element along it, with that one element.
Operand reduced_output(const Call& call, u32 axis);

}  // namespace kiln::library::detail
