#pragma once

#include <kiln/library/detail/space.hpp>

// A reduction is a tree with one launch for each level. A launch cuts every row into tiles and reduces each tile to one
// value. Those values are the next level's rows, until a row fits in one tile.
namespace kiln::library::detail {

struct ReduceTile {
  u32 units;      // How many units share a tile: the whole cube, or 1.
  u32 items;      // How many elements each unit reduces.
  bool in_order;  // Whether a unit's elements are adjacent, as a non-commutative operator requires.

  [[nodiscard]] u32 size() const { return units * items; }
  friend bool operator==(const ReduceTile&, const ReduceTile&) = default;
};

// The tile for rows along `axis`.
ReduceTile choose_reduce_tile(const DeviceModel& device, const Operand& in, u32 axis, bool in_order);

Geometry reduce_geometry(const DeviceModel& device, const Space& space, const ReduceTile& tile);

// Describes a dense tensor for the tiles' results. Its dimensions have the same order in memory as the input's.
Operand partial_results(const Operand& in, u32 axis, const ReduceTile& tile);

// Checks the output's shape, and returns the output with a dimension of size 1 at `axis`, inserting one if it has none.
Operand reduced_output(const Call& call, u32 axis);

}  // namespace kiln::library::detail
