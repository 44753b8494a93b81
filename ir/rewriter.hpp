#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ir/builder.hpp"

namespace kiln::ir {

// Builds a new function from an old one, node by node. Passes work this way and edit nothing in place, so they keep no
// use lists, take linear time, and leave a compact arena.
class Rewriter {
 public:
  explicit Rewriter(const Function& source);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  Function run();

 protected:
  // Called for each node of the source in order, with the builder at its location. Copies it by default.
  virtual void visit(Id id, const Node& node) { copy(id, node); }

  // Visits a region's nodes into the current region, and stops once that has ended in a jump.
  virtual void visit_region(RegionId region);

  void copy(Id id, const Node& node);
  void visit_into(RegionId from, RegionId into);
  void visit_at(Id id);

  // Visits an arm's nodes into the current region, and gives what the arm yields, if it does.
  Ids visit_in_place(RegionId arm);

  void map(Id old_value, Id new_value) { mapping_[old_value] = new_value; }
  void map(std::span<const Id> old_values, std::span<const Id> new_values);
  [[nodiscard]] Id mapped(Id old_value) const { return mapping_[old_value]; }
  [[nodiscard]] Ids mapped(std::span<const Id> old_values) const;

  // Whether the current region has its jump.
  [[nodiscard]] bool ended() const;

  [[nodiscard]] const Function& source() const { return *source_; }
  Function& target() { return target_; }
  [[nodiscard]] const Function& target() const { return target_; }
  Builder& out() { return builder_; }

 private:
  const Function* source_;
  Function target_;
  Builder builder_;
  NodeTable<Id> mapping_;
};

// Given a node whose operands are values of the new function, adds what replaces it and returns the value that stands
// for it. Returns `Id::none` to keep the node. It never sees control flow.
using Replacement = std::function<Id(Builder&, const Node&)>;

Function replace_nodes(const Function& source, const Replacement& replacement);

}  // namespace kiln::ir
