#pragma once

#include <fmt/format.h>

#include <iostream>
#include <set>

#include "support/files.hpp"
#include "tools/package/package.hpp"
#include "tools/written_files.hpp"

// Folders that a build keeps up to date.
namespace kiln::tools {

// A file that is already right keeps its time, so that nothing is built again for it.
inline void update_files(const std::filesystem::path& folder, const Files& files) {
  for (const auto& [name, contents] : files) {
    const std::filesystem::path path = folder / name;
    create_directories(path.parent_path());
    if (is_symlink(path)) remove(path);
    if (!is_regular_file(path) || file_size(path) != contents.size() ||
        support::read_file(path, contents.size()) != contents)
      support::write_file(path, contents);
  }
}

// Moves each file of a folder that kiln did not write, or that has changed since, into a new folder in `own`.
inline void set_aside_users_files(const std::filesystem::path& folder, const WrittenFiles& written,
                                  const std::filesystem::path& own) {
  namespace fs = std::filesystem;
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().lexically_relative(folder);
    if (entry.is_symlink() || entry.is_directory() || name.parent_path().filename() == "__pycache__") continue;
    if (!written.has(name, entry.path())) names.push_back(name);
  }
  if (names.empty()) return;
  fs::path aside;
  for (int number = 1; aside.empty() || exists(aside); ++number) aside = own / fmt::format("set-aside-{}", number);
  for (const fs::path& name : names) {
    create_directories((aside / name).parent_path());
    rename(folder / name, aside / name);
  }
  std::cerr << fmt::format("{} had files that kiln did not write, which are now in {}\n", folder.string(),
                           aside.string());
}

// Leaves nothing else in the folder. `own` is a folder of kiln's, which keeps the list of what was written and any of
// the user's files that were in the way. Links go first, so that nothing is written through one.
inline void replace_files(const std::filesystem::path& folder, const Files& files, const std::filesystem::path& own) {
  namespace fs = std::filesystem;
  create_directories(folder);
  WrittenFiles written(own / "written");
  set_aside_users_files(folder, written, own);
  for (const auto& [name, contents] : files) written.add(name, contents);
  update_files(own, {{"written", written.text()}, {"../.gitignore", "*\n"}});

  std::set<fs::path> parents;
  for (const auto& [name, contents] : files) {
    for (fs::path parent = name.parent_path(); !parent.empty(); parent = parent.parent_path()) parents.insert(parent);
  }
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
