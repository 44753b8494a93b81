#include "codegen/workarounds/padding.hpp"

#include <algorithm>

#include "ir/analysis/uniformity.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// Padding units stay for these. A plane that some had left would have no promise of coming together after a branch.
bool works_together(const Node& node) {
  return info(node.op).effect == Effect::barrier || info(node.op).effect == Effect::plane;
}

// An `if` on which each plane agrees, though the cube may not.
bool is_plane_branch(const Function& function, const Uniformity& uniformity, Id id) {
  const Node& node = function[id];
  return node.op == Op::if_ && uniformity.values[node.operands[0]] == Level::plane &&
         uniformity.reach[id].level <= Level::plane;
}

Id first_units_condition(Builder& out, Id condition) {
  return out.emit(Op::plane_broadcast, {condition, out.constant(kU32, 0)});
}

class PlaneBranchMarker : public Rewriter {
 public:
  explicit PlaneBranchMarker(const Function& function)
      : Rewriter(function), uniformity_(function, Structure(function)) {}

 private:
  void visit(Id id, const Node& node) override {
    const bool is_marked = is_plane_branch(source(), uniformity_, id);
    const Id condition = is_marked ? first_units_condition(out(), mapped(node.operands[0])) : Id::none;
    copy(id, node);
    if (is_marked) target()[mapped(id)].operands[0] = condition;
  }

  Uniformity uniformity_;
};

class Padder : public Rewriter {
 public:
  Padder(const Function& function, Level follows)
      : Rewriter(function),
        structure_(function),
        uniformity_(function, structure_),
        keeps_padding_(std::ranges::any_of(function.nodes, works_together)),
        follows_(follows),
        ends_apart_(function.nodes.size()) {
    const Id units = out().constant(kU32, function.cube_dim.units());
    exists_ = out().emit(Op::lt, {out().position(Op::unit_pos, Axis::linear), units});
    is_padding_ = out().emit(Op::bit_not, {exists_});
    if (!keeps_padding_) out().jump_if(is_padding_, Op::return_);
    walk(function, [&](Id id, const Node& node) {
      if ((node.op != Op::break_ && node.op != Op::return_) || uniformity_.reach[id].level <= follows_) return;
      if (node.op == Op::break_) ends_apart_[structure_.target(id)] = true;
      for (Id outer = id; node.op == Op::return_ && outer != Id::none; outer = structure_.parent(outer)) {
        ends_apart_[outer] = true;
      }
    });
  }

 private:
  void visit(Id id, const Node& node) override {
    if (keeps_padding_ && is_access(node.op) &&
        (node.op == Op::store || uniformity_.values[id] != Level::cube || is_atomic(node.op))) {
      guard(id, node);
    } else if (keeps_padding_ && info(node.op).effect == Effect::plane) {
      const auto real = [&] { return out().emit(node.op, node.type, mapped(node.operands)); };
      map(id, out().if_else(exists_, real, [&] { return out().constant(node.type, 0); }));
    } else if (follows_ == Level::plane && is_plane_branch(source(), uniformity_, id)) {
      const Id condition = first_units_condition(out(), mapped(node.operands[0]));
      copy(id, node);
      target()[mapped(id)].operands[0] = condition;
    } else {
      copy(id, node);
    }
  }

  void guard(Id id, const Node& node) {
    Ids operands = mapped(node.operands);
    if (node.guard() == Id::none) {
      operands.push_back(exists_);
    } else {
      operands.back() = out().emit(Op::bit_and, {operands.back(), exists_});
    }
    map(id, out().access(node.op, node.resource(), std::move(operands)));
  }

  // A loop that units leave one by one holds no barrier, and on loads that give zero it might never end.
  void visit_region(RegionId region) override {
    const Id owner = structure_.parent(source()[region].nodes.front());
    if (keeps_padding_ && owner != Id::none && source()[owner].op == Op::loop && ends_apart_[owner]) {
      Ids zeros;
      for (const Id result : source()[owner].results) zeros.push_back(out().constant(source()[result].type, 0));
      out().jump_if(is_padding_, Op::break_, std::move(zeros));
    }
    Rewriter::visit_region(region);
  }

  Structure structure_;
  Uniformity uniformity_;
  bool keeps_padding_;
  Level follows_;  // The padding takes each branch that a group of this size takes together.
  NodeTable<bool> ends_apart_;
  Id exists_ = Id::none;
  Id is_padding_ = Id::none;
};

Function pad(const Function& function, std::uint32_t units, Level follows) {
  Function padded = function.cube_dim.units() == units ? function : Padder(function, follows).run();
  padded.cube_dim = {units};
  return padded;
}

}  // namespace

bool has_spare_lanes_at_barriers(const Function& function, std::uint32_t lanes) {
  return function.cube_dim.x % lanes != 0 && contains(function, Op::sync_cube);
}

Function pad_cube(const Function& function, std::uint32_t units) { return pad(function, units, Level::cube); }

Function mark_plane_branches(const Function& function) { return PlaneBranchMarker(function).run(); }

Function pad_last_plane(const Function& function, std::uint32_t units) { return pad(function, units, Level::plane); }

}  // namespace kiln::ir
