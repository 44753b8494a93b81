#pragma once

#include <kiln/ir/containers.hpp>
#include <kiln/ir/matrix.hpp>
#include <kiln/ir/op.hpp>
#include <kiln/ir/options.hpp>
#include <kiln/ir/type.hpp>
#include <kiln/support/error.hpp>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::ir {

// Names a node, and the value that it gives.
enum class Id : std::uint32_t { none = UINT32_MAX };
enum class RegionId : std::uint32_t { body = 0 };
enum class ResourceId : std::uint32_t {};

using Ids = SmallVector<Id>;

// A line of 0 is unknown.
struct Location {
  std::uint32_t file = 0;  // In `Function::files`.
  std::uint32_t line = 0;
  std::uint32_t text_line = 0;  // In `Function::text_path`.
  std::uint32_t text_column = 0;
};

enum class Space {
  buffer,  // An array given at launch.
  scalar,  // A value given at launch.
  extent,  // A u64 size given at launch. Reading it as u32 refuses launches in which it does not fit.
  shared,  // An array for each cube.
  local,   // An array for each unit. A variable is one of length 1.
  table,   // An array of constant scalars.
};

struct Resource {
  Space space = Space::buffer;
  Type type;
  std::uint32_t length = 0;  // Not for parameters.
  bool read_only = false;    // Buffers only.
  std::string name;          // An identifier, or empty if unknown.
  Location location;
  std::vector<Bits> contents;  // Tables only.
  // A buffer of lines that a pass has turned into scalars is still measured in lines, of this many elements each.
  std::uint32_t length_scale = 1;

  // A launch supplies the parameters in the order of `Function::resources`.
  [[nodiscard]] bool is_parameter() const {
    return space == Space::buffer || space == Space::scalar || space == Space::extent;
  }
  [[nodiscard]] std::uint64_t bytes() const { return std::uint64_t{length} * type.bytes(); }
};

struct Node {
  Op op = Op::constant;
  Type type;  // Of the value, or none.
  Location location;
  std::uint64_t immediate = 0;
  Ids operands;
  SmallVector<RegionId> regions;  // Then and else, or a loop's body.
  Ids results;                    // Of an `if` or a loop.

  // An operation names `resource_count` of them, in the halves of its immediate. One that writes, writes the first.
  [[nodiscard]] ResourceId resource(std::size_t slot = 0) const {
    return static_cast<ResourceId>(static_cast<std::uint32_t>(immediate >> (32 * slot)));
  }
  void set_resource(std::size_t slot, ResourceId id) {
    const std::size_t shift = 32 * slot;
    immediate = (immediate & ~(std::uint64_t{UINT32_MAX} << shift)) | (static_cast<std::uint64_t>(id) << shift);
  }
  [[nodiscard]] Axis axis() const { return static_cast<Axis>(immediate); }
  [[nodiscard]] MatrixType matrix() const { return MatrixType::unpack(immediate); }

  // Of an access; none if it has no guard.
  [[nodiscard]] Id guard() const { return operands.size() > arity(op) ? operands.back() : Id::none; }
};

// A straight run of nodes that ends in its only jump. A value is visible to the rest of its region, nested ones too.
struct Region {
  Ids arguments;  // Of a loop's body.
  Ids nodes;
};

// What a kernel declares, apart from its code.
struct Header {
  std::string name;
  CubeDim cube_dim;
  Math math = Math::standard;
  Bounds bounds = Bounds::checked;
  std::vector<std::string> files;
  std::string text_path;  // The `.kir` that this was parsed from, if any.
  std::vector<Resource> resources;
  std::vector<std::string> messages;
};

// One kernel, in structured SSA form. Adding nodes or regions leaves references to the others valid.
struct Function : Header {
  Function() = default;
  explicit Function(Header header) : Header(std::move(header)) {}

  Arena<Node> nodes;
  std::deque<Region> regions{1};

  Node& operator[](Id id) { return nodes[static_cast<std::size_t>(id)]; }
  const Node& operator[](Id id) const { return nodes[static_cast<std::size_t>(id)]; }
  Region& operator[](RegionId id) { return regions[static_cast<std::size_t>(id)]; }
  const Region& operator[](RegionId id) const { return regions[static_cast<std::size_t>(id)]; }
  Resource& operator[](ResourceId id) { return resources[static_cast<std::size_t>(id)]; }
  const Resource& operator[](ResourceId id) const { return resources[static_cast<std::size_t>(id)]; }

  [[nodiscard]] const Node& terminator(RegionId id) const { return (*this)[(*this)[id].nodes.back()]; }
  [[nodiscard]] const Ids& arguments(const Node& loop) const { return (*this)[loop.regions[0]].arguments; }

  // The bits of a constant; nothing for any other value.
  [[nodiscard]] std::optional<Bits> constant(Id id) const {
    const Node& node = (*this)[id];
    return node.op == Op::constant ? std::optional(node.immediate) : std::nullopt;
  }
};

// A fact about each node, region or resource of a function.
template <class Key, class T>
class Table {
 public:
  Table() = default;
  explicit Table(std::size_t size, const T& initial = {}) : cells_(size, Cell{initial}) {}

  T& operator[](Key key) { return cells_[static_cast<std::size_t>(key)].value; }
  const T& operator[](Key key) const { return cells_[static_cast<std::size_t>(key)].value; }

 private:
  struct Cell {  // Keeps std::vector<bool> away.
    T value;
  };
  std::vector<Cell> cells_;
};

template <class T>
using NodeTable = Table<Id, T>;
template <class T>
using ResourceTable = Table<ResourceId, T>;

// Calls `visit(id, node)` for the nodes of a region and all within them, in program order.
template <class Visit>
void walk(const Function& function, RegionId region, const Visit& visit) {
  for (const Id id : function[region].nodes) {
    const Node& node = function[id];
    visit(id, node);
    for (const RegionId inner : node.regions) walk(function, inner, visit);
  }
}

template <class Visit>
void walk(const Function& function, const Visit& visit) {
  walk(function, RegionId::body, visit);
}

inline bool contains(const Function& function, Op op) {
  for (const Node& node : function.nodes) {  // NOLINT(*-use-anyofallof): <algorithm> is slow for users to compile.
    if (node.op == op) return true;
  }
  return false;
}

constexpr std::uint64_t units_along(CubeDim dim, Axis axis) {
  return std::array<std::uint64_t, 4>{dim.x, dim.y, dim.z, dim.units()}[static_cast<std::size_t>(axis)];
}

// "file.cpp:12", or the place in the `.kir` where the C++ line is unknown.
std::string describe(const Header& kernel, Location location);

// The `Error` for a user's mistake, as `place: kernel "name": what`, and a way to throw it.
Error error_at(const Header& kernel, Location location, std::string_view what);
[[noreturn]] void fail(const Header& kernel, Location location, std::string_view what);

}  // namespace kiln::ir
