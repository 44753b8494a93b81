#pragma once

#include <kiln/ir/function.hpp>

#include <functional>

namespace kiln::ir {

using AtomicSupport = std::function<bool(Op, const Resource&)>;

// Writes the atomics of each array that has one that the target lacks as loops around `atomic_compare_swap`. Such an
// array becomes one of unsigned integers, and its loads and stores gain a `bitcast`.
Function expand_atomics(const Function& function, const std::function<bool(const Node&)>& is_native);

}  // namespace kiln::ir
