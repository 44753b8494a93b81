#pragma once

#include <filesystem>
#include <string_view>

namespace kiln::tools {

// Throws a `UsageError` if what `option` writes would take the place of `other`, however the two paths are spelled and
// even if neither file exists yet. An empty path is no file.
void refuse_to_replace(std::string_view option, const std::filesystem::path& output, std::string_view what,
                       const std::filesystem::path& other);

}  // namespace kiln::tools
