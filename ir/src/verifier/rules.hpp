#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/ir/limits.hpp>

#include <string>

namespace kiln::ir {

constexpr bool is_value_type(Type type) { return !type.is_none() && type.lanes >= 1 && type.lanes <= kMaxLineSize; }

// The cube dim and the resources.
void verify_header(const Header& kernel);

// A node against its row of the table. Its operands must be values.
void verify_types(const Function& function, const Node& node);

// The parser meets these limits first, and refuses in the same words.
std::string too_many_operations();
std::string nested_too_deep();

}  // namespace kiln::ir
