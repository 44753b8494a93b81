#include "ir/passes/expand_lane_accesses.hpp"

#include <algorithm>

#include "ir/analysis/structure.hpp"
#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

ResourceTable<bool> arrays_with(const Function& function, bool (*is_wanted)(Op)) {
  ResourceTable<bool> found(function.resources.size());
  walk(function, [&](Id, const Node& node) {
    if (is_wanted(node.op)) found[node.resource()] = true;
  });
  return found;
}

class LoadNarrower : public Rewriter {
 public:
  explicit LoadNarrower(const Function& function)
      : Rewriter(function), uses_(count_uses(function)), extracts_(function.nodes.size()) {
    const Structure structure(function);
    const ResourceTable<bool> has_lane_stores = arrays_with(function, [](Op op) { return op == Op::store_lane; });
    const auto overlaps_lane_store = [&](ResourceId array) {
      return function[array].space == Space::buffer || has_lane_stores[array];
    };
    walk(function, [&](Id id, const Node& node) {
      if (node.op != Op::extract) return;
      const Id line = node.operands[0];
      const Id lane = node.operands[1];
      // The narrow load takes the place of the wide one, so its lane must be known there.
      const bool is_lane_known = function.constant(lane) || structure.position(lane) < structure.position(line);
      if (function[line].op == Op::load && is_lane_known && overlaps_lane_store(function[line].resource()))
        extracts_[line].push_back(id);
    });
  }

 private:
  [[nodiscard]] bool is_narrowed(Id load) const { return uses_[load] > 0 && extracts_[load].size() == uses_[load]; }

  void visit(Id id, const Node& node) override {
    if (node.op == Op::extract && is_narrowed(node.operands[0])) return;
    if (!is_narrowed(id)) {
      copy(id, node);
      return;
    }
    for (const Id extract : extracts_[id]) {
      const Id lane = source()[extract].operands[1];
      const std::optional<Bits> known = source().constant(lane);
      Ids operands = mapped(node.operands);
      operands.insert(operands.begin() + 1, known ? out().constant(kU32, *known) : mapped(lane));
      map(extract, out().access(Op::load_lane, node.resource(), std::move(operands)));
    }
  }

  NodeTable<std::uint32_t> uses_;
  NodeTable<Ids> extracts_;  // Of each load that could be narrowed.
};

class LaneExpander : public Rewriter {
 public:
  explicit LaneExpander(const Function& function)
      : Rewriter(function), is_split_(arrays_with(function, is_lane_access)) {
    for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
      if (!is_split_[ResourceId{index}]) continue;
      Resource& array = target().resources[index];
      if (array.space == Space::buffer) array.length_scale = array.type.lanes;
      array.length *= array.type.lanes;
      array.type = array.type.element();
    }
  }

 private:
  void visit(Id id, const Node& node) override {
    if (!is_access(node.op) || !is_split_[node.resource()]) {
      copy(id, node);
      return;
    }
    const Type line = source()[node.resource()].type;
    const Ids operands = mapped(node.operands);
    const Expr first = Expr(out(), operands[0]) * line.lanes;
    const Id guard = node.guard() == Id::none ? out().boolean(true) : operands.back();
    const auto access = [&](Op op, Expr lane, Id value = Id::none) {
      Ids own{(first + cast(lane, first.type().scalar)).id(), (Expr(out(), guard) & (lane < line.lanes)).id()};
      if (value != Id::none) own.insert(own.begin() + 1, value);
      return out().access(op, node.resource(), std::move(own));
    };

    if (node.op == Op::store_lane) {
      access(Op::store, {out(), operands[1]}, operands[2]);
    } else if (node.op == Op::load_lane) {
      map(id, access(Op::load, {out(), operands[1]}));
    } else {
      Id loaded = out().constant(line, 0);
      for (std::uint32_t index = 0; index < line.lanes; ++index) {
        const Expr lane(out(), out().constant(kU32, index));
        if (node.op == Op::store) {
          access(Op::store, lane, out().emit(Op::extract, {operands[1], lane.id()}));
        } else {
          loaded = out().emit(Op::insert, {loaded, lane.id(), access(node.op, lane)});
        }
      }
      map(id, loaded);
    }
  }

  ResourceTable<bool> is_split_;
};

}  // namespace

bool stores_lanes(const Function& function) {
  return std::ranges::any_of(function.nodes, [](const Node& node) { return node.op == Op::store_lane; });
}

Function narrow_line_loads(const Function& function) { return LoadNarrower(function).run(); }

Function expand_lane_accesses(const Function& function) { return LaneExpander(function).run(); }

}  // namespace kiln::ir
