#include "codegen/expansions/planes.hpp"

#include <algorithm>
#include <bit>

#include "ir/analysis/uniformity.hpp"
#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

class Plane {
 public:
  Plane(Builder& out, std::uint32_t width, const PlaneSupport& support)
      : out_(&out),
        support_(&support),
        width_(width),
        units_(out.function().cube_dim.units()),
        span_(find_span()),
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
        if (!value.type().is_float()) return scan(value) - value;
        const Expr before = shuffle_up(scan(value), like(lane_, 1));
        return select(lane_ == 0, 0, before);
      }
      case Op::plane_broadcast: return raw(op, {value.id(), select(amount < size_, amount, 0).id()});
      case Op::plane_shuffle: return shuffle(value, amount, amount < size_);
      case Op::plane_shuffle_xor: return shuffle_xor(value, amount);
      case Op::plane_shuffle_up: return shuffle_up(value, amount);
      default: {
        if (const std::optional<Expr> moved = span_ == width_ ? relative(op, value, amount) : std::nullopt)
          return *moved;
        const Expr exists = has_above(amount);
        return shuffle(value, lane_ + amount, exists);
      }
    }
  }

 private:
  [[nodiscard]] std::uint32_t find_span() const {
    if (units_ % width_ == 0) return width_;
    return units_ < width_ && std::has_single_bit(units_) ? static_cast<std::uint32_t>(units_) : 0;
  }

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

  [[nodiscard]] bool has_shuffle(Op op, Expr value, std::optional<Bits> amount) const {
    return width_ > 1 && support_->has_shuffle && support_->has_shuffle(op, value.type(), amount);
  }

  // By the target's own instruction, if it has one. An amount that leaves the plane becomes 0, which moves nothing.
  [[nodiscard]] std::optional<Expr> relative(Op op, Expr value, Expr amount) const {
    const std::uint32_t limit = op == Op::plane_shuffle_xor ? span_ : width_;
    const std::optional<Bits> known = out_->function().constant(amount.id());
    if (known && (*known == 0 || *known >= limit)) return value;
    if (has_shuffle(op, value, known))
      return raw(op, {value.id(), (known ? amount : select(amount < limit, amount, 0)).id()});
    if (!known || op != Op::plane_shuffle_xor) return {};
    for (Bits first = 1; first < limit; ++first) {
      if (!has_shuffle(op, value, first) || !has_shuffle(op, value, first ^ *known)) continue;
      const Expr halfway = raw(op, {value.id(), like(lane_, first).id()});
      return raw(op, {halfway.id(), like(lane_, first ^ *known).id()});
    }
    return {};
  }

  [[nodiscard]] Expr shuffle_xor(Expr value, Expr mask) const {
    if (const std::optional<Expr> moved = span_ != 0 ? relative(Op::plane_shuffle_xor, value, mask) : std::nullopt)
      return *moved;
    const Expr partner = lane_ ^ mask;
    const bool is_constant = span_ != 0 && out_->function().constant(mask.id());
    return is_constant ? raw(Op::plane_shuffle, {value.id(), partner.id()}) : shuffle(value, partner, partner < size_);
  }

  [[nodiscard]] Expr broadcast(Expr value, std::uint32_t lane) const {
    return raw(Op::plane_broadcast, {value.id(), like(lane_, lane).id()});
  }

  [[nodiscard]] Expr shuffle_up(Expr value, Expr distance) const {
    if (const std::optional<Expr> moved = relative(Op::plane_shuffle_up, value, distance)) return *moved;
    const Expr exists = distance <= lane_;
    return shuffle(value, lane_ - distance, exists);
  }

  [[nodiscard]] bool works_by_rows() const { return support_->row_lanes != 0 && span_ != 0; }

  // Gives the value of the neighbouring group of `group` lanes, where all lanes of a group have the same value. Any
  // lane of that group will do then, so this takes the mirror image where that is cheaper.
  [[nodiscard]] Expr of_other_group(Expr value, std::uint32_t group) const {
    return shuffle_xor(value, like(lane_, group < 4 ? group : (2 * group) - 1));
  }

  [[nodiscard]] Expr reduce_by_rows(Op op, Expr value) const {
    const std::uint32_t row = std::min(support_->row_lanes, span_);
    for (std::uint32_t group = 1; group < row; group *= 2) value = apply(op, value, of_other_group(value, group));
    Expr total = broadcast(value, 0);
    for (std::uint32_t first = row; first < span_; first += row) total = apply(op, total, broadcast(value, first));
    return total;
  }

  // Groups of lanes join in pairs, and the upper one of a pair adds the total of the lower.
  [[nodiscard]] Expr scan_by_rows(Expr value) const {
    const std::uint32_t row = std::min(support_->row_lanes, span_);
    Expr total = value;
    for (std::uint32_t group = 1; group < row; group *= 2) {
      const Expr other = of_other_group(total, group);
      value = select((lane_ & group) != 0, other + value, value);
      total = total + other;
    }
    if (row == span_) return value;
    Expr before = broadcast(total, 0);
    for (std::uint32_t first = row; first + row < span_; first += row)
      before = select(lane_ >= first + row, before + broadcast(total, first), before);
    return select(lane_ >= row, before + value, value);
  }

  [[nodiscard]] Expr reduce(Op op, Expr value) const {
    if (works_by_rows()) return reduce_by_rows(op, value);
    for (std::uint32_t distance = width_ / 2; distance > 0; distance /= 2) {
      if (distance >= units_) continue;
      if (span_ != 0) {
        value = apply(op, value, shuffle_xor(value, like(lane_, distance)));
      } else {
        const Expr exists = has_above(like(lane_, distance));
        value = select(exists, apply(op, value, shuffle(value, lane_ + distance, exists)), value);
      }
    }
    // Every unit must get the same bits. Where that is not yet sure, all take those of the first.
    const bool all_agree = span_ != 0 && support_->has_one_nan && value.type().scalar != Scalar::f64;
    return all_agree ? value : broadcast(value, 0);
  }

  [[nodiscard]] Expr scan(Expr value) const {
    if (works_by_rows()) return scan_by_rows(value);
    for (std::uint32_t distance = 1; distance < width_ && distance < units_; distance *= 2) {
      const Expr below = shuffle_up(value, like(lane_, distance));
      // A vector unit shifts zeros in for nothing, but they would change a float's -0.
      value = value.type().is_float() ? select(lane_ >= distance, below + value, value)
                                      : select(lane_ >= distance, below, 0) + value;
    }
    return value;
  }

  Builder* out_;
  const PlaneSupport* support_;
  std::uint32_t width_;
  std::uint64_t units_;
  std::uint32_t span_;  // The units of a plane, if all planes have the same number and it is a power of two. Or else 0.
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

Function expand_planes(const Function& function, std::uint32_t plane_dim, const PlaneSupport& support) {
  return replace_nodes(function, [&](Builder& out, const Node& node) {
    if (!concerns_planes(node.op) || node.op == Op::plane_mma) return Id::none;
    if (node.op == Op::plane_ballot && plane_dim > 1) return Id::none;
    if (support.has && support.has(node.op, node.type)) return Id::none;
    const Plane plane(out, plane_dim, support);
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

Function widen_plane_barriers(const Function& function) {
  Function widened = function;
  if (!contains(function, Op::sync_plane)) return widened;
  const Uniformity uniformity(function, Structure(function));
  walk(function, [&](Id id, const Node& node) {
    if (node.op == Op::sync_plane && uniformity.reach[id].level == Level::cube) widened[id].op = Op::sync_cube;
  });
  return widened;
}

}  // namespace kiln::ir
