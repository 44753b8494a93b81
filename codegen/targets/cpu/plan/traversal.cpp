#include "codegen/targets/cpu/plan/traversal.hpp"

#include <algorithm>

#include "ir/analysis/linear.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

// A distance in elements that counts as far apart in memory. A factor that is known only at the launch is assumed to be
// a row's length, and therefore far.
constexpr std::uint64_t kFar = 2048;

// Roughly how much a value changes when each of these positions increases by one.
struct Motion {
  std::uint64_t cube_x = 0;
  std::uint64_t cube_y = 0;
  std::uint64_t unit_y = 0;

  void add(const Motion& other, std::uint64_t factor = 1) {
    for (const auto axis : {&Motion::cube_x, &Motion::cube_y, &Motion::unit_y})
      this->*axis = std::max(this->*axis, std::min(other.*axis * std::min(factor, kFar), kFar));
  }
};

Motion motion_of(const ir::Function& function, const ir::Node& node, const ir::NodeTable<Motion>& motions) {
  const ir::Axis axis = node.axis();
  if (node.op == Op::unit_pos) return {.unit_y = axis == ir::Axis::y ? 1U : 0U};
  if (node.op == Op::cube_pos) {
    if (axis == ir::Axis::linear) return {.cube_x = 1, .cube_y = kFar};
    return {.cube_x = axis == ir::Axis::x ? 1U : 0U, .cube_y = axis == ir::Axis::y ? 1U : 0U};
  }
  Motion motion;
  const ir::LinearTerms terms(function, node);
  for (const ir::LinearTerm& term : terms) motion.add(motions[term.value], term.factor == Id::none ? term.scale : kFar);
  if (!terms.empty()) return motion;
  for (const Id operand : node.operands)
    motion.add(motions[operand], is_access(node.op) || node.op == Op::shl ? kFar : 1);
  return motion;
}

}  // namespace

Traversal choose_traversal(const ir::Function& function, const Tiling& tiling) {
  ir::NodeTable<Motion> motions(function.nodes.size());
  bool transposes = false;
  bool has_rows = false;
  bool needs_whole_cubes = tiling.rows_y == 1;
  walk(function, [&](Id id, const ir::Node& node) {
    motions[id] = motion_of(function, node, motions);
    if (node.op == Op::loop) {
      for (std::size_t slot = 0; slot < node.operands.size(); ++slot)
        motions[function.arguments(node)[slot]] = motions[node.operands[slot]];
    }
    needs_whole_cubes |= node.op == Op::sync_cube;
    if (!is_access(node.op)) return;
    const ir::Space space = function[node.resource()].space;
    needs_whole_cubes |= space == ir::Space::shared;
    const Motion& index = motions[node.operands[0]];
    if (space != ir::Space::buffer || index.cube_x == 0) return;
    transposes |= index.cube_x == kFar && index.cube_y > 0 && index.cube_y < kFar;
    // Strips help an access whose rows are far apart. For any other, a cube's rows share cache lines, so the cube
    // should run whole.
    (index.cube_x < kFar && index.unit_y > tiling.row_length ? has_rows : needs_whole_cubes) = true;
  });
  if (transposes) return Traversal::bands;
  return has_rows && !needs_whole_cubes ? Traversal::strips : Traversal::cubes;
}

}  // namespace kiln::codegen::cpu
