#include "codegen/targets/cpu/plan/shapes.hpp"

#include <algorithm>
#include <bit>

#include "ir/analysis/linear.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Level;
using ir::Op;
using Shapes = ir::NodeTable<Shape>;

constexpr std::uint32_t kAllZeros = 64;

// Strides wrap like the values, so they are kept sign-extended from the type's width.
std::int64_t wrapped(ir::Type type, ir::Bits stride) {
  const std::uint32_t unused = 64 - type.width();
  return static_cast<std::int64_t>(stride << unused) >> unused;
}

bool is_scalar_integer(ir::Type type) { return type.is_integer() && !type.is_line(); }

// The number of low bits in which the lanes of an affine value differ, if lane 0 has zeros in all of them.
std::optional<std::uint32_t> lane_bits(const Shape& shape, ir::Type type, std::uint32_t width) {
  const std::int64_t stride = shape.stride.value_or(0);
  if (!shape.is_affine() || stride <= 0 || stride > INT32_MAX) return {};
  const auto bits = static_cast<std::uint32_t>(std::bit_width(static_cast<ir::Bits>(stride) * (width - 1)));
  return bits <= shape.zeros && bits < type.width() ? std::optional(bits) : std::nullopt;
}

// The rules for an integer operation of two operands, at least one of which is not uniform.
class BinaryShape {
 public:
  BinaryShape(const ir::Function& function, const ir::Node& node, const Shapes& shapes, std::uint32_t width)
      : shapes_(&shapes),
        terms_(function, node),
        op_(node.op),
        type_(function[node.operands[0]].type),
        a_(shapes[node.operands[0]]),
        b_(shapes[node.operands[1]]),
        constant_(function.constant(node.operands[1])),
        width_(width) {}

  [[nodiscard]] Shape find() const {
    if (const std::optional<Shape> exact = without_carry()) return *exact;
    if (!a_.stride || !b_.stride) return Shape::guessed({});
    if (terms_.has_constant_strides()) return linear();
    return Shape::guessed(guess(static_cast<ir::Bits>(*a_.stride), static_cast<ir::Bits>(*b_.stride)));
  }

 private:
  [[nodiscard]] Shape linear() const {
    ir::Bits stride = 0;
    std::uint32_t zeros = kAllZeros;
    for (const ir::LinearTerm& term : terms_) {
      const Shape& shape = (*shapes_)[term.value];
      stride += static_cast<ir::Bits>(shape.stride.value_or(0)) * (term.is_negated ? 0 - term.scale : term.scale);
      zeros = std::min(zeros, shape.zeros + static_cast<std::uint32_t>(std::countr_zero(term.scale)));
    }
    const std::int64_t step = wrapped(type_, stride);
    if (a_.varying || b_.varying) return Shape::guessed(step);
    return {step == 0 ? Level::plane : Level::unit, false, step, zeros};
  }

  [[nodiscard]] std::optional<std::int64_t> guess(ir::Bits a, ir::Bits b) const {
    if (a == 0 && b == 0) return 0;
    const bool below_a_plane = constant_ && *constant_ + 1 < width_;
    if (op_ == Op::min || op_ == Op::max) return a + b == 1 ? std::optional(1) : std::nullopt;
    if (a != 1 || b != 0) return {};
    if ((op_ == Op::rem || op_ == Op::bit_and) && !below_a_plane) return 1;
    if (op_ == Op::div || op_ == Op::shr || op_ == Op::mul_hi) return 0;
    return op_ == Op::bit_xor && !constant_ ? std::optional(1) : std::nullopt;
  }

  // Finds exact shapes when the lanes differ only in low bits that are zero in lane 0, so that nothing carries into the
  // higher bits. For example, if 8 lanes hold 8k to 8k + 7, then `x >> 3` and `x < 64` are uniform in the plane.
  [[nodiscard]] std::optional<Shape> without_carry() const {
    const bool swapped = a_.is_uniform();
    const Shape& moving = swapped ? b_ : a_;
    const Shape& still = swapped ? a_ : b_;
    const std::optional<std::uint32_t> span = lane_bits(moving, type_, width_);
    if (!span || !still.is_uniform()) return {};
    const bool aligned = still.zeros >= *span;
    const Shape same_stride{Level::unit, false, moving.stride, std::min(moving.zeros, still.zeros)};
    if ((op_ == Op::bit_or || op_ == Op::bit_xor) && aligned) return same_stride;
    if (op_ == (swapped ? Op::le : Op::lt) && aligned) return Shape{Level::plane};
    if (op_ == Op::bit_and && aligned) return Shape{Level::plane, false, 0, std::max(moving.zeros, still.zeros)};
    if (swapped || !constant_) return {};
    if (op_ == Op::div && aligned && type_.is_unsigned()) return Shape{Level::plane};
    if (op_ == Op::rem && aligned && type_.is_unsigned()) return same_stride;
    if (op_ == Op::bit_and && static_cast<std::uint32_t>(std::countr_one(*constant_)) >= *span) {
      const bool keeps_only_zeros = static_cast<std::uint32_t>(std::bit_width(*constant_)) <= a_.zeros;
      return Shape{Level::unit, false, a_.stride, keeps_only_zeros ? kAllZeros : a_.zeros};
    }
    return op_ == Op::shr && *constant_ < type_.width() ? shifted_right(*span, *constant_) : std::nullopt;
  }

