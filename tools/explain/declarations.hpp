#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kiln::tools {

// Lines count from 1.
struct LineRange {
  std::uint32_t first;
  std::uint32_t last;
};

// The functions and other declarations of a C++ file, in order, each with the comment above it. It looks inside
// namespaces and classes. Only brackets are matched, so it needs no headers, and takes any text.
std::vector<LineRange> find_declarations(std::string_view source);

}  // namespace kiln::tools
