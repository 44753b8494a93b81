#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

// Returns a zero for each result of `owner`, which is an `if` or a loop in `source`. A pass uses these as the operands
// of a jump that it adds, when no unit that takes the jump will use the results.
inline Ids zero_results(Builder& out, const Function& source, const Node& owner) {
  Ids zeros;
  for (const Id result : owner.results) zeros.push_back(out.constant(source[result].type, 0));
  return zeros;
}

}  // namespace kiln::ir
