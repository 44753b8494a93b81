#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace kiln::ir {

// How a function's nodes nest, and where its jumps go.
class Structure {
 public:
  explicit Structure(const Function& function);

  // The `if` or loop that holds a node, or that an argument or a result belongs to. None at the top.
  [[nodiscard]] Id parent(Id id) const { return places_[id].parent; }

  // Where a bound value stands among its owner's arguments or results.
  [[nodiscard]] std::size_t slot(Id bound) const { return places_[bound].slot; }

  // Nodes are numbered in program order. Those inside a node follow it, up to and including its `last`.
  [[nodiscard]] std::uint32_t position(Id id) const { return places_[id].position; }
  [[nodiscard]] std::uint32_t last(Id id) const { return places_[id].last; }
  [[nodiscard]] bool holds(Id outer, Id inner) const {
    return position(outer) < position(inner) && position(inner) <= last(outer);
  }

  // Whether a value that is used at or after a node was defined before it.
  [[nodiscard]] bool precedes(Id value, Id node) const { return position(value) < position(node); }

  // Whether a value that is used within a loop or an `if` was defined before it.
  [[nodiscard]] bool is_outside(Id owner, Id value) const { return !holds(owner, value) && parent(value) != owner; }

  // The `if` or loop that a jump belongs to. None for `return`.
  [[nodiscard]] Id target(Id jump) const { return places_[jump].target; }

  // The yields of an `if`, or the breaks of a loop.
  [[nodiscard]] std::span<const Id> exits(Id owner) const { return places_[owner].exits; }
  [[nodiscard]] std::span<const Id> continues(Id loop) const { return places_[loop].continues; }

  // The bound values that take the operands of a jump or a loop.
  [[nodiscard]] std::span<const Id> receivers(Id id) const;

  // The jumps that give a bound value.
  [[nodiscard]] std::span<const Id> senders(Id bound) const;

  // The value that all of those jumps give, or none if they differ.
  [[nodiscard]] Id only_source(Id bound) const;

 private:
  struct Place {
    Id parent = Id::none;
    Id target = Id::none;
    std::uint32_t slot = 0;
    std::uint32_t position = 0;
    std::uint32_t last = 0;
    Ids exits;
    Ids continues;
  };

  void record(RegionId region, Id parent, Id loop);
  void bind(std::span<const Id> values, Id owner, std::uint32_t position);

  const Function* function_;
  NodeTable<Place> places_;
  std::uint32_t count_ = 0;
};

// How many times each value is an operand.
NodeTable<std::uint32_t> count_uses(const Function& function);

// The innermost loop around a node, or none.
inline Id enclosing_loop(const Function& function, const Structure& structure, Id id) {
  Id outer = structure.parent(id);
  while (outer != Id::none && !is_loop(function[outer].op)) outer = structure.parent(outer);
  return outer;
}

// Whether a `for` runs each trip from top to bottom, with no `break` and no early `continue`.
inline bool has_whole_trips(const Function& function, const Structure& structure, Id loop) {
  return structure.exits(loop).empty() && structure.continues(loop).size() == 1 &&
         function.terminator(function[loop].regions[0]).op == Op::continue_;
}

// Whether any node within an `if` or a loop satisfies `matches(node)`.
template <class Matches>
bool holds_any(const Function& function, Id owner, const Matches& matches) {
  bool found = false;
  for (const RegionId region : function[owner].regions)
    walk(function, region, [&](Id, const Node& node) { found = found || matches(node); });
  return found;
}

}  // namespace kiln::ir
