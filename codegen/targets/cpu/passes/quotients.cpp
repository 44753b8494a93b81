#include "codegen/targets/cpu/passes/quotients.hpp"

#include <algorithm>
#include <unordered_map>

#include "codegen/targets/cpu/passes/shaped_rewriter.hpp"
#include "ir/analysis/linear.hpp"
#include "ir/analysis/uniformity.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Expr;
using ir::Id;
using ir::Op;
using ir::Scalar;

constexpr std::uint32_t kMaxSpeculatedSize = 1024;
constexpr std::uint32_t kMaxCubeSpeculatedSize = 192;
constexpr std::int64_t kMaxDividendStride = 16;

bool is_word_division(const ir::Node& node) {
  return (node.op == Op::div || node.op == Op::rem) && node.type.is_integer() && !node.type.is_line() &&
         node.type.width() >= 32;
}

class QuotientSpeculator : public ShapedRewriter {
 public:
  using ShapedRewriter::ShapedRewriter;

 private:
  void visit(Id id, const ir::Node& node) override {
    if (const auto known = speculated_.find(id); known != speculated_.end()) {
      map(id, known->second.value);
    } else {
      copy(id, node);
    }
  }

  void visit_region(ir::RegionId region) override {
    const std::span<const Id> nodes = source()[region].nodes;
    for (std::size_t index = 0; index < nodes.size() && !ended(); ++index) {
      if (!is_in_copy_ && is_candidate(nodes[index], nodes[index]) && is_worth_copying(nodes.subspan(index))) {
        const std::span<const Id> rest = nodes.subspan(index);
        out().emit(source()[rest.back()].op,
                   speculate(rest, suits_whole_cubes(rest) ? ir::Level::cube : ir::Level::plane));
      } else {
        visit_at(nodes[index]);
      }
    }
  }

  // Whether a value is uniform or affine, once the divisions that have been chosen are.
  [[nodiscard]] bool is_regular(Id value, int depth = 6) const {
    const ir::Node& node = source()[value];
    if (!shape(value).varying || speculated_.contains(value)) return true;
    return depth > 0 && shape(value).stride && (node.op == Op::cast || !ir::LinearTerms(source(), node).empty()) &&
           std::ranges::all_of(node.operands, [&](Id operand) { return is_regular(operand, depth - 1); });
  }

  [[nodiscard]] bool is_candidate(Id place, Id id) const {
    const ir::Node& node = source()[id];
    if (!is_word_division(node) || !shape(id).varying || !shape(node.operands[1]).is_uniform()) return false;
    const std::int64_t stride = shape(node.operands[0]).stride.value_or(0);
    // With a short row, too many planes would straddle two.
    const ir::Bits shortest_row = 2 * stride * tiling().width;
    return stride > 0 && stride <= kMaxDividendStride &&
           source().constant(node.operands[1]).value_or(shortest_row) >= shortest_row && is_regular(node.operands[0]) &&
           is_computable_before(place, id);
  }

  template <class Visit>
  void walk_all(std::span<const Id> nodes, const Visit& each) const {
    for (const Id id : nodes) {
      each(id, source()[id]);
      for (const ir::RegionId region : source()[id].regions) walk(source(), region, each);
    }
  }

  [[nodiscard]] bool is_worth_copying(std::span<const Id> rest) const {
    if (structure().position(rest.back()) - structure().position(rest.front()) > kMaxSpeculatedSize) return false;
    // A loop that units leave at different times is masked, and is usually the remainder of another.
    const Id owner = structure().parent(rest.front());
    if (owner != Id::none && source()[owner].op == Op::for_ &&
        !shape(source().arguments(source()[owner]).back()).is_uniform())
      return false;
    bool has_barrier = false;
    // A vector of 32-bit numbers is divided quickly enough, unless the results are needed for addresses.
    bool gains = source()[rest.front()].type.width() == 64;
    walk_all(rest, [&](Id, const ir::Node& node) {
      has_barrier |= node.op == Op::sync_cube;
      gains |= is_access(node.op) && shape(node.operands[0]).varying;
    });
    // A jump out of the copies would have to be taken by a whole cube if it leads to a barrier.
    const bool may_meet = has_barriers_ && owner != Id::none;
    return gains && !has_barrier && !(may_meet && has_jump_out(rest));
  }

  [[nodiscard]] bool has_jump_out(std::span<const Id> rest) const {
    bool found = false;
    walk_all(rest.first(rest.size() - 1), [&](Id id, const ir::Node& node) {
      const Id target = structure().target(id);
      found |= is_jump(node.op) && (target == Id::none || structure().precedes(target, rest.front()));
    });
    return found;
  }

