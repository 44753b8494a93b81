#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::support {

// Empty if the variable is not set.
std::string environment(const char* variable);

// Whether the variable is set to anything but 0.
bool is_set(const char* variable);

std::optional<std::uint32_t> parse_number(std::string_view text);

// Nothing if the variable is not set. Throws an `Error` if it is not a number.
std::optional<std::uint32_t> number_from_environment(const char* variable);

// Creates the folder that the variable names, or throws an `Error`. Empty if it is not set.
std::filesystem::path folder_from_environment(const char* variable);

// Where a vendor's file may be: `inside` each of the `prefixes` that is not empty, and then inside each folder of the
// user's tools folder, in the order of their names. That folder is KILN_TOOLS_DIR, or else ~/.local/share/kiln/tools.
std::vector<std::string> search_paths(std::vector<std::string> prefixes, std::string_view inside);

}  // namespace kiln::support
