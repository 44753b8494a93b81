#include "tools/written_files.hpp"

#include <fmt/format.h>

#include <sstream>

#include "support/files.hpp"

#define XXH_INLINE_ALL
#include <fmt/ranges.h>
#include <xxhash.h>

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

std::string start_of_line(const fs::path& name) { return fmt::format("{:?} ", name.string()); }

std::string line_for(const fs::path& name, std::string_view contents) {
  return fmt::format("{}{:016x}", start_of_line(name), XXH3_64bits(contents.data(), contents.size()));
}

}  // namespace

WrittenFiles::WrittenFiles(const fs::path& list) {
  if (std::error_code missing; !fs::is_regular_file(list, missing)) return;
  std::istringstream text(support::read_file(list, UINT32_MAX));
  for (std::string line; std::getline(text, line);) lines_.insert(line);
}

bool WrittenFiles::has(const fs::path& name, const fs::path& path) const {
  std::error_code missing;
  return fs::is_regular_file(path, missing) && lines_.contains(line_for(name, support::read_file(path, UINT64_MAX)));
}

void WrittenFiles::add(const fs::path& name, std::string_view contents) {
  const std::string start = start_of_line(name);
  if (const auto old = lines_.lower_bound(start); old != lines_.end() && old->starts_with(start)) lines_.erase(old);
  lines_.insert(line_for(name, contents));
}

std::string WrittenFiles::text() const { return fmt::format("{}\n", fmt::join(lines_, "\n")); }

}  // namespace kiln::tools
