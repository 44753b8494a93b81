#include "codegen/workarounds/lasting_loads.hpp"

#include <algorithm>
#include <ranges>

#include "ir/analysis/uniformity.hpp"

namespace kiln::codegen {

using ir::Id;
using ir::Op;

ir::NodeTable<bool> find_lasting_loads(const ir::Function& function) {
  constexpr std::uint32_t kEnd = UINT32_MAX;
  const ir::Structure structure(function);
  const ir::Uniformity uniformity(function, structure);
  std::vector<Id> order;
  ir::NodeTable<bool> is_total(function.nodes.size());
  walk(function, [&](Id id, const ir::Node& node) {
    order.push_back(id);
    if (node.op == Op::loop) {
      for (const Id argument : function.arguments(node))
        is_total[argument] = uniformity.values[argument] != ir::Level::cube;
    } else if (is_pure(node.op)) {
      is_total[id] = std::ranges::any_of(node.operands, [&](Id operand) { return is_total[operand]; });
    }
  });

  ir::NodeTable<bool> lasts(function.nodes.size());
  ir::NodeTable<std::uint32_t> needed_until(function.nodes.size());
  std::uint32_t next_cut = kEnd;
  for (const Id id : std::views::reverse(order)) {
    const ir::Node& node = function[id];
    const std::uint32_t here = structure.position(id);
    if (node.op == Op::sync_cube || node.op == Op::loop) next_cut = here;
    lasts[id] = (node.op == Op::load || node.op == Op::uniform_load) && needed_until[id] >= next_cut;

    std::uint32_t until = std::max(here, needed_until[id]);
    for (const Id result : node.results) until = std::max(until, needed_until[result]);
    const bool is_kept = node.op == Op::store && function[node.resource()].space == ir::Space::local;
    if (is_kept || node.op == Op::loop || node.op == Op::break_) until = kEnd;
    for (std::size_t slot = 0; slot < node.operands.size(); ++slot) {
      const Id operand = node.operands[slot];
      if (node.op == Op::yield) until = std::max(here, needed_until[structure.receivers(id)[slot]]);
      if (node.op == Op::continue_) until = is_total[operand] ? 0 : kEnd;
      needed_until[operand] = std::max(needed_until[operand], until);
    }
  }
  return lasts;
}

}  // namespace kiln::codegen
