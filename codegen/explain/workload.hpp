#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "codegen/explain/unit_walk.hpp"

namespace kiln::codegen {

// A C++ line. Line 0 stands for code that has none.
struct LineId {
  static LineId of(ir::Location location) { return {location.line == 0 ? 0 : location.file, location.line}; }

  std::uint32_t file = 0;
  std::uint32_t line = 0;

  friend auto operator<=>(const LineId&, const LineId&) = default;
};

// How the accesses of one line to one array move through it. A step is a distance in bytes, and is unknown if the index
// depends on data.
struct AccessPattern {
  double runs = 0;
  std::optional<std::uint64_t> x_step;     // Between neighbouring units.
  bool is_regular = false;                 // Whether the next two units are as far apart.
  std::optional<std::uint64_t> y_step;     // Between neighbouring rows of units.
  std::optional<std::uint64_t> loop_step;  // Between iterations of the innermost loop, if that counts by one.
  double loop_trips = 0;
  bool is_same_in_all_cubes = false;
  std::uint64_t element_bytes = 0;
  std::optional<std::uint64_t> array_bytes;
};

// The lines of a branch or a loop, and the share of their time for which a plane's units are idle.
struct Idling {
  // Each has the part of its cost that lies inside. A helper function's line may be run from outside too.
  std::map<LineId, double> lines;
  double share = 0;
};

// An estimate of how often a plane runs each operation of a kernel, from a few units of a cube in the middle of the
// grid. It describes the kernel as its author wrote it, so one model serves all targets. A compiler's nodes are matched
// with it by their line and operation. Costs are in simple instructions, for one plane's run of the kernel.
class Workload {
 public:
  Workload(const ir::Function& prepared, const ir::ProbedLaunch& launch, std::uint32_t plane_dim);

  // What each line would cost if there were nothing to remark on.
  [[nodiscard]] const std::map<LineId, double>& plain_costs() const { return plain_costs_; }

  // How often a line runs this operation, summed over its occurrences there.
  [[nodiscard]] double runs(LineId line, ir::Op op) const;

  // If the line has several such accesses, this describes those whose units are furthest apart.
  [[nodiscard]] AccessPattern pattern_of(const ir::Function& compiled, const ir::Node& access) const;

  // For the line's most wasteful branch or loop. A branch that leaves a loop stands for that loop.
  [[nodiscard]] Idling idling_at(LineId line) const;

 private:
  struct Facts {
    double runs = 0;
    double idle_share = 0;  // Of a branch or a loop.
  };

  using AccessKey = std::tuple<LineId, ir::Op, ir::Space, std::size_t>;

  static AccessKey key_of(const ir::Function& function, const ir::Node& access);
  [[nodiscard]] WalkedUnit unit_of_cube(std::uint64_t unit) const;
  void count_runs();
  void find_patterns();

  ir::Function function_;
  ir::Structure structure_;
  ir::ProbedLaunch launch_;
  std::uint32_t plane_dim_;
  ir::NodeTable<Facts> facts_;
  std::map<LineId, std::vector<ir::Id>> branches_;  // With the loops.
  std::map<std::pair<LineId, ir::Op>, double> runs_;
  std::map<AccessKey, AccessPattern> patterns_;
  std::map<LineId, double> plain_costs_;
};

// Whether an arm ends in a `break`.
bool leaves_loop(const ir::Function& function, const ir::Node& branch);

}  // namespace kiln::codegen
