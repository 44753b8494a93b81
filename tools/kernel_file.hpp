#pragma once

#include <filesystem>
#include <optional>

#include "runtime/observe/saved_launch.hpp"

namespace kiln::tools {

// The kernel of a `.kir` file or of a recording.
struct KernelFile {
  // Tells the two apart by their contents, since a pipe has no extension.
  static KernelFile read(const std::filesystem::path& path);

  ir::Function function;  // That of a `.kir` is as it was parsed.
  std::optional<runtime::SavedLaunch> launch;
};

}  // namespace kiln::tools
