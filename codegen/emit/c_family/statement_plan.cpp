#include "codegen/emit/c_family/statement_plan.hpp"

#include <algorithm>
#include <ranges>

namespace kiln::codegen::c_family {
namespace {

using ir::Id;
using ir::Op;

void plan_loop(const ir::Function& function, Id loop, StatementPlan& plan) {
  const ir::Structure& structure = plan.structure;
  for (const Id result : function[loop].results) {
    const Id source = structure.only_source(result);
    if (source != Id::none && function[source].op == Op::argument && structure.parent(source) == loop)
      plan.continues_as[result] = source;
  }
  const std::optional<ir::CountedLoop> counted = find_counted_loop(function, structure, loop);
  if (!counted || counted->constant_step == 0 ||
      (counted->constant_step != 1 && function[counted->counter].type.is_signed()))
    return;
  if (structure.holds(loop, counted->end) && !function[counted->end].operands.empty()) return;
  if (std::ranges::any_of(function[loop].results, [&](Id result) { return plan.continues_as[result] == Id::none; }))
    return;
  plan.for_loops.emplace(loop, *counted);
  --plan.uses[function[counted->test].operands[0]];
  plan.uses[structure.only_source(counted->counter)] -= static_cast<std::uint32_t>(structure.continues(loop).size());
}

bool is_statement(Op op) { return !is_pure(op) && info(op).effect != ir::Effect::reads; }

}  // namespace

StatementPlan::StatementPlan(const ir::Function& function)
    : structure(function),
      uses(count_uses(function)),
      may_inline(function.nodes.size()),
      continues_as(function.nodes.size(), Id::none) {
  walk(function, [&](Id id, const ir::Node& node) {
    if (node.op == Op::loop) plan_loop(function, id, *this);
  });

  // A stretch is a run of nodes that ends in a statement. Going backwards, each value learns the one that uses it.
  constexpr std::size_t kNowhere = 0;
  ir::NodeTable<std::size_t> used_in(function.nodes.size(), kNowhere);
  std::size_t stretch = kNowhere;
  for (const ir::Region& region : function.regions) {
    for (const Id id : std::views::reverse(region.nodes)) {
      const ir::Node& node = function[id];
      if (is_statement(node.op)) ++stretch;
      may_inline[id] = !is_statement(node.op) && uses[id] == 1 && used_in[id] == stretch;
      if (is_pure(node.op) && uses[id] == 0) continue;
      for (const Id operand : node.operands) used_in[operand] = stretch;
    }
  }
}

}  // namespace kiln::codegen::c_family
