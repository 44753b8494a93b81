#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace kiln::support {

// An open file in a folder where other users might leave links, pipes or files of their own. It is never opened through
// a link, opening it never blocks, and only this user can read one that is created. If it could not be opened, each
// call fails. `errno` says why.
class PrivateFile {
 public:
  static PrivateFile to_read(const std::filesystem::path& path);
  // It is created if it is missing.
  static PrivateFile to_append(const std::filesystem::path& path);
  // Creates a new file. The last six characters of `path` must be X, and are replaced to make the name unique.
  static PrivateFile create_unique(std::string& path);

  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile();

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }

  // Nothing unless it is a plain file that only this user, or root, can have written.
  [[nodiscard]] std::optional<std::uint64_t> trusted_size() const;

  // Each gives whether it did all of it.
  bool read(void* to, std::uint64_t bytes) const;
  bool write(const void* from, std::uint64_t bytes) const;
  [[nodiscard]] bool resize(std::uint64_t bytes) const;

  // Sets its time of change to now.
  void touch() const;

 private:
  explicit PrivateFile(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

// Creates the folder and any missing parents, for this user alone.
void create_private_folder(const std::filesystem::path& folder);

}  // namespace kiln::support
