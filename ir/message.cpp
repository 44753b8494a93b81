#include "ir/message.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "ir/limits.hpp"
#include "ir/scalar_bits.hpp"
#include "ir/spelling.hpp"

namespace kiln::ir {
namespace {

// A width or a precision has at most two digits, so a message's length is bounded.
void check_field(std::string_view field) {
  if (field != "{}" && field[1] != ':') throw fmt::format_error("a field takes no name or number");
  const auto in_a_row = std::ranges::search_n(field, 3, true, {}, is_digit);
  if (!in_a_row.empty()) throw fmt::format_error("a width or precision is at most 99");
}

std::string format_lane(std::string_view field, Scalar scalar, Bits bits) {
  return with_type(scalar, [&]<class T>(T) {
    const std::conditional_t<kIsSmallFloat<T>, float, T> value = from_bits<T>(bits);
    return fmt::format(fmt::runtime(field), value);
  });
}

std::string format_value(std::string_view field, Type type, std::span<const Bits> lanes) {
  check_field(field);
  std::vector<std::string> texts;
  for (const Bits lane : lanes) texts.push_back(format_lane(field, type.scalar, lane));
  return type.is_line() ? fmt::format("[{}]", fmt::join(texts, ", ")) : texts[0];
}

}  // namespace

std::string format_message(std::string_view text, std::span<const Type> types, std::span<const Bits> lanes) {
  std::string message;
  for (std::size_t brace = 0; (brace = text.find_first_of("{}")) != std::string_view::npos;) {
    message += text.substr(0, brace);
    text.remove_prefix(brace);
    if (text.starts_with("{{") || text.starts_with("}}")) {
      message += text[0];
      text.remove_prefix(2);
      continue;
    }
    const std::size_t close = text.find('}');
    if (close == 0 || close == std::string_view::npos) throw fmt::format_error("a lone brace must be doubled");
    if (types.empty()) throw fmt::format_error("it has more fields than there are values");
    message += format_value(text.substr(0, close + 1), types[0], lanes.first(types[0].lanes));
    lanes = lanes.subspan(types[0].lanes);
    types = types.subspan(1);
    text.remove_prefix(close + 1);
  }
  if (!types.empty()) throw fmt::format_error("it has fewer fields than there are values");
  return message += text;
}

std::string fault_in_message(std::string_view text, std::span<const Type> types) try {
  if (types.size() > kMaxReportedValues) return fmt::format("has more values than the limit of {}", kMaxReportedValues);
  std::size_t lanes = 0;
  for (const Type type : types) lanes += type.lanes;
  format_message(text, types, std::vector<Bits>(lanes));
  return {};
} catch (const fmt::format_error& error) {
  return fmt::format("cannot format {}: {}", quote(text.substr(0, 200)), error.what());
}

}  // namespace kiln::ir
