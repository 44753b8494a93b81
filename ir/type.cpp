#include <kiln/ir/type.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "ir/limits.hpp"

namespace kiln::ir {
namespace {

constexpr std::array<std::string_view, 16> kScalarNames{"none", "bool", "i8",  "i16", "i32", "i64",  "u8",   "u16",
                                                        "u32",  "u64",  "f32", "f64", "f16", "bf16", "e4m3", "e5m2"};

}  // namespace

std::string to_string(Type type) {
  const std::string_view scalar = kScalarNames.at(static_cast<std::size_t>(type.scalar));
  return type.lanes == 1 ? std::string(scalar) : fmt::format("{}x{}", scalar, type.lanes);
}

std::optional<Type> parse_type(std::string_view text) {
  const std::size_t cross = text.find('x');
  const auto* name = std::find(kScalarNames.begin() + 1, kScalarNames.end(), text.substr(0, cross));
  if (name == kScalarNames.end()) return std::nullopt;
  const Type scalar{static_cast<Scalar>(name - kScalarNames.begin())};
  if (cross == std::string_view::npos) return scalar;

  std::uint32_t lanes = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + cross + 1, end, lanes).ptr != end) return std::nullopt;
  if (lanes < 1 || lanes > kMaxLineSize) return std::nullopt;
  return scalar.with_lanes(lanes);
}

}  // namespace kiln::ir
