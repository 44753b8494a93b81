#include <kiln/ir/analysis/uniformity.hpp>
#include <kiln/ir/expansions/varying.hpp>
#include <kiln/ir/rewriter.hpp>

#include <algorithm>
#include <utility>

#include "expansions/hidden_zero.hpp"

namespace kiln::ir {
namespace {

// A zero that seems to differ between units.
Expr varying_zero(Builder& out, Axis axis) { return Expr(out, out.position(Op::unit_pos, axis)) & hidden_zero(out); }

// The same value, which now depends on `zero`.
Expr mix(Expr value, Expr zero) {
  Builder& out = value.builder();
  const Type type = value.type();
  if (type.lanes > 1) zero = {out, out.emit(Op::splat, kU32.with_lanes(type.lanes), {zero.id()})};
  if (type.is_bool()) return value | (zero != 0);
  const Scalar word = type.as_unsigned().scalar;
  return bitcast(bitcast(value, word) | cast(zero, word), type.scalar);
}

class UniformStarts : public Rewriter {
 public:
  UniformStarts(const Function& function, Starts which)
      : Rewriter(function), structure_(function), uniformity_(function, structure_), which_(which) {}

 private:
  void visit(Id id, const Node& node) override {
    if (node.op == Op::loop) {
      visit_loop(id, node);
    } else if (node.op == Op::yield && which_ == Starts::of_divergent_variables) {
      visit_yield(id, node);
    } else {
      copy(id, node);
    }
  }

  // Any arm may look uniform: its loads are from one place, or its test is such as `unit_pos() == 0`.
  void visit_yield(Id id, const Node& node) {
    const Id branch = structure_.target(id);
    Ids values = mapped(node.operands);
    if (id == structure_.exits(branch).front() && uniformity_.values[source()[branch].operands[0]] == Level::unit) {
      for (Id& value : values) value = varying({out(), value}).id();
    }
    map(id, out().emit(node.op, node.type, std::move(values)));
  }

  void visit_loop(Id id, const Node& node) {
    Ids starts = mapped(node.operands);
    for (std::size_t slot = 0; slot < starts.size(); ++slot) {
      const bool diverges = uniformity_.values[source().arguments(node)[slot]] != Level::cube;
      const bool is_wanted = which_ == Starts::of_divergent_variables ? diverges : !diverges && in_divergent_loop_;
      if (is_wanted && uniformity_.values[node.operands[slot]] == Level::cube)
        starts[slot] = varying({out(), starts[slot]}).id();
    }
    const bool outside = std::exchange(in_divergent_loop_, in_divergent_loop_ || units_leave_apart(id));
    copy(id, node);
    in_divergent_loop_ = outside;
    target()[mapped(id)].operands = std::move(starts);
  }

  [[nodiscard]] bool units_leave_apart(Id loop) const {
    return std::ranges::any_of(structure_.exits(loop), [&](Id exit) {
      Id branch = structure_.parent(exit);
      while (branch != loop && uniformity_.values[source()[branch].operands[0]] == Level::cube)
        branch = structure_.parent(branch);
      return branch != loop;
    });
  }

  Expr varying(Expr value) { return mix(value, varying_zero(out(), Axis::linear)); }

  Structure structure_;
  Uniformity uniformity_;
  Starts which_;
  bool in_divergent_loop_ = false;
};

class UniformIndices : public Rewriter {
 public:
  // The zero comes first, since a driver knows the position in an arm such as that of `if (unit_pos() == 0)`.
  explicit UniformIndices(const Function& function) : Rewriter(function), zero_(varying_zero(out(), Axis::x)) {}

 private:
  void visit(Id id, const Node& node) override {
    if (node.op != Op::load || source()[node.resource()].space != Space::buffer) {
      copy(id, node);
      return;
    }
    Ids operands = mapped(node.operands);
    operands[0] = mix({out(), operands[0]}, zero_).id();
    map(id, out().access(Op::load, node.resource(), std::move(operands)));
  }

  Expr zero_;
};

class UniformAccesses : public Rewriter {
 public:
  explicit UniformAccesses(const Function& function)
      : Rewriter(function),
        uniformity_(function, Structure(function)),
        is_loaded_(function.resources.size()),
        zero_(varying_zero(out(), Axis::linear)) {
    for (const Node& node : function.nodes) {
      if (is_load(node.op)) is_loaded_[node.resource()] = true;
    }
  }

 private:
  static bool is_load(Op op) { return op == Op::load || op == Op::load_lane; }

  void visit(Id id, const Node& node) override {
    const bool stores = node.op == Op::store || node.op == Op::store_lane;
    if (!stores && !is_load(node.op)) {
      copy(id, node);
      return;
    }
    const bool guard_diverges = node.guard() != Id::none && uniformity_.values[node.guard()] != Level::cube;
    Ids operands = mapped(node.operands);
    if (guard_diverges || uniformity_.reach[id].level != Level::cube) {
      if (source()[node.resource()].space == Space::local && !source().constant(node.operands[0])) hide(operands[0]);
      // The compiler may pass a stored value straight to a later load.
      if (stores && is_loaded_[node.resource()]) hide(operands[arity(node.op) - 1]);
    }
    Id result = out().access(node.op, node.resource(), std::move(operands));
    // The guard becomes a branch, whose other arm gives zero.
    if (!stores && guard_diverges) hide(result);
    map(id, result);
  }

  void hide(Id& value) { value = mix({out(), value}, zero_).id(); }

  Uniformity uniformity_;
  ResourceTable<bool> is_loaded_;
  Expr zero_;
};

}  // namespace

Function hide_uniform_starts(const Function& function, Starts which) { return UniformStarts(function, which).run(); }

Function hide_uniform_indices(const Function& function) { return UniformIndices(function).run(); }

Function hide_uniform_accesses(const Function& function) { return UniformAccesses(function).run(); }

}  // namespace kiln::ir
