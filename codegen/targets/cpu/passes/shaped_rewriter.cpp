#include "codegen/targets/cpu/passes/shaped_rewriter.hpp"

#include <algorithm>

namespace kiln::codegen::cpu {

using ir::Id;
using ir::Op;

ir::Expr ShapedRewriter::position_in_row() {
  return {out(), out().position(Op::unit_pos, tiling_.linear ? ir::Axis::linear : ir::Axis::x)};
}

bool ShapedRewriter::is_computable_before(Id place, Id value, int depth) const {
  if (structure_.precedes(value, place)) return true;
  const ir::Node& node = source()[value];
  return depth > 0 && is_pure(node.op) && info(node.op).form != ir::Form::bound &&
         std::ranges::all_of(node.operands,
                             [&](Id operand) { return is_computable_before(place, operand, depth - 1); });
}

ir::Expr ShapedRewriter::compute_before(Id place, Id value) {
  if (structure_.precedes(value, place)) return value_of(value);
  for (const Id operand : source()[value].operands) compute_before(place, operand);
  visit_at(value);
  return value_of(value);
}

bool ShapedRewriter::can_add_barrier() const {
  constexpr std::uint64_t kMostLocalBytes = 256;
  const auto is_large_local = [](const ir::Resource& array) {
    return array.space == ir::Space::local && array.bytes() > kMostLocalBytes;
  };
  return tiling_.planes() == tiling_.planes_per_row() && tiling_.planes() > 1 &&
         std::ranges::none_of(source().resources, is_large_local);
}

void ShapedRewriter::copy_rest(Id loop, ir::Ids carried, Id begin) {
  const ir::Node& node = source()[loop];
  ir::ForLoop counted(source(), node);
  counted.unroll = 0;
  out().set_location(node.location);
  const Id rest = out().add_for(std::move(carried), begin, mapped(counted.end), mapped(counted.step), counted);
  map(source().arguments(node), target().arguments(target()[rest]));
  visit_into(node.regions[0], target()[rest].regions[0]);
  for (const Id result : node.results) map(result, out().add_result(rest, source()[result].type));
}

}  // namespace kiln::codegen::cpu
