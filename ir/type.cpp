#include <kiln/ir/type.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "ir/limits.hpp"

namespace kiln::ir {

static_assert(std::ranges::all_of(kScalars, [](const ScalarInfo& row) { return &info(row.scalar) == &row; }),
              "the table of scalars must be in the order of the enumeration");

std::string to_string(Type type) {
  const std::string_view scalar = kScalars.at(static_cast<std::size_t>(type.scalar)).name;
  return type.lanes == 1 ? std::string(scalar) : fmt::format("{}x{}", scalar, type.lanes);
}

std::optional<Type> parse_type(std::string_view text) {
  const std::size_t cross = text.find('x');
  const auto* row = std::ranges::find(kScalars, text.substr(0, cross), &ScalarInfo::name);
  if (row == kScalars.end() || row->scalar == Scalar::none) return std::nullopt;
  const Type scalar{row->scalar};
  if (cross == std::string_view::npos) return scalar;

  std::uint32_t lanes = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + cross + 1, end, lanes).ptr != end) return std::nullopt;
  if (lanes < 1 || lanes > kMaxLineSize) return std::nullopt;
  return scalar.with_lanes(lanes);
}

}  // namespace kiln::ir
