#include "ir/analysis/interval.hpp"

#include <bit>

namespace kiln::ir {
namespace {

constexpr Wide kNarrow = Wide{1} << 63;  // Products of numbers below this fit in `Wide`.

Interval hull(std::initializer_list<Wide> corners) { return {std::min(corners), std::max(corners)}; }

Interval below(std::uint64_t count) { return {0, Wide{count} - 1}; }

Interval position(const Function& function, const Node& node) {
  const std::uint64_t units = units_along(function.cube_dim, node.axis());
  if (node.op == Op::unit_pos) return below(units);
  if (node.op == Op::cube_dim) return {units, units};
  return Interval::of(node.axis() == Axis::linear || node.op == Op::absolute_pos ? node.type : kU32);
}

Interval bitwise(Op op, Interval all, Interval a, Interval b) {
  if (op == Op::bit_and && (a.low >= 0 || b.low >= 0)) {
    return {0, std::min(a.low >= 0 ? a.high : all.high, b.low >= 0 ? b.high : all.high)};
  }
  if (a.low < 0 || b.low < 0) return all;
  const Wide ones = (Wide{1} << std::bit_width(static_cast<std::uint64_t>(a.high | b.high))) - 1;
  return {op == Op::bit_or ? std::max(a.low, b.low) : 0, ones};
}

Interval shift(Op op, Type type, Interval a, Interval count) {
  if (!count.within(below(type.width()))) count = below(type.width());
  const auto least = static_cast<int>(count.low);
  const auto most = static_cast<int>(count.high);
  if (op == Op::shr) return hull({a.low >> least, a.low >> most, a.high >> least, a.high >> most});
  return a.low >= 0 && a.high < kNarrow ? Interval{a.low << least, a.high << most} : Interval::of(type);
}

// May lie outside the type, which means that the operation can wrap.
Interval binary(Op op, Type type, Interval a, Interval b) {
  const Interval all = Interval::of(type);
  const bool natural = a.low >= 0 && b.low >= 0;
  switch (op) {
    case Op::add: return {a.low + b.low, a.high + b.high};
    case Op::sub: return {a.low - b.high, a.high - b.low};
    case Op::mul:
      if (a.high >= kNarrow || b.high >= kNarrow) return all;
      return hull({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    case Op::div:  // Dividing by zero is like dividing by one.
      return natural ? Interval{a.low / std::max<Wide>(b.high, 1), a.high / std::max<Wide>(b.low, 1)} : all;
    case Op::rem: return natural ? Interval{0, std::min(a.high, std::max<Wide>(b.high - 1, 0))} : all;
    case Op::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return bitwise(op, all, a, b);
    case Op::shl:
    case Op::shr: return shift(op, type, a, b);
    default: return all;
  }
}

Interval unwrapped(const Function& function, const Node& node, std::span<const Interval> operands) {
  constexpr std::uint64_t kWidestPlane = 128;
  switch (node.op) {
    case Op::constant: return Interval::of(node.type, node.immediate);
    case Op::unit_pos_plane: return below(std::min(kWidestPlane, function.cube_dim.units()));
    case Op::plane_pos: return below(function.cube_dim.units());
    case Op::popcount:
    case Op::leading_zeros:
    case Op::trailing_zeros: return {0, node.type.width()};
    case Op::select: return operands[1].join(operands[2]);
    case Op::splat: return operands[0];
    case Op::cast:
      if (node.type.is_bool() || function[node.operands[0]].type.is_float()) break;
      return operands[0];
    default: break;
  }
  if (info(node.op).form == Form::position) return position(function, node);
  if (info(node.op).form == Form::binary) return binary(node.op, node.type, operands[0], operands[1]);
  return Interval::of(node.type);
}

}  // namespace

Interval Interval::of(Type type) {
  const Wide top = type.all_ones();
  return type.is_signed() ? Interval{-(top / 2) - 1, top / 2} : Interval{0, top};
}

Interval Interval::of(Type type, Bits bits) {
  const Wide value = type.is_signed() ? Wide{type.extend(bits)} : Wide{bits};
  return {value, value};
}

Interval interval_of(const Function& function, const Node& node, std::span<const Interval> operands) {
  const Interval all = Interval::of(node.type);
  const Interval exact = unwrapped(function, node, operands);
  return exact.within(all) ? exact : all;
}

}  // namespace kiln::ir
