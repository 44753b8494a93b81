#pragma once

#include <kiln/ir/options.hpp>

#include <cstdint>

namespace kiln::codegen::cpu {

// How a cube's units are assigned to vector lanes. A plane never spans two rows, so within a plane x counts up while y
// and z are uniform. For example, with 8 lanes a cube of 16 by 4 units has 2 planes in each of 4 rows. If the rows do
// not suit that, the tiling is `linear`, and treats the cube as one long row of all its units.
struct Tiling {
  std::uint32_t width = 0;  // Lanes in a plane.
  std::uint32_t row_length = 0;
  std::uint32_t rows_y = 1;
  std::uint32_t rows_z = 1;
  bool linear = false;

  [[nodiscard]] std::uint32_t planes_per_row() const { return (row_length + width - 1) / width; }
  [[nodiscard]] std::uint32_t planes() const { return planes_per_row() * rows_y * rows_z; }
  [[nodiscard]] bool is_ragged() const { return row_length % width != 0; }

  // Whether the planes can be divided into groups of `count`, each of which either lies within one row or consists of
  // whole rows with the same z.
  [[nodiscard]] bool can_group(std::uint32_t count) const;
};

// A kernel that does not use planes cannot observe the tiling. Its planes may therefore be narrower than `plane_dim`,
// and each row may end in a partial one.
Tiling choose_tiling(CubeDim cube, std::uint32_t plane_dim, bool uses_planes);

}  // namespace kiln::codegen::cpu