  [[nodiscard]] std::optional<Shape> shifted_right(std::uint32_t span, ir::Bits count) const {
    const auto zeros = static_cast<std::uint32_t>(a_.zeros > count ? std::min(a_.zeros, type_.width()) - count : 0);
    if (count >= span) return Shape{Level::plane, false, 0, zeros};
    const std::int64_t stride = a_.stride.value_or(1);
    return stride % (std::int64_t{1} << count) == 0 ? std::optional(Shape::affine(stride >> count, zeros))
                                                    : std::nullopt;
  }

  const Shapes* shapes_;
  ir::LinearTerms terms_;
  Op op_;
  ir::Type type_;
  Shape a_;
  Shape b_;
  std::optional<ir::Bits> constant_;  // The second operand.
  std::uint32_t width_;
};

class ShapeRules {
 public:
  using Fact = Shape;

  ShapeRules(const ir::Function& function, const Tiling& tiling) : function_(&function), tiling_(tiling) {}

  [[nodiscard]] Shape transfer(const ir::Node& node, const Shapes& shapes) const {
    Level level = Level::cube;
    for (const ir::Id operand : node.operands) level = std::max(level, shapes[operand].level);
    if (node.op == Op::unit_pos) return of_position(node.axis());
    if (node.op == Op::plane_ballot || node.op == Op::plane_broadcast) return {Level::plane};
    if (node.op == Op::plane_shuffle && shapes[node.operands[1]].is_uniform()) return {Level::plane};
    if (is_atomic(node.op) || (is_access(node.op) && (*function_)[node.resource()].space == ir::Space::local)) {
      return Shape::guessed({});
    }
    if (level != Level::unit) return {level, false, 0, is_scalar_integer(node.type) ? low_zeros(node, shapes) : 0};
    return is_elementwise(node.op) ? of_elementwise(node, shapes) : Shape::guessed({});
  }

  static Shape join(const Shape& a, const Shape& b) {
    if (a.stride != b.stride) return Shape::guessed({});
    if (a.varying || b.varying) return Shape::guessed(a.stride);
    return {std::max(a.level, b.level), false, a.stride, std::min(a.zeros, b.zeros)};
  }

  static Shape diverge(Shape shape, Level choice) {
    if (choice == Level::unit) return Shape::guessed(shape.stride == 1 ? shape.stride : std::nullopt);
    shape.level = std::max(shape.level, choice);
    return shape;
  }

  static Level level(const Shape& shape) { return shape.level; }

 private:
  [[nodiscard]] Shape of_position(ir::Axis axis) const {
    if (axis == ir::Axis::y || axis == ir::Axis::z) return {Level::plane};
    return Shape::affine(1, tiling_.planes_per_row() == 1 ? kAllZeros : std::countr_zero(tiling_.width));
  }

  [[nodiscard]] std::uint32_t low_zeros(const ir::Node& node, const Shapes& shapes) const {
    const auto zeros = [&](std::size_t operand) { return shapes[node.operands[operand]].zeros; };
    switch (node.op) {
      case Op::constant: return std::countr_zero(node.immediate);
      case Op::add:
      case Op::sub:
      case Op::min:
      case Op::max:
      case Op::bit_or:
      case Op::bit_xor: return std::min(zeros(0), zeros(1));
      case Op::bit_and: return std::max(zeros(0), zeros(1));
      case Op::mul: return std::min(zeros(0) + zeros(1), kAllZeros);
      case Op::shl: {
        const ir::Bits count = function_->constant(node.operands[1]).value_or(0) % node.type.width();
        return std::min(zeros(0) + static_cast<std::uint32_t>(count), kAllZeros);
      }
      case Op::select: return std::min(zeros(1), zeros(2));
      case Op::neg:
      case Op::cast: return zeros(0);
      default: return 0;
    }
  }

  [[nodiscard]] Shape of_elementwise(const ir::Node& node, const Shapes& shapes) const {
    const ir::Type type = (*function_)[node.operands.back()].type;
    if (!is_scalar_integer(type)) return Shape::guessed({});
    const Shape& last = shapes[node.operands.back()];
    if (node.op == Op::select) {
      const Shape& if_true = shapes[node.operands[1]];
      if (shapes[node.operands[0]].is_uniform()) return join(if_true, last);
      if (if_true.varying && last.varying && if_true.stride == 0 && last.stride == 0) return last;
      return Shape::guessed(if_true.stride == 1 || last.stride == 1 ? std::optional(1) : std::nullopt);
    }
    if (node.operands.size() == 2) {
      const Shape shape = BinaryShape(*function_, node, shapes, tiling_.width).find();
      return shape.varying && node.type.is_bool() ? Shape::guessed({}) : shape;
    }
    if (!last.stride || !node.type.is_integer()) return Shape::guessed({});
    const auto stride = static_cast<ir::Bits>(*last.stride);
    if (node.op == Op::cast) {
      const bool exact = node.type.width() <= type.width() || lane_bits(last, type, tiling_.width);
      return with_stride(last, wrapped(node.type, stride), exact);
    }
    if (node.op == Op::abs) return Shape::guessed(last.stride);
    return node.op == Op::neg ? with_stride(last, wrapped(type, 0 - stride), true) : Shape::guessed({});
  }

  static Shape with_stride(const Shape& operand, std::int64_t stride, bool exact) {
    if (operand.varying || !exact) return Shape::guessed(stride);
    return {stride == 0 ? Level::plane : Level::unit, false, stride, operand.zeros};
  }

  const ir::Function* function_;
  Tiling tiling_;
};

}  // namespace

ir::NodeTable<Shape> find_shapes(const ir::Function& function, const ir::Structure& structure, const Tiling& tiling) {
  const ShapeRules rules(function, tiling);
  return ir::DivergenceSolver(function, structure, rules).solve();
}

}  // namespace kiln::codegen::cpu
