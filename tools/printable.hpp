#pragma once

#include <string>
#include <string_view>

// A name, a path or a line of source must not steer the terminal.
namespace kiln::tools {

// With escapes for what is not UTF-8 or not printable.
std::string printable(std::string_view text);

// The same, but that line ends and tabs stay.
std::string printable_lines(std::string_view text);

}  // namespace kiln::tools
