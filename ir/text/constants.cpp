#include "ir/text/constants.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "ir/scalar_bits.hpp"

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
constexpr Bits kPlainNan = to_bits(static_cast<T>(std::numeric_limits<float>::quiet_NaN()));

// As for the wider floats, a number that is too large or too small for the type is refused.
template <class T>
std::optional<Bits> parse_small_float(Scalar scalar, std::string_view text) {
  const std::optional<Bits> wide = parse_number<double>(text);
  if (!wide) return std::nullopt;
  const auto number = from_bits<double>(*wide);
  SmallFormat format = small_format(scalar);
  format.overflow = format.largest + 1;
  const std::uint32_t code = format.encode(number);
  if (std::isinf(number) && format.has_infinity) return code | (number < 0 ? format.sign_bit() : 0);
  const bool fits = std::isnan(number) || (code <= format.largest && (code != 0 || number == 0));
  return fits ? std::optional(to_bits(T(number))) : std::nullopt;
}

}  // namespace

std::string constant_text(Scalar scalar, Bits bits) {
  return with_type(scalar, [&]<class T>(T) {
    const std::conditional_t<kIsSmallFloat<T>, float, T> value = from_bits<T>(bits);
    if constexpr (std::floating_point<T> || kIsSmallFloat<T>) {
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
    } else if constexpr (kIsSmallFloat<T>) {
      return parse_small_float<T>(scalar, text);
    } else {
      return parse_number<T>(text);
    }
  });
}

}  // namespace kiln::ir
