#include "codegen/targets/cpu/passes/grid_stride.hpp"

#include <algorithm>
#include <map>

#include "codegen/targets/cpu/plan/private_atomics.hpp"
#include "ir/analysis/array_uses.hpp"
#include "ir/analysis/linear.hpp"
#include "ir/analysis/structure.hpp"
#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Expr;
using ir::Id;
using ir::Op;

constexpr ir::Bits kMostElementsInIteration = 64;
constexpr ir::Bits kMostBlockedElements = ir::Bits{1} << 30;

class LoopBlocker : public ir::Rewriter {
 public:
  LoopBlocker(const ir::Function& function, const ir::ResourceTable<bool>& exclusive)
      : Rewriter(function), structure_(function), exclusive_(&exclusive) {}

  bool is_possible() {
    for (const Id id : source()[ir::RegionId::body].nodes) {
      const Op op = source()[id].op;
      if (is_pure(op) || op == Op::return_ || (op == Op::load && loop_ == Id::none)) continue;
      if (op != Op::for_ || loop_ != Id::none) return false;
      loop_ = id;
    }
    return loop_ != Id::none && source()[loop_].results.empty() && strides_the_grid() && ignores_its_unit() &&
           has_independent_iterations();
  }

 private:
  [[nodiscard]] bool is_position(Id id, Op op, ir::Axis axis) const {
    return source()[id].op == op && source()[id].axis() == axis;
  }

  // Whether a value is the number of cubes along an axis, in the form that `expand_positions` gives it.
  [[nodiscard]] bool counts_cubes(Id id, ir::Axis axis) const {
    const auto is_count = [&](Id factor, ir::Axis along) {
      const ir::Node& node = source()[factor];
      return is_position(
          node.op == Op::cast && node.type.width() >= 32 && node.type.is_integer() ? node.operands[0] : factor,
          Op::cube_count, along);
    };
    if (axis == ir::Axis::x) return is_count(id, axis);
    const ir::Node& product = source()[id];
    if (axis != ir::Axis::linear || product.op != Op::mul || !is_count(product.operands[1], ir::Axis::z)) return false;
    const ir::Node& layer = source()[product.operands[0]];
    return layer.op == Op::mul && is_count(layer.operands[0], ir::Axis::x) && is_count(layer.operands[1], ir::Axis::y);
  }

  // A position that has been widened is still that position.
  [[nodiscard]] Id unwidened(Id id) const {
    const ir::Node& node = source()[id];
    return node.op == Op::cast && node.type.width() == 64 ? node.operands[0] : id;
  }

  bool strides_the_grid() {
    const ir::ForLoop loop(source(), source()[loop_]);
    const std::uint64_t units = source().cube_dim.units();
    if (loop.direction == ir::Direction::down || loop.type.width() < 32 || units != source().cube_dim.x || units == 1)
      return false;
    const ir::LinearForm begin(source(), loop.begin);
    const ir::LinearForm step(source(), loop.step);
    if (begin.terms.size() != 2 || begin.offset != 0 || step.terms.size() != 1 || step.offset != 0) return false;
    for (const auto& [term, scale] : begin.terms) {
      const Id position = unwidened(term);
      if (source()[position].op == Op::cube_pos && scale == units) cube_ = position;
      if (scale == 1 &&
          (is_position(position, Op::unit_pos, ir::Axis::x) || is_position(position, Op::unit_pos, ir::Axis::linear)))
        unit_ = position;
    }
    return cube_ != Id::none && unit_ != Id::none && step.terms[0].second == units &&
           counts_cubes(step.terms[0].first, source()[cube_].axis());
  }

  // Whether the loop's end and body use nothing that tells its units, or its cubes along the axis, apart.
  [[nodiscard]] bool ignores_its_unit() const {
    const auto uses = find_array_uses(source());
    const bool is_along_x = source()[cube_].axis() == ir::Axis::x;
    ir::NodeTable<bool> tells(source().nodes.size());
    bool ignores = structure_.exits(loop_).empty();
    walk(source(), [&](Id id, const ir::Node& node) {
      const bool is_inside = structure_.holds(loop_, id);
      const bool is_other_axis = is_along_x && (node.axis() == ir::Axis::y || node.axis() == ir::Axis::z);
      tells[id] = node.op == Op::unit_pos || (node.op == Op::cube_pos && !is_other_axis) ||
                  (node.op == Op::load && !is_inside && uses[node.resource()].is_written) ||
                  std::ranges::any_of(node.operands, [&](Id operand) { return tells[operand]; });
      if (!is_inside) return;
      const ir::Effect effect = info(node.op).effect;
      const bool is_global = is_access(node.op) && (source()[node.resource()].space == ir::Space::buffer ||
                                                    source()[node.resource()].space == ir::Space::table);
      ignores &= !tells[id] && node.op != Op::return_ &&
                 (is_global || effect == ir::Effect::pure || effect == ir::Effect::control);
    });
    return ignores && !tells[ir::ForLoop(source(), source()[loop_]).end];
  }

