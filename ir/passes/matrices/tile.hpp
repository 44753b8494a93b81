#pragma once

#include <map>
#include <memory>

#include "ir/expr.hpp"
#include "ir/passes/matrices/expand_matrices.hpp"

namespace kiln::ir::matrices {

// Where a tile's elements are in an array.
struct Window {
  ResourceId array;
  Expr first;
  Expr row_stride;
  Expr column_stride;
  Expr count;
  std::uint32_t row = 0;  // Of the tile's corner in its matrix.
  std::uint32_t column = 0;

  [[nodiscard]] Expr distance(Expr tile_row, Expr tile_column) const;
  [[nodiscard]] bool is_limited() const;  // By `count`, besides the array's own length.

  [[nodiscard]] Expr load(Expr tile_row, Expr tile_column, Scalar type) const;
  void store(Expr tile_row, Expr tile_column, Expr value) const;
};

// What the tiles of one function share.
struct Plane {
  [[nodiscard]] Expr number(std::uint32_t value) const { return {*out, out->constant(kU32, value)}; }
  [[nodiscard]] Expr lane() const { return {*out, out->emit(Op::unit_pos_plane)}; }

  Builder* out;
  std::uint32_t units;
  std::map<std::pair<Scalar, std::uint32_t>, ResourceId> staging{};  // By a tile's type and size.
};

// A matrix, or a part of one, in one of the forms that a plane can hold it in. It starts as zeros.
class Tile {
 public:
  Tile() = default;
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;
  virtual ~Tile() = default;

  virtual void fill(Expr value) const = 0;
  virtual void load(const Window& from) const = 0;
  virtual void store(const Window& to) const = 0;
  virtual void multiply_add(const Tile& a, const Tile& b) const = 0;  // Both are of this one's form.
};

std::unique_ptr<Tile> portable_tile(Plane& plane, MatrixType type, Scalar element);
std::unique_ptr<Tile> fragment_tile(Plane& plane, std::string_view fragments, Scalar element, std::uint32_t instruction,
                                    std::optional<MatrixShape> step);
std::unique_ptr<Tile> opaque_tile(Plane& plane, MatrixType type, Scalar element);

}  // namespace kiln::ir::matrices
