#include "support/quantities.hpp"

#include <fmt/format.h>

#include <array>
#include <span>

namespace kiln::support {
namespace {

std::string scaled(double amount, std::span<const std::string_view> prefixes, std::string_view unit) {
  std::size_t step = 0;
  for (; amount >= 999.5 && step + 1 < prefixes.size(); ++step) amount /= 1000;
  const int decimals = step == 0 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}{}", amount, decimals, prefixes[step], unit);
}

}  // namespace

std::string duration_text(std::chrono::duration<double> time) {
  constexpr std::array<std::string_view, 4> kPrefixes{"n", "µ", "m", ""};
  return scaled(time.count() * 1e9, kPrefixes, "s");
}

std::string amount_text(double amount, std::string_view unit) {
  constexpr std::array<std::string_view, 6> kPrefixes{"", "k", "M", "G", "T", "P"};
  return scaled(amount, kPrefixes, unit);
}

}  // namespace kiln::support
