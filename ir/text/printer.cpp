#include <kiln/ir/text.hpp>
#include <kiln/support/isolated.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "ir/for_loop.hpp"
#include "ir/spelling.hpp"
#include "ir/text/constants.hpp"
#include "ir/text/header_parser.hpp"

namespace kiln::ir {
namespace {

constexpr std::size_t kLocationColumn = 56;
constexpr std::size_t kDeepestIndent = 32;  // Keeps the text of the largest kernel within `kMaxTextBytes`.

// Numbers values and files as they appear, so the text does not depend on the order of the arenas.
class Printer {
 public:
  explicit Printer(const Function& function) : function_(&function), numbers_(function.nodes.size()) {}

  Listing list() {
    origins_.emplace();
    print_code();
    return {std::move(text_), std::move(*origins_)};
  }

  std::string run() {
    print_code();
    const CubeDim cube = function_->cube_dim;
    return fmt::format("kir {}\nkernel {}\ncube_dim {} {} {}\nmath {}\nbounds {}\n{}\n{}", kTextVersion,
                       quote(function_->name), cube.x, cube.y, cube.z, name_in(kMathNames, function_->math),
                       name_in(kBoundsNames, function_->bounds), file_lines_, text_);
  }

 private:
  void print_code() {
    for (const Resource& resource : function_->resources) print_resource(resource);
    if (!labels_.empty()) end_line();
    print_line(0, "body {");
    print_region(RegionId::body, 1);
    print_line(0, "}");
  }

  void print_line(std::size_t depth, std::string_view text) {
    start_line(depth);
    text_ += text;
    end_line();
  }

  template <class... Args>
  void write(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  void start_line(std::size_t depth) {
    line_start_ = text_.size();
    text_.append(2 * std::min(depth, kDeepestIndent), ' ');
  }

  void end_line(Location location = {}) {
    if (origins_) {
      origins_->push_back(location);
    } else if (location.line != 0 && location.file < function_->files.size()) {
      const auto [file, added] = file_numbers_.emplace(location.file, file_numbers_.size());
      if (added) file_lines_ += fmt::format("file {} {}\n", file->second, quote(function_->files[location.file]));
      text_.resize(std::max(text_.size(), line_start_ + kLocationColumn), ' ');
      write("  at {}:{}", file->second, location.line);
    }
    text_ += '\n';
  }

  void print_resource(const Resource& resource) {
    std::string name = label(*function_, static_cast<ResourceId>(labels_.size()));
    if (!resource.name.empty() && !names_.insert(resource.name).second) name += fmt::format(".{}", labels_.size());
    start_line(0);
    write("{} = {} {}{}", name, name_in(kSpaceNames, resource.space), resource.read_only ? "const " : "",
          to_string(resource.type));
    if (!resource.is_parameter()) write("[{}]", resource.length);
    for (std::size_t index = 0; index < resource.contents.size(); ++index)
      write("{}{}", index == 0 ? " {" : ", ", constant_text(resource.type.scalar, resource.contents[index]));
    if (!resource.contents.empty()) text_ += '}';
    end_line(resource.location);
    labels_.push_back(std::move(name));
  }

  void print_definition(Id value) {
    numbers_[value] = next_number_++;
    write("%{}: {}", numbers_[value], to_string((*function_)[value].type));
  }

  void print_definitions(std::span<const Id> values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      print_definition(values[index]);
      text_ += index + 1 < values.size() ? ", " : " = ";
    }
  }

