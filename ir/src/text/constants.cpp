#include "text/constants.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "scalar_bits.hpp"

namespace kiln::ir {
namespace {

template <class T, class... Base>
std::optional<Bits> parse_number(std::string_view text, Base... base) {
  T value{};
  const std::from_chars_result result = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (result.ec != std::errc{} || result.ptr != text.data() + text.size()) return std::nullopt;
  return to_bits(value);
}

template <class T>
constexpr Bits kPlainNan = to_bits(std::numeric_limits<T>::quiet_NaN());

}  // namespace

std::string constant_text(Scalar scalar, Bits bits) {
  return with_type(scalar, [&]<class T>(T) {
    const T value = from_bits<T>(bits);
    if constexpr (std::floating_point<T>) {
      if (std::isnan(value) && bits != kPlainNan<T>) return fmt::format("{:#x}", bits);
    }
    return fmt::format("{}", value);
  });
}

std::optional<Bits> parse_constant(Scalar scalar, std::string_view text) {
  if (text.starts_with("0x") && scalar != Scalar::boolean) {
    const std::optional<Bits> bits = parse_number<Bits>(text.substr(2), 16);
    return bits && *bits <= Type{scalar}.all_ones() ? bits : std::nullopt;
  }
  return with_type(scalar, [&]<class T>(T) -> std::optional<Bits> {
    if constexpr (std::same_as<T, bool>) {
      if (text != "true" && text != "false") return std::nullopt;
      return to_bits(text == "true");
    } else {
      return parse_number<T>(text);
    }
  });
}

}  // namespace kiln::ir
