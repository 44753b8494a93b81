#pragma once

#include <kiln/ir/options.hpp>

#include <cstdint>

namespace kiln::codegen::cpu {

// How a cube's units are dealt out to vector lanes. A plane never spans two rows, so within it x counts up while y and
// z stay the same. A cube whose rows do not allow that is `linear`: one long row of all its units.
struct Tiling {
  std::uint32_t width = 0;  // Lanes in a plane.
  std::uint32_t row_length = 0;
  std::uint32_t rows_y = 1;
  std::uint32_t rows_z = 1;
  bool linear = false;

  [[nodiscard]] std::uint32_t planes_per_row() const { return (row_length + width - 1) / width; }
  [[nodiscard]] std::uint32_t planes() const { return planes_per_row() * rows_y * rows_z; }
  [[nodiscard]] bool is_ragged() const { return row_length % width != 0; }

  // Whether the planes divide into groups of this many, each within one row or made of whole rows of one layer.
  [[nodiscard]] bool can_group(std::uint32_t count) const;
};

// A kernel that does not use planes cannot tell how its units are dealt out, so its planes may be narrower or ragged.
Tiling choose_tiling(CubeDim cube, std::uint32_t plane_dim, bool uses_planes);

}  // namespace kiln::codegen::cpu
