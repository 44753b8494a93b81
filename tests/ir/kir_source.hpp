#pragma once

#include <kiln/ir/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include "tests/support/errors.hpp"

namespace kiln::ir {

// A whole `.kir` from its declarations and its body, in which `;` ends a line. Without declarations, the body starts
// on line 6.
inline std::string kir(std::string_view declarations, std::string_view body, std::string_view cube_dim = "1 1 1") {
  std::string text =
      fmt::format("kir 1\nkernel \"k\"\ncube_dim {}\n{}\nbody {{\n{}\n}}\n", cube_dim, declarations, body);
  std::ranges::replace(text, ';', '\n');
  return text;
}

inline std::string parse_error(std::string_view text) {
  return error_of([&] { parse(text, "k.kir"); });
}

inline std::string fixture(std::string_view name) {
  std::ifstream file(fmt::format("{}/{}", KILN_IR_FIXTURES, name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace kiln::ir
