#include <kiln/library/detail/row_kernels.hpp>

#include <algorithm>
#include <cmath>

namespace kiln::library::detail {
namespace {

// The cube of every piece reads the summaries of all pieces. This minimum keeps the number of summaries below the
// number of elements in a piece.
u64 shortest_piece(const Space& space) { return 4 * static_cast<u64>(std::sqrt(space.x().size)); }

bool unit_can_walk_piece(const DeviceModel& device, const Space& space) {
  constexpr u64 kMostPasses = 8;
  return kMostPasses * shortest_piece(space) <= device.loop_trips;
}

// Returns how many elements of a piece each unit handles. A GPU takes shorter pieces if it would otherwise have too few
// cubes to fill it.
u64 trips_in_piece(const DeviceModel& device, const Space& space, bool is_shared, u32 units) {
  constexpr u64 kUsual = 256;
  constexpr u64 kFewest = 16;
  constexpr u64 kCubesPerComputeUnit = 2;
  if (device.is_cpu) return kUsual;
  const u64 sheet_rows = is_shared ? space.y().size : parts_in(space.y().size, units);
  const u64 cubes_per_piece = std::max<u64>(sheet_rows * space.depth(), 1);
  const u64 pieces = parts_in(kCubesPerComputeUnit * device.compute_units, cubes_per_piece);
  if (pieces == 1) return kUsual;
  return std::clamp(space.x().size / (is_shared ? units : 1) / pieces, kFewest, kUsual);
}

}  // namespace

RowPlan::RowPlan(const DeviceModel& device, const Space& space)
    : is_shared(!space.favours_unit_per_row(device) || !unit_can_walk_piece(device, space)) {
  const u64 length = space.x().size;
  const bool is_long = length > 16 * u64{device.plane};
  const u32 units = is_shared && !is_long ? device.plane : device.is_cpu ? 4 * device.plane : device.cube;
  piece = std::max(trips_in_piece(device, space, is_shared, units) * (is_shared ? units : 1), shortest_piece(space));
  if (length < 2 * piece) piece = length;
  pieces = parts_in(length, piece);
  geometry = {is_shared ? CubeCount{pieces, space.y().size, space.depth()}
                        : CubeCount{parts_in(space.y().size, units), pieces, space.depth()},
              {units}};
}

}  // namespace kiln::library::detail
