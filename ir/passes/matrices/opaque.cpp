#include <algorithm>

#include "ir/passes/matrices/tile.hpp"

namespace kiln::ir::matrices {
namespace {

constexpr std::uint32_t kAlignment = 16;  // In bytes, of each row's start.

// The target moves a tile only as a whole, aligned and with no bounds check. Any other move goes through a part of a
// shared array that is the plane's own.
class OpaqueTile final : public Tile {
 public:
  OpaqueTile(Plane& plane, MatrixType type, Scalar element)
      : plane_(&plane),
        out_(plane.out),
        type_(type),
        element_{element},
        matrix_(out_->emit(Op::matrix, element_, {}, type.packed())) {}

  void fill(Expr value) const override { out_->emit(Op::matrix_fill, {matrix_, value.id()}); }
  void load(const Window& from) const override { move(Op::matrix_load, from); }
  void store(const Window& to) const override { move(Op::matrix_store, to); }

  void multiply_add(const Tile& a, const Tile& b) const override {
    out_->emit(Op::matrix_multiply_add,
               {matrix_, static_cast<const OpaqueTile&>(a).matrix_, static_cast<const OpaqueTile&>(b).matrix_});
  }

 private:
  void move(Op op, const Window& window) const {
    const Resource& array = out_->function()[window.array];
    const auto is_one = [&](Expr stride) { return out_->function().constant(stride.id()) == Bits{1}; };
    const bool by_rows = is_one(window.column_stride);
    if (array.space != Space::shared || array.type != element_ || window.is_limited() || window.first.type() != kU32 ||
        !(by_rows || is_one(window.row_stride))) {
      stage(op, window);
      return;
    }
    const std::uint32_t length = array.length;
    const Expr zero = plane_->number(0);
    const Expr first = window.first + window.distance(zero, zero);
    const Expr stride = by_rows ? window.row_stride : window.column_stride;
    const std::uint32_t run = by_rows ? type_.columns : type_.rows;
    const std::uint32_t runs = by_rows ? type_.rows : type_.columns;
    const std::uint32_t multiple = std::min(kAlignment / element_.bytes(), run);
    Expr is_direct = ((first | stride) % multiple) == 0;
    is_direct = is_direct & (max(first, stride) < length);
    is_direct = is_direct & (stride >= run);
    is_direct = is_direct & (first + (stride * (runs - 1)) + run <= length);
    out_->either(
        is_direct.id(),
        [&] { move_whole(op, {window.array, first, window.row_stride, window.column_stride, window.count}); },
        [&] { stage(op, window); });
  }

  void move_whole(Op op, const Window& window) const {
    out_->access(op, window.array,
                 {matrix_, window.first.id(), window.row_stride.id(), window.column_stride.id(), window.count.id()});
  }

  void stage(Op op, const Window& window) const {
    const std::uint32_t size = type_.rows * type_.columns;
    const auto [entry, is_new] = plane_->staging.try_emplace({element_.scalar, size});
    if (is_new) {
      const auto planes = static_cast<std::uint32_t>(out_->function().cube_dim.units() / plane_->units);
      entry->second = out_->declare({.space = Space::shared,
                                     .type = element_,
                                     .length = planes * size,
                                     .name = "staging",
                                     .location = out_->location()});
    }
    const Window staged{entry->second, Expr(*out_, out_->emit(Op::plane_pos)) * size, plane_->number(type_.columns),
                        plane_->number(1), plane_->number(UINT32_MAX)};
    out_->emit(Op::sync_plane);
    if (op == Op::matrix_load) copy(window, staged);
    if (op == Op::matrix_store) move_whole(op, staged);
    out_->emit(Op::sync_plane);
    if (op == Op::matrix_load) move_whole(op, staged);
    if (op == Op::matrix_store) copy(staged, window);
  }

  void copy(const Window& from, const Window& to) const {
    const std::uint32_t size = type_.rows * type_.columns;
    out_->repeat((size + plane_->units - 1) / plane_->units, [&](Id turn) {
      const Expr before = Expr(*out_, turn) * plane_->units;
      const Expr index = before + plane_->lane();
      const Expr row = index / type_.columns;
      const Expr column = index % type_.columns;
      out_->when((index < size).id(), [&] { to.store(row, column, from.load(row, column, element_.scalar)); });
    });
  }

  Plane* plane_;
  Builder* out_;
  MatrixType type_;
  Type element_;
  Id matrix_;
};

}  // namespace

std::unique_ptr<Tile> opaque_tile(Plane& plane, MatrixType type, Scalar element) {
  return std::make_unique<OpaqueTile>(plane, type, element);
}

}  // namespace kiln::ir::matrices
