#pragma once

#include <kiln/library/detail/space.hpp>

namespace kiln::library::detail {

inline constexpr u32 kFragment = 16;  // The side of a cooperative matrix.

// Describes how a cube computes its part of a product. The cube is a grid of *workers*. A worker is a unit that
// accumulates scalars or, with cooperative matrices, a plane that accumulates fragments. A *block* is the part of the
// output that all the workers hold in registers at one time: 16 by 16 units with 4 by 4 sums each make a block of 64 by
// 64. A cube with several blocks computes them in turn, which lets a CPU's thread reuse the data in its caches.
struct MatmulTile {
  u32 workers_down;
  u32 workers_across;
  u32 rows;  // Each worker holds `rows` by `columns` sums or fragments of a block.
  u32 columns;
  u32 depth;  // How many steps along k shared memory holds at a time.
  u32 blocks_down = 1;
  u32 blocks_across = 1;
  bool has_matrices = false;

  [[nodiscard]] u32 side() const { return has_matrices ? kFragment : 1; }
  [[nodiscard]] u32 block_rows() const { return workers_down * rows * side(); }
  [[nodiscard]] u32 block_columns() const { return workers_across * columns * side(); }
  [[nodiscard]] u32 units(u32 plane) const { return workers_down * workers_across * (has_matrices ? plane : 1); }
  [[nodiscard]] std::string name() const;
  friend bool operator==(const MatmulTile&, const MatmulTile&) = default;
};

// The compile-time parameters of the tiled kernel, apart from the element types and the `StrideKind`s.
struct MatmulShape {
  MatmulTile tile;
  u32 units;
  bool a_runs_along_x;  // Whether x is the dimension with the smaller stride.
  bool b_runs_along_x;

  friend bool operator==(const MatmulShape&, const MatmulShape&) = default;
};

// Checks the shapes of a matmul, and chooses its kernel, tile and grid. The call's inputs are a, b and then the
// epilogue's inputs.
class MatmulPlan {
 public:
  struct Launch {
    MatmulShape shape;
    CubeCount count;
    u64 cube_rows;
    u64 cube_columns;
  };

  struct ElementLaunch {
    Geometry geometry;
    bool is_shared;  // If true, a whole cube computes each element. Otherwise one unit does.
  };

  MatmulPlan(const Client& client, const Call& call, ir::Scalar input, u64 sum_bytes);

  // Returns the launch for a product that is too small for tiles, or nothing if it should be tiled.
  [[nodiscard]] std::optional<ElementLaunch> by_elements() const;

  // The tiles that suit the device. The first is the best guess for these sizes.
  [[nodiscard]] std::vector<MatmulTile> tiles() const;
  [[nodiscard]] Launch launch(const MatmulTile& tile) const;

  // Returns the most terms of one sum that a single launch may add, when that many `units` share the work.
  [[nodiscard]] u64 terms_per_launch(u32 units) const;

  // Products with the same key are alike enough to share a tuning result.
  [[nodiscard]] std::string tuning_key() const;

  // Returns the widest line size in which a (`factor` 0) or b (`factor` 1) can be read.
  [[nodiscard]] u32 line_size(std::size_t factor) const;

  u64 inner;  // The size that a and b share.
  // The operands of all three spaces are out, a, b and the epilogue's inputs. They differ in x and y's sizes.
  Space out;
  Space a;
  Space b;

 private:
  [[nodiscard]] u64 shared_bytes(const MatmulTile& tile) const;
  [[nodiscard]] double estimate(const MatmulTile& tile) const;

  DeviceModel machine_;
  ir::Scalar input_;
  u64 sum_bytes_;
  bool has_matrices_;
};

}  // namespace kiln::library::detail