  // Short code is dominated by the scalar work of each plane, which a cube that lies within one row can do once. That
  // takes a third copy, and a barrier that gives it a loop over planes of its own.
  [[nodiscard]] bool suits_whole_cubes(std::span<const Id> rest) const {
    return can_add_barrier() && (structure().parent(rest.front()) == Id::none || !has_jump_out(rest)) &&
           structure().position(rest.back()) - structure().position(rest.front()) <= kMaxCubeSpeculatedSize &&
           uniformity_.reach[rest.front()].level == ir::Level::cube &&
           has_first_in_cube(source()[rest.front()].operands[0]) && is_of_cube(source()[rest.front()].operands[1]);
  }

  [[nodiscard]] bool is_of_cube(Id value) const { return uniformity_.values[value] == ir::Level::cube; }

  // Whether a value is linear in the unit's position across the whole cube, so that `first_in_cube` can compute it.
  [[nodiscard]] bool has_first_in_cube(Id value, int depth = 6) const {
    const ir::Node& node = source()[value];
    if (node.op == Op::unit_pos || is_of_cube(value) || speculated_.contains(value)) return true;
    const bool is_exact_cast = node.op == Op::cast && (source()[node.operands[0]].op == Op::unit_pos ||
                                                       source()[node.operands[0]].type.width() == node.type.width());
    return depth > 0 && shape(value).stride && (is_exact_cast || !ir::LinearTerms(source(), node).empty()) &&
           std::ranges::all_of(node.operands, [&](Id operand) { return has_first_in_cube(operand, depth - 1); });
  }

  Id first_in_cube(Id value) {
    const ir::Node& node = source()[value];
    if (const auto known = speculated_.find(value); known != speculated_.end()) return known->second.first;
    if (is_of_cube(value)) return mapped(value);
    if (node.op == Op::unit_pos) return out().constant(node.type, 0);
    ir::Ids operands;
    for (const Id operand : node.operands) operands.push_back(first_in_cube(operand));
    return out().emit(node.op, node.type, std::move(operands), node.immediate);
  }

  // Chooses the cheap form of a division for a plane or a cube, and returns the test that it is right. For a plane that
  // holds for each unit by itself, so a wrong guess of the stride costs only speed.
  Expr choose_cheap_form(Id place, Id id, ir::Level level) {
    const ir::Node& node = source()[id];
    const Expr dividend = compute_before(place, node.operands[0]);
    const Expr divisor = compute_before(place, node.operands[1]);
    out().set_location(node.location);
    const bool is_cube = level == ir::Level::cube;
    const Scalar word = node.type.as_unsigned().scalar;
    const std::int64_t stride = shape(node.operands[0]).stride.value_or(0);
    const auto span = static_cast<ir::Bits>(stride) * ((is_cube ? tiling().row_length : tiling().width) - 1);
    const Expr along = cast(is_cube ? position_in_row() : lane(), word) * stride;
    const Expr first = is_cube ? cast({out(), first_in_cube(node.operands[0])}, word) : cast(dividend, word) - along;
    const Expr row = cast(node.type.is_signed() ? max(divisor, 0) : divisor, word);
    const Expr column = first % row;
    const Expr own_first = cast(node.op == Op::div ? first / row : column, node.type.scalar);
    speculated_[id] = {(node.op == Op::div ? own_first : own_first + cast(along, node.type.scalar)).id(),
                       own_first.id()};
    const Expr is_small = first <= greatest_bits(node.type) - span;
    return is_small & (column < apply(Op::saturating_sub, row, span));
  }

  // Returns the operands of the jump that ends `rest`.
  ir::Ids speculate(std::span<const Id> rest, ir::Level level) {
    const ir::Ids& operands = source()[rest.back()].operands;
    const auto copy_nodes = [&] {
      is_in_copy_ = true;
      for (const Id id : rest.first(rest.size() - 1)) visit_at(id);
      is_in_copy_ = false;
      return mapped(operands);
    };
    Expr holds(out(), out().boolean(true));
    walk_all(rest, [&](Id id, const ir::Node& node) {
      if (is_candidate(rest.front(), id) &&
          (level == ir::Level::plane || (has_first_in_cube(node.operands[0]) && is_of_cube(node.operands[1]))))
        holds = holds & choose_cheap_form(rest.front(), id, level);
    });
    const Id branch = out().add_if(holds.id());
    for (std::size_t arm = 0; arm < 2; ++arm) {
      out().enter(target()[branch].regions[arm]);
      if (level == ir::Level::cube && arm == 0) out().emit(Op::sync_cube);
      out().emit(Op::yield, level == ir::Level::cube && arm == 1 ? speculate(rest, ir::Level::plane) : copy_nodes());
      out().leave();
      speculated_.clear();
    }
    ir::Ids results;
    for (const Id operand : operands) results.push_back(out().add_result(branch, source()[operand].type));
    return results;
  }

  struct CheapForm {
    Id value;
    Id first;  // In the first unit of the plane or the cube.
  };

