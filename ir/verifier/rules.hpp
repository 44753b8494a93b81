#pragma once

#include <kiln/ir/function.hpp>

#include <string>

#include "ir/limits.hpp"

namespace kiln::ir {

constexpr bool is_value_type(Type type) { return !type.is_none() && type.lanes >= 1 && type.lanes <= kMaxLineSize; }

// The cube dim and the resources.
void verify_header(const Header& kernel);

// The parser meets these limits first, and refuses in the same words.
std::string too_many_operations();
std::string nested_too_deep();
std::string table_too_long();

}  // namespace kiln::ir
