#include "codegen/workarounds/count_from_zero.hpp"

#include "ir/analysis/uniformity.hpp"
#include "ir/for_loop.hpp"
#include "ir/passes/expand_for_loops.hpp"

namespace kiln::ir {

Function count_from_zero(const Function& function) {
  const Uniformity uniformity(function, Structure(function));
  return expand_some_for_loops(function, Counting::flagged_from_zero, [&](Id id) {
    const ForLoop loop(function, function[id]);
    return uniformity.values[loop.begin] == Level::unit && uniformity.values[loop.step] == Level::cube;
  });
}

}  // namespace kiln::ir
