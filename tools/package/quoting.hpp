#pragma once

#include <fmt/format.h>

#include "tools/package/package.hpp"

// nvcc and hipcc are wrappers that hand their arguments to a shell: paths and definitions between double quotes, and
// the values of -Xcompiler and the like as they are.
namespace kiln::tools {

// nvcc splits a folder at a comma and spoils a single quote, unless the host's compiler gets it straight.
inline Strings folder_option(const std::string& option, const std::string& folder, bool for_nvcc) {
  if (for_nvcc && folder.find_first_of(",'") != std::string::npos)
    return {"-Xcompiler", fmt::format(R"("{}{}")", option, folder)};
  return option == "-isystem" ? Strings{option, folder} : Strings{option + folder};
}

inline bool survives_wrapper(std::string_view previous, std::string_view argument) {
  const auto lacks = [&](const char* marks) { return argument.find_first_of(marks) == std::string_view::npos; };
  if (!lacks("$`") || argument.ends_with('\\') || argument.find(R"(\\)") != std::string_view::npos) return false;
  if (argument.starts_with('"') && argument.find('"', 1) == argument.size() - 1) return true;
  const bool is_passed_on =
      (previous.starts_with("-X") && previous.find('=') == std::string_view::npos) || previous.ends_with("-options");
  if (!is_passed_on && argument.starts_with("-D")) return true;
  if (!is_passed_on && (argument.starts_with('/') || argument.starts_with("-I") || argument.starts_with("-L")))
    return lacks("\"");
  return lacks(";&|<>");
}

// Why a command cannot be run as it is. Empty if it can.
inline std::string fault_in_command(const Strings& command, bool is_wrapper) {
  for (std::size_t index = 1; index < command.size(); ++index) {
    const std::string& argument = command[index];
    const bool has_line_end = argument.find_first_of("\r\n") != std::string::npos;
    if (has_line_end || (is_wrapper && !survives_wrapper(command[index - 1], argument)))
      return fmt::format("{:?} cannot reach the compiler as it is: {}", argument,
                         has_line_end ? "it has a line end" : command[0] + " would give it to a shell");
  }
  return {};
}

}  // namespace kiln::tools
