#pragma once

#include <kiln/ir/function.hpp>

#include <functional>

namespace kiln::ir {

// Writes the saturating operations and `packed_dot` in plain integer arithmetic, but for those that the target has.
Function expand_integer_operations(const Function& function, const std::function<bool(Op)>& is_native);

}  // namespace kiln::ir
