#include "ir/analysis/counted_loop.hpp"

#include <algorithm>

namespace kiln::ir {
namespace {

bool only_jumps(const Function& function, RegionId arm, Op jump) {
  return function.terminator(arm).op == jump && function[arm].nodes.size() == 1;
}

}  // namespace

bool is_invariant(const Function& function, const Structure& structure, Id loop, Id value, int depth) {
  if (structure.position(value) < structure.position(loop)) return true;
  const Node& node = function[value];
  if (depth == 0 || !is_pure(node.op) || info(node.op).form == Form::bound) return false;
  return std::ranges::all_of(node.operands,
                             [&](Id operand) { return is_invariant(function, structure, loop, operand, depth - 1); });
}

std::optional<CountedLoop> find_counted_loop(const Function& function, const Structure& structure, Id loop) {
  const Id test = *std::ranges::find_if(function[function[loop].regions[0]].nodes,
                                        [&](Id id) { return !is_pure(function[id].op); });
  const Node& branch = function[test];
  if (branch.op != Op::if_ || !branch.results.empty() || !only_jumps(function, branch.regions[0], Op::break_) ||
      !only_jumps(function, branch.regions[1], Op::yield)) {
    return std::nullopt;
  }
  const Node& done = function[branch.operands[0]];
  if (done.op != Op::le) return std::nullopt;
  const Id end = done.operands[0];
  const Id counter = done.operands[1];
  const Type type = function[counter].type;
  if (function[counter].op != Op::argument || structure.parent(counter) != loop || !type.is_integer() ||
      type.is_line()) {
    return std::nullopt;
  }
  const Id next = structure.only_source(counter);
  if (next == Id::none || function[next].op != Op::add) return std::nullopt;
  const Ids& terms = function[next].operands;
  if (std::ranges::count(terms, counter) != 1) return std::nullopt;
  const Id step = terms[terms[0] == counter ? 1 : 0];
  if (!is_invariant(function, structure, loop, end) || !is_invariant(function, structure, loop, step))
    return std::nullopt;
  const Bits bits = function.constant(step).value_or(0);
  return CountedLoop{
      counter, function[loop].operands[structure.slot(counter)], end, step, test, type.extend(bits) > 0 ? bits : 0};
}

}  // namespace kiln::ir