  std::unordered_map<Id, CheapForm> speculated_;
  ir::Uniformity uniformity_{source(), structure()};
  bool is_in_copy_ = false;
  bool has_barriers_ = contains(source(), Op::sync_cube);
};

// What divides by one u32.
class Reciprocal {
 public:
  explicit Reciprocal(Expr divisor)
      : bits_(32 - apply(Op::leading_zeros, divisor - 1)), first_shift_(min(bits_, 1)), multiplier_(divisor) {
    const Expr wide = cast(divisor, Scalar::u64);
    multiplier_ = cast((((1 << cast(bits_, Scalar::u64)) - wide) << 32) / wide, Scalar::u32) + 1;
  }

  [[nodiscard]] Expr divide(Expr dividend) const {
    const Expr high = apply(Op::mul_hi, dividend, multiplier_);
    const Expr sum = high + ((dividend - high) >> first_shift_);
    return sum >> (bits_ - first_shift_);
  }

 private:
  Expr bits_;
  Expr first_shift_;
  Expr multiplier_;
};

Expr magnitude_of(Expr value) { return cast(abs(value), value.type().as_unsigned().scalar); }

class ReciprocalWriter : public ShapedRewriter {
 public:
  using ShapedRewriter::ShapedRewriter;

 private:
  // The multipliers come before the top-level statement that needs them, where the schedule computes them only once.
  void visit(Id id, const ir::Node& node) override {
    if (structure().parent(id) == Id::none && id != statement_) {
      statement_ = id;
      prepare(id, node);
      for (const ir::RegionId region : node.regions)
        walk(source(), region, [&](Id inner, const ir::Node& within) { prepare(inner, within); });
      out().set_location(node.location);
    }
    if (is_candidate(id, node) && reciprocals_.contains(node.operands[1])) {
      map(id, divide(node).id());
    } else {
      copy(id, node);
    }
  }

  [[nodiscard]] bool is_candidate(Id id, const ir::Node& node) const {
    if (!is_word_division(node) || shape(node.operands[1]).level != ir::Level::cube ||
        source().constant(node.operands[1]))
      return false;
    // A single 64-bit division is about as fast as the test of its operands.
    return node.type.width() == 32 ? shape(id).level != ir::Level::cube : shape(id).varying;
  }

  void prepare(Id id, const ir::Node& node) {
    if (!is_candidate(id, node) || reciprocals_.contains(node.operands[1]) ||
        !is_computable_before(statement_, node.operands[1]))
      return;
    const Expr divisor = compute_before(statement_, node.operands[1]);
    out().set_location(node.location);
    reciprocals_.emplace(node.operands[1], max(cast(magnitude_of(divisor), Scalar::u32), 1));
  }

  // In `slot = (slot + 1) % n`, the next trip waits for the remainder, and one subtraction nearly always gives it.
  [[nodiscard]] bool steps_around_ring(const ir::Node& node) const {
    const Id previous = split_offset(source(), node.operands[0]).base;
    return node.op == Op::rem && node.type == ir::kU32 && source()[previous].op == Op::argument &&
           structure().only_source(previous) != Id::none && &source()[structure().only_source(previous)] == &node;
  }

  Expr divide(const ir::Node& node) {
    const Expr dividend = value_of(node.operands[0]);
    const Expr divisor = value_of(node.operands[1]);
    const auto narrow = [&] {
      const Expr size = cast(magnitude_of(dividend), Scalar::u32);
      Expr quotient = cast(reciprocals_.at(node.operands[1]).divide(size), node.type.scalar);
      if (node.type.is_signed()) quotient = select((dividend ^ divisor) < 0, -quotient, quotient);
      return node.op == Op::div ? quotient : dividend - (quotient * select(divisor == 0, 1, divisor));
    };
    if (steps_around_ring(node)) {
      const Expr wrapped = min(dividend, dividend - divisor);
      return if_else(wrapped < divisor, [&] { return wrapped; }, narrow);
    }
    if (node.type.width() == 32) return narrow();
    const Expr size = magnitude_of(dividend);
    return if_else((size | magnitude_of(divisor)) <= UINT32_MAX, narrow,
                   [&] { return apply(node.op, dividend, divisor); });
  }

  Id statement_ = Id::none;
  std::unordered_map<Id, Reciprocal> reciprocals_;  // By divisor.
};

}  // namespace

ir::Function speculate_quotients(const ir::Function& function, const Tiling& tiling) {
  return std::ranges::any_of(function.nodes, is_word_division) ? QuotientSpeculator(function, tiling).run() : function;
}

ir::Function multiply_by_reciprocals(const ir::Function& function, const Tiling& tiling) {
  return std::ranges::any_of(function.nodes, is_word_division) ? ReciprocalWriter(function, tiling).run() : function;
}

}  // namespace kiln::codegen::cpu
