#include "codegen/workarounds/varying.hpp"

#include <map>
#include <optional>
#include <utility>

#include "codegen/workarounds/hidden_zero.hpp"
#include "ir/analysis/counted_loop.hpp"
#include "ir/analysis/uniformity.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// In a cube of one unit this is the position along x, which a target can read with no `expand_positions`. That pass
// would fold it to zero.
Expr own_position(Builder& out) {
  return {out, out.position(Op::unit_pos, out.function().cube_dim.units() == 1 ? Axis::x : Axis::linear)};
}

// A zero that seems to differ between units.
Expr varying_zero(Builder& out) { return own_position(out) & hidden_zero(out); }

// The same value, which now depends on `zero`. A compiler can tell that `zero` is at most 1, so it would drop an `or`
// with an odd value.
Expr mix(Expr value, Expr zero) {
  Builder& out = value.builder();
  const Type type = value.type();
  if (type.lanes > 1) zero = {out, out.emit(Op::splat, kU32.with_lanes(type.lanes), {zero.id()})};
  if (type.is_bool()) return value | (zero != 0);
  const Scalar word = type.as_unsigned().scalar;
  return bitcast(bitcast(value, word) + cast(zero, word), type.scalar);
}

bool is_load(Op op) { return op == Op::load || op == Op::load_lane; }
bool is_store(Op op) { return op == Op::store || op == Op::store_lane; }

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
    const bool is_for_some = uniformity_.reach[id].level != Level::cube;
    Ids starts = mapped(node.operands);
    for (std::size_t slot = 0; slot < starts.size(); ++slot) {
      const bool diverges = uniformity_.values[source().arguments(node)[slot]] != Level::cube;
      const bool is_wanted = which_ == Starts::of_divergent_variables ? diverges : !diverges && is_for_some;
      if (is_wanted && uniformity_.values[node.operands[slot]] == Level::cube)
        starts[slot] = varying({out(), starts[slot]}).id();
    }
    copy(id, node);
    target()[mapped(id)].operands = std::move(starts);
  }

  Expr varying(Expr value) { return mix(value, varying_zero(out())); }

  Structure structure_;
  Uniformity uniformity_;
  Starts which_;
};

class DivergentEnds : public Rewriter {
 public:
  explicit DivergentEnds(const Function& function) : Rewriter(function), uniformity_(function, Structure(function)) {}

 private:
  void visit(Id id, const Node& node) override {
    const Id end = node.op == Op::for_ ? ForLoop(source(), node).end : Id::none;
    if (end == Id::none || uniformity_.values[end] == Level::cube) {
      copy(id, node);
      return;
    }
    const Id hidden = mix({out(), mapped(end)}, varying_zero(out())).id();
    copy(id, node);
    replace_end(target()[mapped(id)], hidden);
  }

  Uniformity uniformity_;
};

class UniformIndices : public Rewriter {
 public:
  // The zero comes first, since a driver knows the position in an arm such as that of `if (unit_pos() == 0)`.
  explicit UniformIndices(const Function& function)
      : Rewriter(function), zero_(Expr(out(), out().position(Op::unit_pos, Axis::x)) & hidden_zero(out())) {}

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
        structure_(function),
        uniformity_(function, structure_),
        is_loaded_(function.resources.size()),
        zero_(varying_zero(out())) {
    for (const Node& node : function.nodes) {
      if (is_load(node.op)) is_loaded_[node.resource()] = true;
    }
  }

 private:
  void visit(Id id, const Node& node) override {
    const bool stores = is_store(node.op);
    if (!stores && !is_load(node.op)) {
      copy(id, node);
      return;
    }
    const bool guard_diverges = node.guard() != Id::none && uniformity_.values[node.guard()] != Level::cube;
    Ids operands = mapped(node.operands);
    if (source()[node.resource()].space == Space::local && !is_always_in_range(id, node)) hide(operands[0]);
    // The compiler may pass a stored value straight to a later load.
    if (stores && is_loaded_[node.resource()] && (guard_diverges || uniformity_.reach[id].level != Level::cube))
      hide(operands[arity(node.op) - 1]);
    Id result = out().access(node.op, node.resource(), std::move(operands));
    // The guard becomes a branch, whose other arm gives zero.
    if (!stores && guard_diverges) hide(result);
    map(id, result);
  }

  // Whether the index is sure to be sound even where no unit wants the access.
  [[nodiscard]] bool is_always_in_range(Id id, const Node& access) const {
    if (source().constant(access.operands[0])) return true;
    const Id owner = structure_.parent(id);
    if (access.guard() != Id::none || owner == Id::none || source()[owner].op != Op::loop) return false;
    const std::optional<CountedLoop> loop = find_counted_loop(source(), structure_, owner);
    return loop && loop->constant_step != 0 && loop->counter == access.operands[0] &&
           source().constant(loop->begin) == 0;
  }

