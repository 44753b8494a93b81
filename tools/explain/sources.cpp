#include "tools/explain/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>

#include "ir/text/library_path.hpp"
#include "support/files.hpp"
#include "tools/explain/declarations.hpp"
#include "tools/outputs.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxSourceBytes = std::uint64_t{16} << 20;

// A relative path starts where the C++ compiler ran, which is unknown. A folder that the user gives may stand for any
// leading part of the path.
std::vector<fs::path> candidates(const fs::path& path, const SourceSearch& search) {
  std::vector<fs::path> places;
  for (const fs::path& folder : search.folders) {
    for (auto part = path.begin(); part != path.end(); ++part)
      places.push_back(folder / std::accumulate(part, path.end(), fs::path(), std::divides()).relative_path());
  }
  places.push_back(path);
  for (const fs::path& folder : {search.input.parent_path(), search.input.parent_path() / ".."})
    places.push_back(folder / path);
  const auto below_build = std::find_if(path.begin(), path.end(), [](const fs::path& part) { return part != ".."; });
  places.push_back(std::accumulate(below_build, path.end(), fs::path(), std::divides()));
  return places;
}

std::optional<fs::path> locate(const fs::path& path, const SourceSearch& search) {
  for (const fs::path& place : candidates(path, search)) {
    if (std::error_code unreadable; is_regular_file(place, unreadable)) return place;
  }
  return {};
}

// With line ends as C++ compilers count them.
std::string read_text(const fs::path& path) {
  const std::string bytes = support::read_file(path, kMaxSourceBytes);
  std::string text;
  for (std::size_t at = bytes.starts_with("\xef\xbb\xbf") ? 3 : 0; at < bytes.size(); ++at) {
    if (bytes.compare(at, 2, "\r\n") != 0) text += bytes[at] == '\r' ? '\n' : bytes[at];
  }
  return text;
}

void read_source(SourceFile& file, const std::set<std::uint32_t>& used, const SourceSearch& search) {
  const std::optional<fs::path> path = locate(file.path, search);
  if (!path) throw Error(fmt::format("{} was not found. Give its folder with --source-dir.", file.path));
  const std::string text = read_text(*path);
  std::vector<std::string_view> lines{""};
  for (const auto line : std::views::split(text, '\n')) lines.emplace_back(line.begin(), line.end());
  if (*used.rbegin() >= lines.size()) {
    throw Error(fmt::format("{} has no line {}, so it is not the file that the kernel was traced from.", path->string(),
                            *used.rbegin()));
  }
  for (const std::uint32_t line : used) file.lines[line] = lines[line];
  for (const auto [first, last] : find_declarations(text)) {
    if (used.lower_bound(first) == used.upper_bound(last)) continue;
    for (std::uint32_t line = first; line <= last; ++line) file.lines[line] = lines[line];
  }
  if (std::error_code unknown;
      is_regular_file(search.input, unknown) && last_write_time(*path) > last_write_time(search.input))
    file.problem =
        fmt::format("{} is newer than {}, so its lines may have moved.", path->string(), search.input.string());
}

}  // namespace

void trace_to_text_if_handwritten(ir::Function& function) {
  if (std::ranges::any_of(function.nodes, [](const ir::Node& node) { return node.location.line != 0; })) return;
  const auto move = [](ir::Location& place) { place = {0, place.text_line}; };
  function.files = {function.text_path};
  for (ir::Resource& resource : function.resources) move(resource.location);
  for (std::uint32_t index = 0; index < function.nodes.size(); ++index) move(function[ir::Id{index}].location);
}

void trace_library_to_callers(ir::Function& function) {
  const auto is_in = [&](ir::Location place, bool (*test)(std::string_view)) {
    return place.line != 0 && test(function.files.at(place.file));
  };
  std::vector<ir::Id> order;
  walk(function, [&](ir::Id id, const ir::Node& node) {
    if (node.location.line != 0) order.push_back(id);
  });
  const auto is_users = [&](ir::Id id) { return !is_in(function[id].location, ir::is_library_path); };
  const auto first = std::ranges::find_if(order, is_users);
  if (first == order.end()) return;
  // Of the library's algorithms, only whole kernels touch buffers.
  const bool is_library_kernel = std::ranges::any_of(order, [&](ir::Id id) {
    return is_access(function[id].op) && function[function[id].resource()].space == ir::Space::buffer &&
           is_in(function[id].location, ir::is_algorithm_path);
  });

  ir::Location caller = function[*first].location;
  const auto move = [&](ir::Location& place) {
    if (!is_in(place, ir::is_library_path)) return;
    place.file = caller.file;
    place.line = caller.line;
  };
  for (const ir::Id id : order) {
    ir::Node& node = function[id];
    // Equal constants share a node, so a constant's line says nothing of where the trace has got to.
    if (is_users(id) && node.op != ir::Op::constant && !is_library_kernel) caller = node.location;
    move(node.location);
    for (const ir::Id result : node.results) move(function[result].location);
    if (!is_loop(node.op)) continue;
    for (const ir::Id argument : function.arguments(node)) move(function[argument].location);
  }
  for (ir::Resource& resource : function.resources) move(resource.location);
}

void refuse_to_replace_sources(std::string_view option, const fs::path& output, const ir::Function& function,
                               const SourceSearch& search) {
  if (std::error_code missing; !exists(output, missing)) return;
  for (const std::string& file : function.files) {
    for (const fs::path& place : candidates(file, search))
      refuse_to_replace(option, output, "the kernel's source", place);
  }
}

std::vector<SourceFile> read_sources(const ir::Function& function, const SourceSearch& search) {
  std::vector<std::set<std::uint32_t>> used(function.files.size());
  const auto note = [&](ir::Location place) {
    if (place.line != 0) used.at(place.file).insert(place.line);
  };
  for (const ir::Resource& resource : function.resources) note(resource.location);
  for (const ir::Node& node : function.nodes) note(node.location);

  std::vector<SourceFile> files;
  for (const std::set<std::uint32_t>& lines : used) {
    SourceFile& file = files.emplace_back(function.files[files.size()]);
    file.is_library = ir::is_library_path(file.path);
    for (const std::uint32_t line : lines) file.lines[line];
    try {
      if (!lines.empty()) read_source(file, lines, search);
    } catch (const Error& error) {
      file.problem = error.what();
    }
  }
  return files;
}

}  // namespace kiln::tools
