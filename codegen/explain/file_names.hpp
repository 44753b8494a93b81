#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Each tool quotes, shortens or completes a path in its own way. While it explains a kernel, kiln calls files by these.
namespace kiln::codegen {

inline constexpr std::string_view kPlainFilePrefix = "kiln_file_";

inline std::string plain_file_name(std::size_t file) {
  return std::string(kPlainFilePrefix) + std::to_string(file) + "_";
}

// The number that follows the first `prefix`, and any spaces.
inline std::optional<std::uint32_t> number_after(std::string_view text, std::string_view prefix) {
  const std::size_t at = text.find(prefix);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(std::min(text.find_first_not_of(" \t", at + prefix.size()), text.size()));
  std::uint32_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return {};
  return number;
}

inline std::optional<std::uint32_t> plain_file_in(std::string_view text) {
  return number_after(text, kPlainFilePrefix);
}

}  // namespace kiln::codegen
