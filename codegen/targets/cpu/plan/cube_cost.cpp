#include "codegen/targets/cpu/plan/cube_cost.hpp"

#include <algorithm>

#include "ir/analysis/cost.hpp"
#include "ir/for_loop.hpp"

namespace kiln::codegen::cpu {

std::optional<std::uint64_t> estimate_cube_cost(const ir::Function& function, const Tiling& tiling) {
  std::uint64_t cost = 0;
  bool has_loop = false;
  walk(function, [&](ir::Id, const ir::Node& node) {
    cost += ir::cost(function, node) * node.type.lanes;
    has_loop |= node.op == ir::Op::loop;
  });
  return has_loop ? std::nullopt : std::optional(cost * tiling.planes());
}

bool has_even_cubes(const ir::Function& prepared) {
  using ir::Op;
  enum class Source : std::uint8_t { launch, position, data };
  ir::NodeTable<Source> sources(prepared.nodes.size(), Source::data);
  bool is_even = true;
  const auto holds_loop_or_jump = [&](const ir::Node& branch) {
    return std::ranges::any_of(branch.regions, [&](ir::RegionId arm) {
      return prepared.terminator(arm).op != Op::yield ||
             std::ranges::any_of(prepared[arm].nodes, [&](ir::Id id) { return is_loop(prepared[id].op); });
    });
  };
  walk(prepared, [&](ir::Id id, const ir::Node& node) {
    if (is_pure(node.op)) {
      sources[id] = node.op == Op::cube_pos || node.op == Op::absolute_pos ? Source::position : Source::launch;
      for (const ir::Id operand : node.operands) sources[id] = std::max(sources[id], sources[operand]);
    } else if (node.op == Op::for_) {
      const ir::ForLoop loop(prepared, node);
      sources[loop.counter] = sources[loop.begin];
      is_even &= sources[loop.end] == Source::launch && sources[loop.begin] != Source::data;
    } else if (node.op == Op::if_) {
      is_even &= sources[node.operands[0]] != Source::data || !holds_loop_or_jump(node);
    }
  });
  return is_even;
}

}  // namespace kiln::codegen::cpu
