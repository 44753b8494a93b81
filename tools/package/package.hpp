#pragma once

#include <filesystem>

#include "tools/package/model/document.hpp"

namespace kiln::tools {

using package::Backend;
using Strings = std::vector<std::string>;

inline void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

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

  // The framework's, and those of a back end's C++ kernels, or of all.
  [[nodiscard]] std::vector<Component> components(std::optional<Backend> backend = {}) const;

  // A message for each of their paths, and of the Rust kernels', that is missing or that a link takes out of the
  // package.
  [[nodiscard]] Strings faulty_paths(std::optional<Backend> backend = {}) const;

  // Whether it is only Python, with nothing to compile.
  [[nodiscard]] bool is_noarch() const;

  [[nodiscard]] std::filesystem::path path_of(const std::string& listed) const;
  [[nodiscard]] std::filesystem::path python_folder() const;
  [[nodiscard]] std::string python_name() const { return python_name_of(manifest.general.name); }
  static std::string python_name_of(std::string name);

  std::filesystem::path root;  // Canonical.
};

// Whether `inner`, with its links followed, lies in a canonical folder.
bool is_within(const std::filesystem::path& folder, const std::filesystem::path& inner);

// Throws an `Error` that lists them, if there are any.
void refuse_for(const Strings& problems);

// The stable ABI's version that a package is built against for this back end, if any.
std::optional<package::Version> stable_abi_of(const package::Manifest& manifest, Backend backend);

}  // namespace kiln::tools
