#pragma once

#include <filesystem>
#include <string_view>

namespace kiln::tools {

// Throws a `UsageError` if what `option` writes would take the place of `other`, however the two paths are spelled and
// even if neither file exists yet. An empty path is no file.
void refuse_to_replace(std::string_view option, const std::filesystem::path& output, std::string_view what,
                       const std::filesystem::path& other);

// Throws a `UsageError` that says that a file which the user did not name, and kiln did not write, is in the way.
[[noreturn]] void refuse_users_file(const std::filesystem::path& path);

}  // namespace kiln::tools
