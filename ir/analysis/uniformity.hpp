#pragma once

#include "ir/analysis/divergence.hpp"

namespace kiln::ir {

// The widest group of units that is sure to reach a node together, and the `if` that keeps it from being wider.
struct Reach {
  Level level = Level::cube;
  Id branch = Id::none;
};

// What can be proved, on any device, about which units agree on each value and which run each node together.
struct Uniformity {
  Uniformity(const Function& function, const Structure& structure);

  NodeTable<Level> values;  // Among the units that compute the value.
  NodeTable<Reach> reach;
};

// Whether all the units of a plane must reach the operation together.
constexpr bool needs_whole_plane(Op op) {
  return op == Op::sync_plane || info(op).effect == Effect::plane || is_matrix_operation(op);
}

// Throws an `Error`, naming both lines, for a barrier or a plane operation that only some of its units may reach.
void check_convergence(const Function& function);

}  // namespace kiln::ir
