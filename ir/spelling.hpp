#pragma once

#include <kiln/ir/text.hpp>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

// How messages and `.kir` text write the parts of a function.
namespace kiln::ir {

// Each in the order of its enumeration.
inline constexpr std::array<std::string_view, 3> kMathNames{"standard", "strict", "fast"};
inline constexpr std::array<std::string_view, 2> kBoundsNames{"checked", "unchecked"};
inline constexpr std::array<std::string_view, 6> kSpaceNames{"buffer", "scalar", "extent", "shared", "local", "table"};
inline constexpr std::array<std::string_view, 3> kMatrixUseNames{"a", "b", "accumulator"};
inline constexpr std::array<std::string_view, 4> kAxisNames{"x", "y", "z", "linear"};
inline constexpr std::array<std::string_view, 3> kDirectionNames{"below", "above", "toward"};

template <class Enum, std::size_t N>
constexpr std::string_view name_in(const std::array<std::string_view, N>& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Bytes beyond ASCII count as letters, as in C++.
constexpr bool is_identifier_part(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

bool is_identifier(std::string_view text);

// The bytes in the UTF-8 character that a non-empty text starts with, or 0 if it starts with none.
std::size_t character_size(std::string_view text);
bool is_utf8(std::string_view text);

// Any bytes as a quoted string on one line of valid UTF-8.
std::string quote(std::string_view text);

// "1 value", "2 values".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace kiln::ir
