#pragma once

#include <kiln/runtime/files.hpp>

#include <set>

#include "package/package.hpp"

// Folders that a build keeps up to date.
namespace kiln::tools {

// A file that is already right keeps its time, so that nothing is built again for it.
inline void update_files(const std::filesystem::path& folder, const Files& files) {
  for (const auto& [name, contents] : files) {
    const std::filesystem::path path = folder / name;
    create_directories(path.parent_path());
    if (is_symlink(path)) remove(path);
    if (!is_regular_file(path) || file_size(path) != contents.size() ||
        runtime::read_file(path, contents.size()) != contents)
      runtime::write_file(path, contents);
  }
}

// Leaves nothing else there. Links go first, so that nothing is written through one.
inline void replace_files(const std::filesystem::path& folder, const Files& files) {
  namespace fs = std::filesystem;
  std::set<fs::path> parents;
  for (const auto& [name, contents] : files) {
    for (fs::path parent = name.parent_path(); !parent.empty(); parent = parent.parent_path()) parents.insert(parent);
  }
  create_directories(folder);
  std::vector<fs::path> stale;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().lexically_relative(folder);
    if (entry.is_symlink() || !(entry.is_directory() ? parents.contains(name) : files.contains(name)))
      stale.push_back(entry);
  }
  for (const fs::path& path : stale) remove_all(path);
  update_files(folder, files);
}

}  // namespace kiln::tools
