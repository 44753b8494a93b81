#pragma once

#include <kiln/ir/function.hpp>

#include <string>
#include <string_view>

namespace kiln::ir {

// The `.kir` text of a function. Parsing it and printing again gives the same text.
std::string print(const Function& function);

// Reads and verifies `.kir` text. Throws an `Error` that starts with `path:line:column: `.
Function parse(std::string_view text, std::string_view path);

}  // namespace kiln::ir
