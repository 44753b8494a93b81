#include "tools/outputs.hpp"

#include <fmt/format.h>

#include "tools/commands.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

// Empty if the path leads nowhere, which the write then reports.
fs::path destination_of(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code failure;
  // `weakly_canonical` does not follow a link to a file that is yet to be written.
  for (int link = 0; link < kMaxLinks && fs::is_symlink(path, failure); ++link)
    path = path.parent_path() / fs::read_symlink(path, failure);
  return fs::weakly_canonical(fs::absolute(path, failure), failure);
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty()) return false;
  std::error_code missing;
  if (fs::exists(a, missing) && !fs::is_regular_file(a, missing)) return false;  // A device or a pipe loses nothing.
  const fs::path destination = destination_of(a);
  return fs::equivalent(a, b, missing) || (!destination.empty() && destination == destination_of(b));
}

}  // namespace

void refuse_to_replace(std::string_view option, const fs::path& output, std::string_view what, const fs::path& other) {
  if (is_same_file(output, other))
    throw UsageError(fmt::format("{} names {}, which would be lost: {}", option, what, other.string()));
}

void refuse_users_file(const fs::path& path) {
  throw UsageError(fmt::format("{} would be lost, and kiln did not write it: give -o another name, or remove that file",
                               path.string()));
}

}  // namespace kiln::tools
