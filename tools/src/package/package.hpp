#pragma once

#include <kiln/package/document.hpp>

#include <filesystem>

namespace kiln::tools {

using package::Backend;
using package::Strings;

// Files to write, by their paths within a folder.
using Files = std::map<std::filesystem::path, std::string>;

// The framework's table or a kernel's: sources that are compiled alike.
struct Component {
  std::string key;
  Strings src;
  Strings include;
  Strings cxx_flags;
  const package::Kernel* kernel = nullptr;
};

// A manifest on disk.
struct Package : package::detail::Document {
  // Takes the folder or the file.
  static Package load(const std::filesystem::path& path);

  // The framework's, and those of a back end's kernels, or of all.
  [[nodiscard]] std::vector<Component> components(std::optional<Backend> backend = {}) const;

  // Throws an `Error` that lists each path which is missing, or which a link takes out of the package.
  void check_paths(std::optional<Backend> backend = {}) const;

  [[nodiscard]] bool holds(const std::filesystem::path& path) const;
  [[nodiscard]] std::string python_name() const { return python_name_of(manifest.general.name); }
  static std::string python_name_of(std::string name);

  std::filesystem::path root;  // Canonical.
};

}  // namespace kiln::tools
