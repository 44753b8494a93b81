#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Throws an `Error` that says what is wrong and where, unless the function is well formed: its resources are valid,
// each node follows its row of the table, each value is used where it is visible, each region ends in one jump that
// fits its target, and the limits hold. Every pass and compiler may assume all of that.
void verify(const Function& function);

// The same for one node's row of the table. Its operands must be values.
void verify_types(const Function& function, const Node& node);

// The part of `verify_types` that makes it safe to ask for the node's `result_type`: all but the type of the result.
void verify_operands(const Function& function, const Node& node);

}  // namespace kiln::ir
