#pragma once

#include <optional>

#include "ir/analysis/structure.hpp"

namespace kiln::ir {

// A loop whose first act is to leave unless `counter < end`, and that adds `step` to the counter on every trip. It may
// have other exits, and the sum may wrap.
template <class Step>
struct LoopCounter {
  Id counter;  // An argument.
  Id begin;
  Id end;  // Defined outside the loop, or without operands.
  Step step;
  Id test;  // The `if` whose first arm breaks.
};

using SteppedLoop = LoopCounter<Id>;             // The step is any value.
using CountedLoop = LoopCounter<std::uint64_t>;  // The step is a positive constant.

std::optional<SteppedLoop> find_stepped_loop(const Function& function, const Structure& structure, Id loop);
std::optional<CountedLoop> find_counted_loop(const Function& function, const Structure& structure, Id loop);

}  // namespace kiln::ir
