#pragma once

#include <kiln/library/detail/space.hpp>

namespace kiln::library::detail {

inline constexpr u32 kFragment = 16;  // The side of a cooperative matrix.

// How a cube makes its part of a product. Its workers are units that sum single numbers or, with cooperative matrices,
// planes that sum fragments. A *block* is what they all hold in registers at one time. A cube that has several blocks
// takes them in turn, which lets one thread of a CPU reuse what is in its caches.
struct MatmulTile {
  u32 workers_down;
  u32 workers_across;
  u32 rows;  // Of each worker, in a block.
  u32 columns;
  u32 depth;  // Along k, of what shared memory holds.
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

// What selects the kernel, beside the types and the kinds of the strides.
struct MatmulShape {
  MatmulTile tile;
  u32 units;
  bool a_runs_along_x;  // In memory.
  bool b_runs_along_x;

  friend bool operator==(const MatmulShape&, const MatmulShape&) = default;
};

// A checked call whose inputs are a, b and then the epilogue's.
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
    bool is_shared;  // Each element is a whole cube's, and otherwise one unit's.
  };

  MatmulPlan(const Client& client, const Call& call, ir::Scalar input, u64 sum_bytes);

  // For a product that is too small for tiles.
  [[nodiscard]] std::optional<ElementLaunch> by_elements() const;

  // The tiles that suit the device. The first is the best guess for these sizes.
  [[nodiscard]] std::vector<MatmulTile> tiles() const;
  [[nodiscard]] Launch launch(const MatmulTile& tile) const;

  // The most terms of a sum that one launch may add, if `units` share them.
  [[nodiscard]] u64 terms_per_launch(u32 units) const;

  // Products with the same key are alike enough to share a tuning result.
  [[nodiscard]] std::string tuning_key() const;

  // The widest lines in which a (0) or b (1) can be read.
  [[nodiscard]] u32 line_size(std::size_t factor) const;

  u64 inner;  // The size that a and b share.
  Space out;  // Its operands are out, a, b, and the epilogue's inputs, but a's and b's x and y are in these two.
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
