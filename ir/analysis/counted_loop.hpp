#pragma once

#include <optional>

#include "ir/analysis/structure.hpp"

namespace kiln::ir {

// A `loop` whose first act is to leave unless `counter < end`, and that adds `step` to the counter on every trip. It
// may have other exits, and the sum may wrap. The optimiser works on `for` instead: this is for `raise_loops`, and for
// what follows the drivers' workarounds, which need every loop as a `loop`.
struct CountedLoop {
  Id counter;  // An argument.
  Id begin;
  Id end;  // This and the step are invariant, but may be computed inside the loop.
  Id step;
  Id test;             // The `if` whose first arm breaks.
  Bits constant_step;  // Zero unless the step is a positive constant.
};

std::optional<CountedLoop> find_counted_loop(const Function& function, const Structure& structure, Id loop);

// Whether a value is made before the loop, or by a short pure formula of such values.
bool is_invariant(const Function& function, const Structure& structure, Id loop, Id value, int depth = 3);

}  // namespace kiln::ir
