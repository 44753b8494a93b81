#include "codegen/targets/cpu/plan/tiling.hpp"

#include <algorithm>
#include <bit>

namespace kiln::codegen::cpu {

bool Tiling::can_group(std::uint32_t count) const {
  const std::uint32_t per_row = planes_per_row();
  return per_row % count == 0 || (count % per_row == 0 && rows_y % (count / per_row) == 0);
}

Tiling choose_tiling(CubeDim cube, std::uint32_t plane_dim, bool uses_planes) {
  constexpr std::uint32_t kNarrowest = 4;
  const auto width_for = [&](std::uint32_t row_length) {
    return uses_planes ? plane_dim : std::clamp(std::bit_ceil(row_length), kNarrowest, plane_dim);
  };
  const auto units = static_cast<std::uint32_t>(cube.units());
  // Half-empty planes with consecutive addresses beat full ones that need gathers.
  const bool rows_are_long = !uses_planes && cube.x >= std::max(plane_dim / 2, kNarrowest);
  if (cube.x == units || cube.x % plane_dim == 0 || rows_are_long) return {width_for(cube.x), cube.x, cube.y, cube.z};
  return {.width = width_for(units), .row_length = units, .linear = true};
}

}  // namespace kiln::codegen::cpu
