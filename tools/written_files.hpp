#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace kiln::tools {

// A list of the files that kiln has written into a folder, for files whose contents cannot show that. The user named
// the folder but not the files, so a command may replace only those that are on the list and have not changed since.
class WrittenFiles {
 public:
  // Reads the list from a file, which need not exist.
  explicit WrittenFiles(const std::filesystem::path& list);

  // Whether there is a regular file at `path` with just what kiln wrote under this name.
  [[nodiscard]] bool has(const std::filesystem::path& name, const std::filesystem::path& path) const;

  // Takes the place of any earlier entry for the name.
  void add(const std::filesystem::path& name, std::string_view contents);

  [[nodiscard]] std::string text() const;

 private:
  std::set<std::string> lines_;
};

}  // namespace kiln::tools
