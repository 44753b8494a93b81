#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/analysis/plane_probe.hpp"

namespace kiln::codegen {

// One unit of a launch.
struct WalkedUnit {
  std::uint32_t plane_dim;
  std::array<std::uint64_t, 3> position;  // In the whole grid.
  std::uint32_t advanced_depth = 0;       // A `for` that lies this many loops deep is shown one iteration later.
};

// What one unit does at one node.
struct Visit {
  // Code that the unit skips is followed too, and counts this little. Other units may run it, and if samples show that
  // they do, the proportions within it are still needed.
  static constexpr double kSkipped = 1e-100;

  [[nodiscard]] bool is_reached() const { return runs >= 1; }

  double runs = 0;
  // The index of an access, or the condition of an `if`, on its first run. It is unknown if it depends on data.
  std::optional<ir::Bits> operand;
  double trips = 0;  // Of a loop, on its first run.
  bool has_guessed_trips = false;
};

// The grid of a launch, or a small one if the launch is unknown.
std::array<std::uint64_t, 3> grid_of(const ir::ProbedLaunch& launch);

// Follows one unit through a function from `ir::prepare`, without the contents of memory. The body of a `for` is
// followed once, in its middle iteration, and counts as often as the bounds say. Any other loop is followed for its
// first iterations. Where data decides, both arms of an `if` count, and a loop's length is a guess.
ir::NodeTable<Visit> walk_unit(const ir::Function& function, const ir::ProbedLaunch& launch, const WalkedUnit& unit);

}  // namespace kiln::codegen
