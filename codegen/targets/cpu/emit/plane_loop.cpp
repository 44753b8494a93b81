#include "codegen/targets/cpu/emit/plane_loop.hpp"

#include <algorithm>

#include "codegen/targets/cpu/plan/footprint.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Op;

// The largest body of an interleaved group, in vector instructions. Beyond it, compile time outweighs the gain.
constexpr std::uint64_t kMaxGroupedSize = 1024;

// An iteration of this many instructions makes the loop's own overhead negligible.
constexpr std::uint64_t kLongTrip = 24;
constexpr std::uint32_t kMaxCopies = 4;
constexpr std::uint32_t kUsualGroup = 4;

std::uint32_t choose_group(const Plan& plan, const Footprint& footprint) {
  const bool shares_transposes = footprint.rows_share_pieces && plan.tiling.rows_y > 1;
  if ((footprint.takes_tickets || shares_transposes) && !footprint.planes_loop_apart && plan.effort == Effort::full) {
    // A group makes one locked update, or one transpose for all its rows, which saves more than any spill costs.
    for (std::uint32_t group = kMaxGroup; group > 1; group /= 2) {
      if (group * footprint.size <= 2 * kMaxGroupedSize && plan.tiling.can_group(group)) return group;
    }
  }
  if (footprint.planes_loop_apart || (!footprint.has_loop && plan.effort == Effort::compact)) return 1;
  const bool is_short = !footprint.has_loop && footprint.size < kLongTrip;
  if (!footprint.has_loop && footprint.planes_branch_apart) return 1;
  // Where the code is bound by latency, interleaving pays even if it spills registers.
  const auto pays = [&](std::uint32_t group) {
    return (!is_short && group <= footprint.planes_to_fill) ||
           (group <= kUsualGroup && group * footprint.pressure <= plan.target.isa().registers);
  };
  std::uint32_t group = kMaxGroup;
  while (group > 1 && (group * footprint.size > kMaxGroupedSize || !pays(group) || !plan.tiling.can_group(group)))
    group /= 2;
  return group;
}

std::uint32_t choose_copies(const Plan& plan, const Footprint& footprint, std::uint32_t group, std::uint32_t planes) {
  if (plan.effort == Effort::compact || footprint.has_loop) return 1;
  std::uint32_t copies = 1;
  while (copies * group < kMaxCopies && copies * group * footprint.size < kLongTrip &&
         planes % (2 * copies * group) == 0)
    copies *= 2;
  return copies;
}

std::optional<UnitLimit> find_limit(const Plan& plan, const Phase& phase) {
  const ir::Function& function = plan.function;
  const bool one_row = plan.tiling.planes() == plan.tiling.planes_per_row();
  if (!one_row || phase.nodes.size() != 1 || !phase.plane_transfers.empty()) return {};
  const ir::Node& branch = function[phase.nodes[0]];
  if (branch.op != Op::if_ || !branch.results.empty() || function[branch.regions[1]].nodes.size() != 1 ||
      function.terminator(branch.regions[1]).op != Op::yield) {
    return {};
  }
  const ir::Node& test = function[branch.operands[0]];
  if (test.op != Op::lt && test.op != Op::le && test.op != Op::eq) return {};
  if (function[test.operands[0]].op != Op::unit_pos || plan.schedule.home(test.operands[1]) != Home::cube) return {};
  return UnitLimit{branch.operands[0], test.operands[1], test.op != Op::lt};
}

}  // namespace

PlaneLoop plan_plane_loop(const Plan& plan, const Phase& phase) {
  const Footprint footprint = measure_footprint(plan, phase);
  PlaneLoop loop{.planes = plan.tiling.planes(), .limit = find_limit(plan, phase)};
  if (loop.limit) {
    const std::optional<ir::Bits> bound = plan.function.constant(loop.limit->bound);
    if (!bound) return loop;
    const std::uint64_t units = *bound + (loop.limit->inclusive ? 1 : 0);
    const std::uint64_t planes = (units + plan.tiling.width - 1) / plan.tiling.width;
    loop.planes = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(planes, 1, loop.planes));
  } else {
    loop.group = choose_group(plan, footprint);
  }
  loop.copies = choose_copies(plan, footprint, loop.group, loop.planes);
  return loop;
}

}  // namespace kiln::codegen::cpu
