#include "tools/printable.hpp"

#include <fmt/format.h>

namespace kiln::tools {

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  std::string shown;
  for (std::size_t index = 1; index + 1 < quoted.size(); ++index) {
    if (quoted[index] == '\\' && (quoted[index + 1] == '"' || quoted[index + 1] == '\\')) ++index;
    shown += quoted[index];
  }
  return shown;
}

std::string printable_lines(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos; text.remove_prefix(end + 1))
    shown += printable(text.substr(0, end)) + text[end];
  return shown + printable(text);
}

}  // namespace kiln::tools
