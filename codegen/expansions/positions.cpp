#include "codegen/expansions/positions.hpp"

#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

class Positions {
 public:
  Positions(Builder& out, PositionBasis basis, Type type)
      : out_(&out), basis_(basis), type_(type), dim_(out.function().cube_dim) {}

  [[nodiscard]] Expr of(Op op, Axis axis) const {
    switch (op) {
      case Op::cube_dim: return {*out_, out_->constant(type_, units(axis))};
      case Op::unit_pos: return cast(unit(axis), type_.scalar);
      case Op::absolute_pos: return absolute(axis);
      default: break;
    }
    if (axis != Axis::linear) return cast(given(op, axis), type_.scalar);
    if (op == Op::cube_count) return product({of(op, Axis::x), of(op, Axis::y), of(op, Axis::z)});
    if (basis_.linear_cubes) return cast(given(op, axis, kU64), type_.scalar);
    return linearise({of(op, Axis::x), of(op, Axis::y), of(op, Axis::z)}, {1, 1, 1});
  }

 private:
  // A braced list is evaluated in order, so every host compiler adds the same nodes.
  struct Triple {
    Expr x, y, z;
  };

  static Expr product(const Triple& factors) { return factors.x * factors.y * factors.z; }

  [[nodiscard]] Expr linearise(const Triple& place, CubeDim scale) const {
    const Expr row = (place.z * (of(Op::cube_count, Axis::y) * scale.y)) + place.y;
    return (row * (of(Op::cube_count, Axis::x) * scale.x)) + place.x;
  }

  [[nodiscard]] Expr absolute(Axis axis) const {
    if (axis == Axis::linear && dim_.units() != dim_.x) {
      return linearise({absolute(Axis::x), absolute(Axis::y), absolute(Axis::z)}, dim_);
    }
    const Expr first = of(Op::cube_pos, axis) * units(axis);
    return first + of(Op::unit_pos, axis);
  }

  [[nodiscard]] Expr unit(Axis axis) const {
    if (units(axis) == 1) return {*out_, out_->constant(kU32, 0)};
    if (basis_.linear_units) {
      const Expr linear = given(Op::unit_pos, Axis::linear);
      if (axis == Axis::linear) return linear;
      const std::uint64_t faster = axis == Axis::x ? 1 : dim_.x * (axis == Axis::y ? 1 : dim_.y);
      return faster * units(axis) == dim_.units() ? linear / faster : linear / faster % units(axis);
    }
    if (axis != Axis::linear) return given(Op::unit_pos, axis);
    const Triple place{unit(Axis::x), unit(Axis::y), unit(Axis::z)};
    return (((place.z * dim_.y) + place.y) * dim_.x) + place.x;
  }

  [[nodiscard]] std::uint64_t units(Axis axis) const { return units_along(dim_, axis); }
  [[nodiscard]] Expr given(Op op, Axis axis, Type type = kU32) const { return {*out_, out_->position(op, axis, type)}; }

  Builder* out_;
  PositionBasis basis_;
  Type type_;
  CubeDim dim_;
};

}  // namespace

Function expand_positions(const Function& function, PositionBasis basis) {
  return replace_nodes(function, [basis](Builder& out, const Node& node) {
    if (info(node.op).form != Form::position) return Id::none;
    return Positions(out, basis, node.type).of(node.op, node.axis()).id();
  });
}

}  // namespace kiln::ir
