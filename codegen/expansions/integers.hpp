#pragma once

#include <kiln/ir/function.hpp>

#include <functional>

namespace kiln::ir {

constexpr bool is_integer_operation(Op op) {
  return op == Op::saturating_add || op == Op::saturating_sub || op == Op::saturating_mul || op == Op::packed_dot;
}

// Writes the saturating operations and `packed_dot` in plain integer arithmetic, but for those that the target has.
Function expand_integer_operations(const Function& function, const std::function<bool(Op)>& is_native);

}  // namespace kiln::ir
