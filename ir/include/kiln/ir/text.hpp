#pragma once

#include <kiln/ir/function.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace kiln::ir {

// The `.kir` text of a function. Parsing it and printing again gives the same text.
std::string print(const Function& function);

// Text for people to read, and where each of its lines came from.
struct Listing {
  std::string text;
  std::vector<Location> origins;
};

// The function's resources and body, with the locations apart.
Listing list(const Function& function);

// "@x", or "@2" for the third resource if it has no name.
std::string label(const Header& kernel, ResourceId resource);

enum class Charset { ascii, utf8 };

// A C++ file's path in a form that is safe in any target's strings, comments and debug information. A control
// character, a double quote or a byte outside the charset becomes `%` and two hex digits. A very long path keeps its
// end.
std::string safe_path(std::string_view path, Charset charset);

// Reads and verifies `.kir` text. Throws an `Error` that starts with `path:line:column: `.
Function parse(std::string_view text, std::string_view path);

}  // namespace kiln::ir
