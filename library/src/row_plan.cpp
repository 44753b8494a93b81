#include <kiln/library/detail/row_kernels.hpp>

#include <algorithm>
#include <cmath>

namespace kiln::library::detail {
namespace {

// Every piece's cube reads all the summaries, so there are fewer of those than a piece has elements.
u64 shortest_piece(const Space& space) { return 4 * static_cast<u64>(std::sqrt(space.x().size)); }

bool unit_can_walk_piece(const Machine& machine, const Space& space) {
  constexpr u64 kMostPasses = 8;
  return kMostPasses * shortest_piece(space) <= machine.loop_trips;
}

}  // namespace

RowPlan::RowPlan(const Machine& machine, const Space& space)
    : is_shared(!space.favours_unit_per_row(machine) || !unit_can_walk_piece(machine, space)) {
  constexpr u64 kTripsInPiece = 256;
  const u64 length = space.x().size;
  const bool is_long = length > 16 * u64{machine.plane};
  const u32 units = is_shared && !is_long ? machine.plane : machine.is_cpu ? 4 * machine.plane : machine.cube;
  piece = std::max(kTripsInPiece * (is_shared ? units : 1), shortest_piece(space));
  if (length < 2 * piece) piece = length;
  pieces = parts_in(length, piece);
  geometry = {is_shared ? CubeCount{pieces, space.y().size, space.depth()}
                        : CubeCount{parts_in(space.y().size, units), pieces, space.depth()},
              {units}};
}

}  // namespace kiln::library::detail
