#include "ir/passes/matrices/tile.hpp"

namespace kiln::ir::matrices {
namespace {

Id access(const Window& window, Op op, Expr distance, Ids operands) {
  operands.insert(operands.begin(), (window.first + cast(distance, window.first.type().scalar)).id());
  if (window.is_limited()) operands.push_back((distance < window.count).id());
  return distance.builder().access(op, window.array, std::move(operands));
}

}  // namespace

Expr Window::distance(Expr tile_row, Expr tile_column) const {
  const Expr down = (tile_row + row) * row_stride;
  return down + ((tile_column + column) * column_stride);
}

bool Window::is_limited() const { return count.builder().function().constant(count.id()) != UINT32_MAX; }

Expr Window::load(Expr tile_row, Expr tile_column, Scalar type) const {
  return cast({first.builder(), access(*this, Op::load, distance(tile_row, tile_column), {})}, type);
}

void Window::store(Expr tile_row, Expr tile_column, Expr value) const {
  const Expr stored = cast(value, first.builder().function()[array].type.scalar);
  access(*this, Op::store, distance(tile_row, tile_column), {stored.id()});
}

}  // namespace kiln::ir::matrices
