#include <kiln/ir/analysis/uniformity.hpp>
#include <kiln/ir/expansions/padding.hpp>
#include <kiln/ir/rewriter.hpp>

#include <algorithm>

namespace kiln::ir {
namespace {

// Padding units stay for these. A plane that some had left would have no promise of coming together after a branch.
bool works_together(const Node& node) {
  return info(node.op).effect == Effect::barrier || info(node.op).effect == Effect::plane;
}

class Padder : public Rewriter {
 public:
  explicit Padder(const Function& function)
      : Rewriter(function),
        structure_(function),
        uniformity_(function, structure_),
        keeps_padding_(std::ranges::any_of(function.nodes, works_together)),
        ends_apart_(function.nodes.size()) {
    const Id units = out().constant(kU32, function.cube_dim.units());
    exists_ = out().emit(Op::lt, {out().position(Op::unit_pos, Axis::linear), units});
    is_padding_ = out().emit(Op::bit_not, {exists_});
    if (!keeps_padding_) out().jump_if(is_padding_, Op::return_);
    walk(function, [&](Id id, const Node& node) {
      if ((node.op != Op::break_ && node.op != Op::return_) || uniformity_.reach[id].level == Level::cube) return;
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
  NodeTable<bool> ends_apart_;
  Id exists_ = Id::none;
  Id is_padding_ = Id::none;
};

}  // namespace

bool has_spare_lanes_at_barriers(const Function& function, std::uint32_t lanes) {
  return function.cube_dim.x % lanes != 0 && std::ranges::count(function.nodes, Op::sync_cube, &Node::op) > 0;
}

Function pad_cube(const Function& function, std::uint32_t units) {
  Function padded = function.cube_dim.units() == units ? function : Padder(function).run();
  padded.cube_dim = {units};
  return padded;
}

}  // namespace kiln::ir
