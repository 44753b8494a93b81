#include "codegen/expansions/grid.hpp"

#include "codegen/expansions/positions.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {

Function split_grid(const Function& function) {
  Function by_axes = expand_positions(function, {});
  const auto first = static_cast<std::uint32_t>(by_axes.resources.size());
  for (const char* name : {"first_x", "first_y", "first_z", "cubes_x", "cubes_y", "cubes_z"}) {
    by_axes.resources.push_back({.space = Space::scalar, .type = kU32, .name = name});
  }
  return replace_nodes(by_axes, [first](Builder& out, const Node& node) {
    if (node.op != Op::cube_pos && node.op != Op::cube_count) return Id::none;
    const std::uint32_t parameter =
        first + static_cast<std::uint32_t>(node.axis()) + (node.op == Op::cube_count ? 3 : 0);
    const Id given = out.query(Op::read, ResourceId{parameter}, kU32);
    return node.op == Op::cube_count ? given : out.emit(Op::add, {given, out.position(Op::cube_pos, node.axis())});
  });
}

}  // namespace kiln::ir
