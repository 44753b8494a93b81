#include "ir/analysis/counted_loop.hpp"

#include <algorithm>

namespace kiln::ir {
namespace {

bool only_jumps(const Function& function, RegionId arm, Op jump) {
  return function.terminator(arm).op == jump && function[arm].nodes.size() == 1;
}

}  // namespace

std::optional<SteppedLoop> find_stepped_loop(const Function& function, const Structure& structure, Id loop) {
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
  if (function[counter].op != Op::argument || structure.parent(counter) != loop || !type.is_integer()) {
    return std::nullopt;
  }
  const bool is_leaf = function[end].operands.empty() && info(function[end].op).form != Form::bound;
  if (!is_leaf && structure.position(end) >= structure.position(loop)) return std::nullopt;

  const Id next = structure.only_source(counter);
  if (next == Id::none || function[next].op != Op::add) return std::nullopt;
  const Ids& terms = function[next].operands;
  if (std::ranges::count(terms, counter) != 1) return std::nullopt;
  const Id step = terms[terms[0] == counter ? 1 : 0];
  return SteppedLoop{counter, function[loop].operands[structure.slot(counter)], end, step, test};
}

std::optional<CountedLoop> find_counted_loop(const Function& function, const Structure& structure, Id loop) {
  const std::optional<SteppedLoop> found = find_stepped_loop(function, structure, loop);
  if (!found) return std::nullopt;
  const std::optional<Bits> step = function.constant(found->step);
  if (!step || function[found->counter].type.extend(*step) <= 0) return std::nullopt;
  return CountedLoop{found->counter, found->begin, found->end, *step, found->test};
}

}  // namespace kiln::ir