  bool has_independent_iterations() {
    const auto uses = find_array_uses(source());
    const auto tallies = find_private_atomics(source(), count_uses(source()));
    const Id counter = source().arguments(source()[loop_]).back();
    std::map<ir::ResourceId, std::vector<ir::LinearForm>> indices;
    bool is_independent = true;
    walk(source(), source()[loop_].regions[0], [&](Id, const ir::Node& node) {
      if (!is_access(node.op) || !uses[node.resource()].is_written) return;
      is_independent &= (*exclusive_)[node.resource()];
      if (!tallies[node.resource()]) indices[node.resource()].emplace_back(source(), node.operands[0]);
    });
    for (const auto& [array, forms] : indices) {
      const ir::Bits stride = forms[0].scale_of(counter);
      const auto [lowest, highest] = std::ranges::minmax(forms, {}, &ir::LinearForm::offset);
      const auto is_fixed = [&](const auto& term) {
        return term.first == counter || structure_.is_outside(loop_, term.first);
      };
      is_independent &= stride <= kMostElementsInIteration &&
                        static_cast<ir::Bits>(highest.offset) - static_cast<ir::Bits>(lowest.offset) < stride &&
                        std::ranges::all_of(forms[0].terms, is_fixed) &&
                        std::ranges::count(forms, forms[0].terms, &ir::LinearForm::terms) == std::ssize(forms);
      widest_stride_ = std::max(widest_stride_, stride);
    }
    return is_independent;
  }

  void visit(Id id, const ir::Node& node) override {
    if (id != loop_) return copy(id, node);
    const ir::ForLoop loop(source(), node);
    const auto word = [&](Id value) { return cast(Expr(out(), value), loop.type.as_unsigned().scalar); };
    const auto count = [&](ir::Axis axis) {
      return cast(Expr(out(), out().position(Op::cube_count, axis)), ir::Scalar::u64);
    };
    const std::uint64_t units = source().cube_dim.units();
    Expr cubes = count(ir::Axis::x);
    if (source()[cube_].axis() == ir::Axis::linear) {
      for (const ir::Axis axis : {ir::Axis::y, ir::Axis::z}) cubes = cubes * count(axis);
    }
    const Expr end = word(mapped(loop.end));
    const Expr step = word(mapped(loop.step));
    const Expr is_small = cubes <= kMostBlockedElements / units;
    const Expr is_blocked = is_small & (end <= kMostBlockedElements / widest_stride_);
    const Expr block = select(is_blocked, ((end + step) - 1) / step * units, units);
    const Expr first = word(mapped(cube_)) * block;
    const auto own = [&](Expr value) { return cast(value, loop.type.scalar).id(); };
    const Id begin = own(first + word(mapped(unit_)));
    const Id own_end = own(select(is_blocked, min(end, first + block), end));
    const Id blocked = out().add_for({}, begin, own_end, own(select(is_blocked, units, step)), loop);
    map(source().arguments(node), target().arguments(target()[blocked]));
    visit_into(node.regions[0], target()[blocked].regions[0]);
  }

  ir::Structure structure_;
  const ir::ResourceTable<bool>* exclusive_;
  Id loop_ = Id::none;
  Id cube_ = Id::none;
  Id unit_ = Id::none;
  ir::Bits widest_stride_ = 1;
};

}  // namespace

ir::Function block_grid_stride_loop(const ir::Function& function, const ir::ResourceTable<bool>& exclusive) {
  if (!contains(function, Op::cube_count)) return function;
  LoopBlocker blocker(function, exclusive);
  return blocker.is_possible() ? blocker.run() : function;
}

}  // namespace kiln::codegen::cpu
