#include <vector>

#include "ir/passes/matrices/tile.hpp"

namespace kiln::ir::matrices {
namespace {

// The columns are dealt out to the units in turn, so a row of the product is a sum of b's rows, each scaled by one
// broadcast element of a. Small floats are held as f32, so that only loads and stores convert them.
class PortableTile final : public Tile {
 public:
  PortableTile(const Plane& plane, MatrixType type, Scalar element)
      : plane_(&plane),
        out_(plane.out),
        type_(type),
        element_(element),
        held_(Type{element}.is_small_float() ? Scalar::f32 : element),
        turns_((type.columns + plane.units - 1) / plane.units),
        array_(out_->declare({.space = Space::local, .type = {held_}, .length = type.rows * turns_})) {
    out_->access(Op::clear, array_);
  }

  void fill(Expr value) const override {
    for_each([&](Expr row, std::uint32_t turn) { set(row, turn, value); });
  }

  void load(const Window& from) const override {
    for_each([&](Expr row, std::uint32_t turn) { set(row, turn, from.load(row, column(turn), element_)); });
  }

  void store(const Window& to) const override {
    for_each([&](Expr row, std::uint32_t turn) {
      const Expr value = cast(get(row, turn), element_);
      to.store(row, column(turn), value);
    });
  }

  void multiply_add(const Tile& left, const Tile& right) const override {
    const auto& a = static_cast<const PortableTile&>(left);
    const auto& b = static_cast<const PortableTile&>(right);
    out_->repeat(type_.rows, [&](Id index) {
      const Expr row(*out_, index);
      std::vector<Expr> sums;
      for (std::uint32_t turn = 0; turn < turns_; ++turn) sums.push_back(get(row, turn));
      for (std::uint32_t k = 0; k < a.type_.columns; ++k) {
        const Id own = cast(a.get(row, k / plane_->units), held_).id();
        const Expr factor(*out_, out_->emit(Op::plane_broadcast, {own, plane_->number(k % plane_->units).id()}));
        for (std::uint32_t turn = 0; turn < turns_; ++turn)
          sums[turn] = sums[turn] + (factor * cast(b.get(plane_->number(k), turn), held_));
      }
      for (std::uint32_t turn = 0; turn < turns_; ++turn) set(row, turn, cast(sums[turn], element_));
    });
  }

 private:
  template <class Body>
  void for_each(const Body& body) const {
    out_->repeat(type_.rows, [&](Id row) {
      for (std::uint32_t turn = 0; turn < turns_; ++turn) {
        const bool is_whole = (turn + 1) * plane_->units <= type_.columns;
        out_->when(is_whole ? out_->boolean(true) : (column(turn) < type_.columns).id(),
                   [&] { body(Expr(*out_, row), turn); });
      }
    });
  }

  [[nodiscard]] Expr column(std::uint32_t turn) const { return plane_->lane() + (turn * plane_->units); }

  [[nodiscard]] Expr get(Expr row, std::uint32_t turn) const {
    return {*out_, out_->access(Op::load, array_, {((row * turns_) + turn).id()})};
  }

  void set(Expr row, std::uint32_t turn, Expr value) const {
    out_->access(Op::store, array_, {((row * turns_) + turn).id(), cast(value, held_).id()});
  }

  const Plane* plane_;
  Builder* out_;
  MatrixType type_;
  Scalar element_;
  Scalar held_;
  std::uint32_t turns_;
  ResourceId array_;
};

}  // namespace

std::unique_ptr<Tile> portable_tile(Plane& plane, MatrixType type, Scalar element) {
  return std::make_unique<PortableTile>(plane, type, element);
}

}  // namespace kiln::ir::matrices
