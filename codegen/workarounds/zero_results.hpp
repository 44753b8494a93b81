#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

// A zero for each result of an `if` or a loop of `source`. These are the operands for a jump that a pass adds, where
// no unit will use the results.
inline Ids zero_results(Builder& out, const Function& source, const Node& owner) {
  Ids zeros;
  for (const Id result : owner.results) zeros.push_back(out.constant(source[result].type, 0));
  return zeros;
}

}  // namespace kiln::ir
