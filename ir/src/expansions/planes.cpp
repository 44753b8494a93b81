#include <kiln/ir/expansions/planes.hpp>
#include <kiln/ir/rewriter.hpp>

#include <algorithm>

#include "expansions/expr.hpp"

namespace kiln::ir {
namespace {

class Plane {
 public:
  Plane(Builder& out, std::uint32_t width)
      : out_(&out),
        width_(width),
        units_(out.function().cube_dim.units()),
        unit_(out, out.position(Op::unit_pos, Axis::linear)),
        lane_(unit_ % width),
        size_(find_size()) {}

  [[nodiscard]] Expr query(Op op) const {
    if (op == Op::plane_dim) return like(lane_, width_);
    if (op == Op::plane_pos) return unit_ / width_;
    return op == Op::plane_elect ? lane_ == 0 : lane_;
  }

  // `amount` is a shuffle's second operand.
  [[nodiscard]] Expr combine(Op op, Expr value, Expr amount) const {
    switch (op) {
      case Op::plane_sum: return reduce(Op::add, value);
      case Op::plane_prod: return reduce(Op::mul, value);
      case Op::plane_min: return reduce(Op::min, value);
      case Op::plane_max: return reduce(Op::max, value);
      case Op::plane_ballot: return raw(op, {value.id()});
      case Op::plane_any: return raw(Op::plane_ballot, {value.id()}) != 0;
      case Op::plane_all: return raw(Op::plane_ballot, {(!value).id()}) == 0;
      case Op::plane_inclusive_sum: return scan(value);
      case Op::plane_exclusive_sum: {
        const Expr before = shuffle_up(scan(value), like(lane_, 1));
        return select(lane_ == 0, 0, before);
      }
      case Op::plane_broadcast: return raw(op, {value.id(), select(amount < size_, amount, 0).id()});
      case Op::plane_shuffle: return shuffle(value, amount, amount < size_);
      case Op::plane_shuffle_xor: {
        const Expr partner = lane_ ^ amount;
        return shuffle(value, partner, partner < size_);
      }
      case Op::plane_shuffle_up: return shuffle_up(value, amount);
      default: {
        const Expr exists = has_above(amount);
        return shuffle(value, lane_ + amount, exists);
      }
    }
  }

 private:
  [[nodiscard]] Expr find_size() const {
    if (units_ % width_ == 0 || units_ < width_) return like(lane_, std::min<std::uint64_t>(units_, width_));
    return min(units_ - (unit_ / width_ * width_), width_);
  }

  [[nodiscard]] Expr raw(Op op, Ids operands) const {
    if (width_ > 1) return {*out_, out_->emit(op, std::move(operands))};
    const Expr own(*out_, operands[0]);
    return op == Op::plane_ballot ? cast(own, Scalar::u64) : own;
  }

  [[nodiscard]] Expr has_above(Expr distance) const { return distance < size_ - lane_; }

  [[nodiscard]] Expr shuffle(Expr value, Expr from, Expr exists) const {
    return raw(Op::plane_shuffle, {value.id(), select(exists, from, lane_).id()});
  }

  [[nodiscard]] Expr shuffle_up(Expr value, Expr distance) const {
    const Expr exists = distance <= lane_;
    return shuffle(value, lane_ - distance, exists);
  }

  // The first unit gathers the total, so that every unit gets the same bits.
  [[nodiscard]] Expr reduce(Op op, Expr value) const {
    for (std::uint32_t distance = width_ / 2; distance > 0; distance /= 2) {
      if (distance >= units_) continue;
      if (units_ % width_ == 0) {
        value = apply(op, value, raw(Op::plane_shuffle, {value.id(), (lane_ ^ distance).id()}));
      } else {
        const Expr exists = has_above(like(lane_, distance));
        value = select(exists, apply(op, value, shuffle(value, lane_ + distance, exists)), value);
      }
    }
    return raw(Op::plane_broadcast, {value.id(), like(lane_, 0).id()});
  }

  [[nodiscard]] Expr scan(Expr value) const {
    for (std::uint32_t distance = 1; distance < width_ && distance < units_; distance *= 2) {
      const Expr below = shuffle_up(value, like(lane_, distance));
      // A vector unit shifts zeros in for nothing, but they would change a float's -0.
      value = value.type().is_float() ? select(lane_ >= distance, below + value, value)
                                      : select(lane_ >= distance, below, 0) + value;
    }
    return value;
  }

  Builder* out_;
  std::uint32_t width_;
  std::uint64_t units_;
  Expr unit_;
  Expr lane_;
  Expr size_;  // The last plane may be partial.
};

bool concerns_planes(Op op) { return info(op).effect == Effect::plane || info(op).form == Form::plane_query; }

}  // namespace

bool uses_planes(const Function& function) {
  return std::ranges::any_of(function.nodes, [](const Node& node) {
    return concerns_planes(node.op) || node.op == Op::sync_plane || is_matrix_operation(node.op);
  });
}

Function expand_planes(const Function& function, std::uint32_t plane_dim, const PlaneSupport& is_native) {
  return replace_nodes(function, [&](Builder& out, const Node& node) {
    if (!concerns_planes(node.op) || node.op == Op::plane_mma) return Id::none;
    if (node.op == Op::plane_ballot && plane_dim > 1) return Id::none;
    if (is_native && is_native(node.op, node.type)) return Id::none;
    const Plane plane(out, plane_dim);
    if (node.operands.empty()) return plane.query(node.op).id();
    const Id line = node.operands[0];
    const Expr amount(out, node.operands.back());
    if (!node.type.is_line()) return plane.combine(node.op, {out, line}, amount).id();
    Id result = out.constant(node.type, 0);
    for (std::uint32_t lane = 0; lane < node.type.lanes; ++lane) {
      const Id index = out.constant(kU32, lane);
      const Expr value = plane.combine(node.op, {out, out.emit(Op::extract, {line, index})}, amount);
      result = out.emit(Op::insert, {result, index, value.id()});
    }
    return result;
  });
}

}  // namespace kiln::ir
