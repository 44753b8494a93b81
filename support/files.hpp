#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

// Each function throws an `Error` that names the file and the system's reason.
namespace kiln::support {

// A file that is known to be past the limit is refused after its first block; a pipe, as soon as it passes it.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes);

// For a file that may be of several kinds: its first bytes choose the limit.
std::string read_file(const std::filesystem::path& path,
                      const std::function<std::uint64_t(std::string_view)>& limit_for);

// An existing file is replaced by a complete one or not at all. A link is followed, and a device or pipe written to.
void write_file(const std::filesystem::path& path, std::string_view bytes);

struct FileContents {
  std::filesystem::path path;
  std::string_view bytes;
};

// The same for files that belong together: none is replaced until all have been written in full.
void write_files(std::span<const FileContents> files);

// Finds out early, without writing, the usual reasons for which `write_file` would fail.
void check_writable(const std::filesystem::path& path);

void write_standard_output(std::string_view bytes);

}  // namespace kiln::support