  void print_inputs(const Node& node) {
    if (resource_count(node.op) > 1) {
      for (std::size_t slot = 0; slot < resource_count(node.op); ++slot)
        write("{} {}[%{}]", slot == 0 ? "" : ",", labels_[static_cast<std::size_t>(node.resource(slot))],
              numbers_[node.operands[slot]]);
      return;
    }
    if (has_resource(node.op)) write(" {}", labels_[node.immediate]);
    if (info(node.op).form == Form::report) write(" {}", quote(function_->messages[node.immediate]));
    if (node.op == Op::constant) {
      write(" {}", constant_text(node.type.scalar, node.immediate));
    } else if (node.op == Op::matrix) {
      write(" {} {} {}", name_in(kMatrixUseNames, node.matrix().use), node.matrix().rows, node.matrix().columns);
    } else if (info(node.op).form == Form::position) {
      if (node.axis() != Axis::linear) write(" {}", name_in(kAxisNames, node.axis()));
    } else if (is_access(node.op)) {
      write("[%{}]", numbers_[node.operands[0]]);
      for (std::size_t index = 1; index < arity(node.op); ++index) write(", %{}", numbers_[node.operands[index]]);
      if (node.guard() != Id::none) write(" if %{}", numbers_[node.guard()]);
    } else if (node.op == Op::loop) {
      print_loop_arguments(node.immediate, function_->arguments(node), node.operands);
    } else if (node.op == Op::for_) {
      print_for({*function_, node});
    } else {
      for (std::size_t index = 0; index < node.operands.size(); ++index) {
        write("{} %{}", index == 0 ? "" : ",", numbers_[node.operands[index]]);
      }
    }
  }

  void print_for(const ForLoop& loop) {
    text_ += ' ';
    print_definition(loop.counter);
    write(" = %{} {} %{} step %{}{}", numbers_[loop.begin], name_in(kDirectionNames, loop.direction),
          numbers_[loop.end], numbers_[loop.step], loop.is_wrapping ? " wrapping" : "");
    print_loop_arguments(loop.unroll, loop.arguments, loop.initial);
  }

  void print_loop_arguments(std::uint64_t unroll, std::span<const Id> arguments, std::span<const Id> initial) {
    if (unroll != 0) text_ += unroll == kUnrollFully ? " unroll" : fmt::format(" unroll {}", unroll);
    for (std::size_t index = 0; index < initial.size(); ++index) {
      text_ += index == 0 ? " (" : ", ";
      print_definition(arguments[index]);
      write(" = %{}", numbers_[initial[index]]);
    }
    if (!initial.empty()) text_ += ')';
  }

  void print_node(Id id, std::size_t depth) {
    const Node& node = (*function_)[id];
    start_line(depth);
    print_definitions(node.type.is_none() ? std::span(node.results) : std::span<const Id>(&id, 1));
    text_ += info(node.op).name;
    print_inputs(node);
    if (has_regions(node.op)) text_ += " {";
    end_line(node.location);
    if (!has_regions(node.op)) return;

    print_region(node.regions[0], depth + 1);
    if (node.op == Op::if_ && !is_implied((*function_)[node.regions[1]].nodes.front())) {
      print_line(depth, "} else {");
      print_region(node.regions[1], depth + 1);
    }
    print_line(depth, "}");
  }

  [[nodiscard]] bool is_implied(Id id) const {
    const Node& node = (*function_)[id];
    return node.op == Op::yield && node.operands.empty();
  }

  void print_region(RegionId region, std::size_t depth) {
    for (const Id id : (*function_)[region].nodes) {
      if (!is_implied(id)) print_node(id, depth);
    }
  }

  const Function* function_;
  std::string text_;
  std::size_t line_start_ = 0;
  NodeTable<std::uint32_t> numbers_;
  std::uint32_t next_number_ = 0;
  std::vector<std::string> labels_;
  std::unordered_set<std::string_view> names_;
  std::unordered_map<std::uint32_t, std::size_t> file_numbers_;
  std::string file_lines_;
  std::optional<std::vector<Location>> origins_;  // Only of a listing.
};

}  // namespace

std::string print(const Function& function) {
  return support::isolated(0, [&] { return Printer(function).run(); });
}

Listing list(const Function& function) {
  return support::isolated(0, [&] { return Printer(function).list(); });
}

}  // namespace kiln::ir
