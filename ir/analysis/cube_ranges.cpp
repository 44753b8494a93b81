#include "ir/analysis/cube_ranges.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"

namespace kiln::ir {
namespace {

Expr as_unsigned(Expr value) { return cast(value, value.type().as_unsigned().scalar); }
Expr plus(Expr a, Operand b) { return apply(Op::saturating_add, a, b); }

// Flipping this bit makes signed numbers compare as unsigned ones.
Bits order_bias(Type type) { return type.is_signed() ? Bits{1} << (type.width() - 1) : 0; }

CubeRange between(Expr low, Expr high, Type type) { return {low ^ order_bias(type), high - low}; }

CubeRange negated(const CubeRange& range) { return {-(range.base + range.span), range.span}; }

CubeRange sum(const CubeRange& a, const CubeRange& b) {
  const Expr base = a.base + b.base;
  return {base, a.is_still ? b.span : b.is_still ? a.span : plus(a.span, b.span)};
}

CubeRange scaled(const CubeRange& range, Expr factor) {
  const Expr base = range.base * factor;
  return {base, apply(Op::saturating_mul, range.span, factor)};
}

// Only the bits from the highest in which the ends differ downwards can change.
CubeRange bitwise(Op op, const CubeRange& range, Expr other) {
  const auto [low, high] = ends_of(range, other.type());
  const Expr changing = like(low, -1) >> apply(Op::leading_zeros, (low ^ high) | 1);
  const Expr base = apply(op, low, other) & ~changing;
  return {base, op == Op::bit_and ? changing & other : changing};
}

CubeRange converted(const CubeRange& range, Type from, Type to) {
  const Scalar word = to.as_unsigned().scalar;
  if (to.width() <= from.width()) {
    const Expr base = cast(range.base, word);
    return {base, cast(to.width() == from.width() ? range.span : min(range.span, to.all_ones()), word)};
  }
  const auto [low, high] = ends_of(range, from);
  const Expr base = cast(cast(low ^ order_bias(from), from.scalar), word);
  return {base, cast(high - low, word)};
}

CubeRange joined(Op low_op, Op high_op, const CubeRange& a, const CubeRange& b, Type type) {
  const Ends first = ends_of(a, type);
  const Ends second = ends_of(b, type);
  const Expr low = apply(low_op, first.low, second.low);
  return between(low, apply(high_op, first.high, second.high), type);
}

bool is_scalar_word(Type type) { return (type.is_integer() || type.is_bool()) && !type.is_line(); }

}  // namespace

Ends ends_of(const CubeRange& range, Type type) {
  const Expr low = range.base ^ order_bias(type);
  if (range.is_still) return {low, low};
  const Expr wraps = low + range.span < low;
  return {select(wraps, 0, low), plus(low, range.span)};
}

CubeRanges::CubeRanges(const Function& function, Builder& out)
    : function_(&function), out_(&out), still_(function.nodes.size(), Id::none), ranges_(function.nodes.size()) {}

void CubeRanges::span_a_box() {
  const auto parameter = [&] {
    return Expr(*out_, out_->query(Op::read, out_->declare({.space = Space::scalar, .type = kU32}), kU32));
  };
  while (box_.size() < 3) box_.push_back({parameter(), parameter()});
}

std::optional<Expr> CubeRanges::still(Id id) const {
  return still_[id] == Id::none ? std::nullopt : std::optional(Expr(*out_, still_[id]));
}

std::optional<Bits> CubeRanges::constant(Expr value) {
  const Function& written = out_->function();
  while (constants_.size() <= static_cast<std::size_t>(value.id())) {
    const Node& node = written.nodes[constants_.size()];
    std::array<Bits, kMaxElementwiseOperands> bits{};
    bool is_known = is_elementwise(node.op);
    for (std::size_t index = 0; is_known && index < node.operands.size(); ++index) {
      const std::optional<Bits> operand = constants_[static_cast<std::size_t>(node.operands[index])];
      is_known = operand.has_value();
      bits[index] = operand.value_or(0);
    }
    std::optional<Bits>& result = constants_.emplace_back();
    if (node.op == Op::constant) result = node.immediate;
    if (is_known)
      result =
          evaluate(node.op, node.type.scalar, written[node.operands.back()].type.scalar, bits[0], bits[1], bits[2]);
  }
  return constants_[static_cast<std::size_t>(value.id())];
}

void CubeRanges::define_range(Id id, const std::optional<CubeRange>& range) {
  still_[id] = Id::none;
  ranges_[id] = range;
}

void CubeRanges::define_still(Id id, Expr value) {
  const Expr base = as_unsigned(value);
  still_[id] = value.id();
  ranges_[id] = CubeRange{base, like(base, 0), true};
}

void CubeRanges::define(Id id) {
  const Node& node = (*function_)[id];
  if (!is_scalar_word(node.type)) return;
  Ids operands;
  for (const Id operand : node.operands) operands.push_back(still_[operand]);
  const bool is_leaf = node.op == Op::constant || node.op == Op::read || node.op == Op::length ||
                       (node.op == Op::cube_pos && box_.empty()) || node.op == Op::cube_count;
  if (is_leaf || (is_elementwise(node.op) && std::ranges::count(operands, Id::none) == 0))
    still_[id] = out_->emit(node.op, node.type, operands, node.immediate);
  if (!node.type.is_integer()) return;

  std::optional<CubeRange> range;
  if (const std::optional<Expr> value = still(id)) {
    const Expr base = as_unsigned(*value);
    range = CubeRange{base, like(base, 0), true};
  } else {
    range = of_moving(node);
  }
  if (!range) return;
  const bool keeps_travelling = node.op != Op::rem && node.op != Op::bit_and && node.op != Op::select;
  range->travels = node.op == Op::cube_pos;
  for (const Id operand : node.operands) {
    const std::optional<CubeRange>& source = ranges_[operand];
    if (!source) continue;
    range->travels |= keeps_travelling && source->travels;
    range->sweeps |= source->sweeps;
  }
  ranges_[id] = range;
}

std::optional<CubeRange> CubeRanges::of_moving(const Node& node) const {
  if (node.op == Op::cube_pos) return box_.at(node.immediate);
  if (node.op == Op::unit_pos) {
    const Expr zero(*out_, out_->constant(node.type, 0));
    return CubeRange{zero, like(zero, units_along(function_->cube_dim, node.axis()) - 1)};
  }
  if (!is_elementwise(node.op)) return {};
  if (node.operands.size() == 2) return of_binary(node);
  const Type from = (*function_)[node.operands.back()].type;
  const std::optional<CubeRange>& last = ranges_[node.operands.back()];
  if (!last) return {};
  if (node.op == Op::cast) return converted(*last, from, node.type);
  if (node.op == Op::neg) return negated(*last);
  if (node.op != Op::select) return {};
  const std::optional<CubeRange>& if_true = ranges_[node.operands[1]];
  return if_true ? std::optional(joined(Op::min, Op::max, *if_true, *last, node.type)) : std::nullopt;
}

std::optional<CubeRange> CubeRanges::of_binary(const Node& node) const {
  const Op op = node.op;
  const Type type = node.type;
  const bool commutes = op == Op::mul || op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
  const bool swapped = commutes && still(node.operands[0]);
  const std::optional<CubeRange>& a = ranges_[node.operands[swapped ? 1 : 0]];
  const std::optional<CubeRange>& b = ranges_[node.operands[swapped ? 0 : 1]];
  if (!b) return {};
  if (b->is_still && op == Op::rem && type.is_unsigned()) return CubeRange{like(b->base, 0), b->base - 1};
  if (b->is_still && op == Op::bit_and && !a) return CubeRange{like(b->base, 0), b->base};
  if (!a) return {};
  if (op == Op::add || op == Op::sub) return sum(*a, op == Op::add ? *b : negated(*b));
  if (op == Op::min || op == Op::max) return joined(op, op, *a, *b, type);
  if (!b->is_still) return {};

  const Expr other = b->base;
  const std::optional<Bits> constant = function_->constant(node.operands[swapped ? 0 : 1]);
  const bool is_negative = constant && *constant > type.all_ones() / 2;
  if (op == Op::mul) return is_negative ? negated(scaled(*a, -other)) : scaled(*a, other);
  if (op == Op::shl) return scaled(*a, 1 << other);
  if (commutes) return bitwise(op, *a, other);
  if (op != Op::shr && (op != Op::div || type.is_signed())) return {};
  const Ends ends = ends_of(*a, type);
  const Expr amount = cast(other, type.scalar);
  const auto image = [&](Expr end) {
    return as_unsigned(apply(op, cast(end ^ order_bias(type), type.scalar), amount));
  };
  const Expr low = image(ends.low);
  return CubeRange{low, image(ends.high) - low};
}

// Where no unit makes a trip, any range will do.
void CubeRanges::define_counter(const ForLoop& loop) {
  const std::optional<CubeRange>& begin = ranges_[loop.begin];
  const std::optional<CubeRange>& end = ranges_[loop.end];
  const std::optional<CubeRange>& step = ranges_[loop.step];
  if (loop.direction == Direction::down || !begin || !end || !step || !step->is_still) return;
  const Type type = loop.type;
  const Expr first = ends_of(*begin, type).low;
  const Expr last = ends_of(*end, type).high - 1;
  Expr span = last - first;
  if (begin->is_still) span = span - (span % step->base);
  if (loop.is_wrapping && loop.constant_step != 1) span = select(last + step->base < last, -1, span);
  if (loop.direction == Direction::by_sign) span = select(cast(step->base, type.scalar) < 0, -1, span);
  CubeRange range{first ^ order_bias(type), span};
  range.travels = begin->travels && end->travels;
  range.sweeps = true;
  ranges_[loop.counter] = range;
}

}  // namespace kiln::ir