  void hide(Id& value) { value = mix({out(), value}, zero_).id(); }

  Structure structure_;
  Uniformity uniformity_;
  ResourceTable<bool> is_loaded_;
  Expr zero_;
};

class Conditions : public Rewriter {
 public:
  explicit Conditions(const Function& function)
      : Rewriter(function), structure_(function), uniformity_(function, structure_), zero_(varying_zero(out())) {}

 private:
  void visit(Id id, const Node& node) override {
    if (node.op != Op::if_ || structure_.exits(id).size() < 2 || uniformity_.values[node.operands[0]] == Level::cube) {
      copy(id, node);
      return;
    }
    // Each branch has a zero of its own, so that two on one condition do not look alike.
    const Expr hidden = cast({out(), mapped(node.operands[0])}, Scalar::u32) != zero_ * ++branches_;
    copy(id, node);
    target()[mapped(id)].operands[0] = hidden.id();
  }

  Structure structure_;
  Uniformity uniformity_;
  Expr zero_;
  std::uint32_t branches_ = 0;
};

class Strides : public Rewriter {
 public:
  Strides(const Function& function, const ResourceTable<bool>& may_overlap)
      : Rewriter(function),
        may_overlap_(&may_overlap),
        is_hidden_(function.nodes.size()),
        zero_(own_position(out()) & lasting_zero(out())) {
    scan(RegionId::body, false, false);
  }

 private:
  // What a unit has done to some memory since the last barrier.
  struct History {
    bool has_loaded = false;
    bool has_stored = false;
    bool load_would_cross = false;   // A store has followed a load.
    bool store_would_cross = false;  // Any access has followed a store.
  };

  void scan(RegionId region, bool is_in_branch, bool is_repeat) {
    for (const Id id : source()[region].nodes) {
      const Node& node = source()[id];
      if (node.op == Op::sync_cube && !is_in_branch) histories_.clear();
      if (is_load(node.op) || is_store(node.op)) note(id, node);
      for (const RegionId inner : node.regions) scan(inner, is_in_branch || node.op == Op::if_, is_repeat);
      // The driver may unroll the loop, so that one trip's accesses follow another's.
      if (node.op == Op::loop && !is_repeat) scan(node.regions[0], is_in_branch, true);
    }
  }

  void note(Id id, const Node& node) {
    History& history = histories_[(*may_overlap_)[node.resource()] ? std::nullopt : std::optional(node.resource())];
    const bool stores = is_store(node.op);
    if (stores ? history.store_would_cross : history.load_would_cross) is_hidden_[id] = true;
    history.load_would_cross |= stores && history.has_loaded;
    history.store_would_cross |= history.has_stored;
    (stores ? history.has_stored : history.has_loaded) = true;
  }

  void visit(Id id, const Node& node) override {
    if (!is_hidden_[id]) {
      copy(id, node);
      return;
    }
    Ids operands = mapped(node.operands);
    operands[0] = mix({out(), operands[0]}, zero_).id();
    map(id, out().access(node.op, node.resource(), std::move(operands)));
  }

  const ResourceTable<bool>* may_overlap_;
  std::map<std::optional<ResourceId>, History> histories_;  // The buffers that may overlap share one, with no id.
  NodeTable<bool> is_hidden_;
  Expr zero_;
};

}  // namespace

Function hide_uniform_starts(const Function& function, Starts which) { return UniformStarts(function, which).run(); }

Function hide_divergent_ends(const Function& function) { return DivergentEnds(function).run(); }

Function hide_uniform_indices(const Function& function) { return UniformIndices(function).run(); }

Function hide_uniform_operands(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    const Op op = node.op;
    const bool is_scaled = node.type == kF32 && (op == Op::sqrt || op == Op::rsqrt);
    const bool is_merged = node.type.width() == 64 && (op == Op::atomic_min || op == Op::atomic_max);
    if (!is_scaled && !is_merged) return Id::none;
    Ids operands = node.operands;
    operands[0] = mix({out, operands[0]}, varying_zero(out)).id();
    return out.emit(op, node.type, std::move(operands), node.immediate);
  });
}

Function hide_uniform_accesses(const Function& function) { return UniformAccesses(function).run(); }

Function hide_conditions(const Function& function) { return Conditions(function).run(); }

Function hide_strides(const Function& function, const ResourceTable<bool>& may_overlap) {
  return Strides(function, may_overlap).run();
}

}  // namespace kiln::ir
