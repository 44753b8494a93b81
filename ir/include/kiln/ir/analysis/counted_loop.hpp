#pragma once

#include <kiln/ir/analysis/structure.hpp>

#include <optional>

namespace kiln::ir {

// A loop whose first act is to leave unless `counter < end`, and that adds a positive constant to the counter on every
// trip. It may have other exits, and the sum may wrap.
struct CountedLoop {
  Id counter;  // An argument.
  Id begin;
  Id end;  // Defined outside the loop, or without operands.
  std::uint64_t step;
  Id test;  // The `if` whose first arm breaks.
};

std::optional<CountedLoop> find_counted_loop(const Function& function, const Structure& structure, Id loop);

}  // namespace kiln::ir
