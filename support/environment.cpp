#include "support/environment.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace kiln::support {
namespace {

std::filesystem::path tools_folder() {
  if (std::string chosen = environment("KILN_TOOLS_DIR"); !chosen.empty()) return chosen;
  if (const std::filesystem::path data = environment("XDG_DATA_HOME"); data.is_absolute()) return data / "kiln/tools";
  const std::filesystem::path home = environment("HOME");
  return home.is_absolute() ? home / ".local/share/kiln/tools" : "";
}

}  // namespace

std::string environment(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): kiln never changes the environment.
  return value != nullptr ? value : "";
}

std::optional<std::uint32_t> parse_number(std::string_view text) {
  std::uint32_t number = 0;
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  return status == std::errc{} && stop == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::uint32_t> number_from_environment(const char* variable) {
  const std::string text = environment(variable);
  if (text.empty()) return {};
  const std::optional<std::uint32_t> number = parse_number(text);
  if (!number) throw Error(fmt::format("{} is {:?}, which is not a number", variable, text));
  return number;
}

bool is_set(const char* variable) {
  const std::string text = environment(variable);
  return !text.empty() && text != "0";
}

std::filesystem::path folder_from_environment(const char* variable) {
  std::filesystem::path folder = environment(variable);
  std::error_code status;
  if (!folder.empty()) std::filesystem::create_directories(folder, status);
  if (status) throw Error(fmt::format("{}: cannot create {}: {}", variable, folder.string(), status.message()));
  return folder;
}

std::vector<std::string> search_paths(std::vector<std::string> prefixes, std::string_view inside) {
  std::erase(prefixes, "");
  const auto given = std::ssize(prefixes);
  std::error_code missing;
  for (const auto& tool : std::filesystem::directory_iterator(tools_folder(), missing)) prefixes.push_back(tool.path());
  std::sort(prefixes.begin() + given, prefixes.end());
  for (std::string& prefix : prefixes) prefix = fmt::format("{}/{}", prefix, inside);
  return prefixes;
}

}  // namespace kiln::support
