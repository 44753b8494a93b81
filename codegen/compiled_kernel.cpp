#include <kiln/codegen/compiled_kernel.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

namespace kiln::detail {
namespace {

// Longer than any run of backticks in the source, which may quote a user's text.
std::string fence_for(std::string_view source) {
  std::size_t longest = 2;
  std::size_t run = 0;
  for (const char c : source) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return std::string(longest + 1, '`');  // NOLINT(modernize-return-braced-init-list): braces would list two characters.
}

}  // namespace

void print_compiled_kernel(std::ostream& stream, const std::optional<std::string>& name, CubeDim cube_dim,
                           std::uint64_t shared_mem_bytes, const std::optional<DebugInfo>& debug_info,
                           std::string_view language, std::string_view source) {
  if (name) stream << fmt::format("name: {:?}\n", *name);
  stream << fmt::format("cube_dim: ({}, {}, {})\n", cube_dim.x, cube_dim.y, cube_dim.z);
  stream << fmt::format("shared_mem_bytes: {}\n", shared_mem_bytes);
  if (debug_info) {
    language = debug_info->language;
    stream << fmt::format("debug_info: language {}, id {}\n", language, debug_info->id);
  }
  const std::string fence = fence_for(source);
  stream << fence << language << '\n' << source << (source.ends_with('\n') ? "" : "\n") << fence << '\n';
}

}  // namespace kiln::detail
