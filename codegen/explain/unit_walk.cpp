#include "codegen/explain/unit_walk.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "ir/evaluate.hpp"
#include "ir/for_loop.hpp"

namespace kiln::codegen {
namespace {

using ir::Bits;
using ir::Id;
using ir::Op;

// These stand in for a launch that is unknown. The scalar is past every position of the first cube, as a size would be.
constexpr Bits kAssumedScalar = 2048;
constexpr Bits kAssumedLength = Bits{1} << 20;
constexpr std::uint64_t kAssumedCubes = 16;

constexpr double kGuessedTrips = 32;
constexpr std::uint32_t kFollowedTrips = 16;
constexpr std::uint64_t kMaxFollowedNodes = 100'000;  // Keeps nested loops from multiplying the time.
constexpr double kMaxRuns = 1e30;                     // Keeps their products finite.

class UnitWalker {
 public:
  UnitWalker(const ir::Function& function, const ir::ProbedLaunch& launch, const WalkedUnit& unit)
      : function_(function),
        launch_(launch),
        unit_(unit),
        values_(function.nodes.size()),
        visits_(function.nodes.size()) {}

  ir::NodeTable<Visit> run() && {
    run_region(ir::RegionId::body, 1);
    return std::move(visits_);
  }

 private:
  using Value = std::optional<Bits>;

  // Returns the jump by which the unit leaves the region, or null if data decides that.
  const ir::Node* run_region(ir::RegionId region, double runs) {
    runs = std::min(runs, kMaxRuns);
    bool is_certain = true;
    bool has_left = false;
    const ir::Node* taken = nullptr;
    for (const Id id : function_[region].nodes) {
      const ir::Node& node = function_[id];
      note(id, node, runs);
      const ir::Node* jump = is_jump(node.op) ? &node : nullptr;
      if (node.op == Op::if_) {
        jump = run_if(node, runs, is_certain);
      } else if (is_loop(node.op)) {
        ++depth_;
        node.op == Op::for_ ? run_for(id, node, runs) : run_loop(id, node, runs);
        --depth_;
      } else if (jump == nullptr) {
        values_[id] = value_of(node);
      }
      if (jump == nullptr || has_left) continue;
      taken = is_certain ? jump : nullptr;
      has_left = true;
      runs = Visit::kSkipped;
    }
    return taken;
  }

  void note(Id id, const ir::Node& node, double runs) {
    ++followed_nodes_;
    Visit& visit = visits_[id];
    if (!visit.is_reached() && (runs >= 1 || !visit.operand) && (node.op == Op::if_ || is_access(node.op)))
      visit.operand = values_[node.operands[0]];
    visit.runs += runs;
  }

  // Returns the jump that leaves the region around the `if`, if the unit is sure to take one.
  const ir::Node* run_if(const ir::Node& node, double runs, bool& is_certain) {
    const Value condition = values_[node.operands[0]];
    forget(node.results);
    if (condition) run_region(node.regions[*condition != 0 ? 1 : 0], Visit::kSkipped);
    for (std::size_t arm = 0; arm < 2; ++arm) {
      if (condition && (*condition != 0) != (arm == 0)) continue;
      const ir::Node* jump = run_region(node.regions[arm], runs);
      const bool yields = jump != nullptr && jump->op == Op::yield;
      if (!condition || jump == nullptr) {
        is_certain &= yields;
      } else if (yields) {
        bind(node.results, jump->operands);
      } else {
        return jump;
      }
    }
    return nullptr;
  }

  void run_for(Id id, const ir::Node& node, double runs) {
    const ir::ForLoop loop(function_, node);
    const std::optional<double> trips = count_trips(loop);
    note_trips(id, trips.value_or(kGuessedTrips), !trips);
    forget(function_.arguments(node));
    forget(node.results);
    if (values_[loop.begin] && values_[loop.step]) {
      const Bits trip =
          static_cast<Bits>(std::max(trips.value_or(1) - 1, 0.0) / 2) + (depth_ == unit_.advanced_depth ? 1 : 0);
      const Bits distance = trip * *values_[loop.step];
      values_[loop.counter] = (*values_[loop.begin] + (loop.direction == ir::Direction::down ? -distance : distance)) &
                              loop.type.all_ones();
    }
    run_region(node.regions[0], trips == 0 ? Visit::kSkipped : runs * trips.value_or(kGuessedTrips));
  }

  [[nodiscard]] std::optional<double> count_trips(const ir::ForLoop& loop) const {
    if (!values_[loop.begin] || !values_[loop.end] || !values_[loop.step]) return {};
    const auto number = [&](Id bound) {
      const Bits bits = *values_[bound];
      return loop.type.is_signed() ? static_cast<double>(static_cast<std::int64_t>(loop.type.extend(bits)))
                                   : static_cast<double>(bits);
    };
    const double step = loop.direction == ir::Direction::down ? -number(loop.step) : number(loop.step);
    return step == 0 ? 0 : std::max(std::ceil((number(loop.end) - number(loop.begin)) / step), 0.0);
  }

  void run_loop(Id id, const ir::Node& node, double runs) {
    const ir::Ids& arguments = function_.arguments(node);
    bind(arguments, node.operands);
    forget(node.results);
    std::uint32_t trips = 0;
    while (trips < kFollowedTrips && followed_nodes_ < kMaxFollowedNodes) {
      const ir::Node* jump = run_region(node.regions[0], runs);
      ++trips;
      if (jump == nullptr) break;
      if (jump->op != Op::continue_) {
        if (jump->op == Op::break_) bind(node.results, jump->operands);
        note_trips(id, trips, false);
        return;
      }
      bind(arguments, jump->operands);
    }
    forget(arguments);
    run_region(node.regions[0], runs * kGuessedTrips);
    note_trips(id, trips + kGuessedTrips, true);
  }

  void note_trips(Id loop, double trips, bool is_guess) {
    Visit& visit = visits_[loop];
    if (visit.trips == 0) visit.trips = trips;
    visit.has_guessed_trips |= is_guess;
  }

  void forget(std::span<const Id> bound) {
    for (const Id id : bound) values_[id].reset();
  }

  // A `continue` may swap two arguments, so all values are read before any is written.
  void bind(std::span<const Id> bound, std::span<const Id> given) {
    std::vector<Value> values;
    for (const Id id : given) values.push_back(values_[id]);
    for (std::size_t slot = 0; slot < bound.size(); ++slot) values_[bound[slot]] = values[slot];
  }

  [[nodiscard]] Bits position(Op op, ir::Axis axis) const {
    const std::array<Bits, 3> dim{function_.cube_dim.x, function_.cube_dim.y, function_.cube_dim.z};
    const std::array<Bits, 3> grid = grid_of(launch_);
    const bool is_size = op == Op::cube_dim || op == Op::cube_count;
    Bits linear = 0;
    Bits size = 1;
    for (std::size_t each = 0; each < dim.size(); ++each) {
      if (axis != ir::Axis::linear && each != static_cast<std::size_t>(axis)) continue;
      const Bits place = unit_.position[each];
      linear += size * (op == Op::unit_pos ? place % dim[each] : op == Op::cube_pos ? place / dim[each] : place);
      size *= op == Op::unit_pos || op == Op::cube_dim ? dim[each]
              : op == Op::absolute_pos                 ? dim[each] * grid[each]
                                                       : grid[each];
    }
    return is_size ? size : linear;
  }

  [[nodiscard]] Value argument(const ir::Node& node, Value if_unknown) const {
    const std::size_t index = parameter_index(function_, node.resource());
    return index < launch_.values.size() ? launch_.values[index] : if_unknown;
  }

  // Data is taken to be finite. The code that recovers from an overflow is rare and slow, and would hide all the rest.
  [[nodiscard]] Value test_of_finite_data(const ir::Node& node) const {
    if (node.op == Op::is_nan || node.op == Op::is_inf) return 0;
    if (node.op != Op::lt && node.op != Op::le) return {};
    const ir::Type type = function_[node.operands[0]].type;
    const auto is_huge = [&](Id value) {
      if (!type.is_float() || !values_[value]) return false;
      const Bits wide = evaluate(Op::cast, ir::Scalar::f64, type.scalar, *values_[value]);
      return std::bit_cast<double>(wide) >= std::numeric_limits<float>::max();
    };
    if (is_huge(node.operands[0])) return 0;
    return is_huge(node.operands[1]) ? Value(1) : std::nullopt;
  }

  [[nodiscard]] Value elementwise(const ir::Node& node) const {
    std::array<Bits, 3> operands{};
    for (std::size_t slot = 0; slot < node.operands.size(); ++slot) {
      if (!values_[node.operands[slot]]) return test_of_finite_data(node);
      operands[slot] = *values_[node.operands[slot]];
    }
    return evaluate(node.op, node.type.scalar, function_[node.operands.back()].type.scalar, operands[0], operands[1],
                    operands[2]);
  }

  [[nodiscard]] Value any_width_value_of(const ir::Node& node) const {
    if (is_elementwise(node.op)) return elementwise(node);
    if (node.op == Op::plane_any || node.op == Op::plane_all) return values_[node.operands[0]];
    if (info(node.op).form == ir::Form::position) return position(node.op, node.axis());
    switch (node.op) {
      case Op::constant: return node.immediate;
      case Op::plane_dim: return unit_.plane_dim;
      case Op::plane_pos: return position(Op::unit_pos, ir::Axis::linear) / unit_.plane_dim;
      case Op::unit_pos_plane: return position(Op::unit_pos, ir::Axis::linear) % unit_.plane_dim;
      case Op::read: return argument(node, node.type.is_integer() ? Value(kAssumedScalar) : std::nullopt);
      case Op::length: {
        const ir::Resource& array = function_[node.resource()];
        return array.is_parameter() ? argument(node, kAssumedLength) : array.length;
      }
      default: return {};
    }
  }

  [[nodiscard]] Value value_of(const ir::Node& node) const {
    if (node.type.is_none() || node.type.is_line()) return {};
    const Value value = any_width_value_of(node);
    return value ? Value(*value & node.type.all_ones()) : std::nullopt;
  }

  const ir::Function& function_;
  const ir::ProbedLaunch& launch_;
  WalkedUnit unit_;
  ir::NodeTable<Value> values_;
  ir::NodeTable<Visit> visits_;
  std::uint32_t depth_ = 0;
  std::uint64_t followed_nodes_ = 0;
};

}  // namespace

std::array<std::uint64_t, 3> grid_of(const ir::ProbedLaunch& launch) {
  const auto [x, y, z] = launch.cube_count;
  if (x == 0 || y == 0 || z == 0) return {kAssumedCubes, 1, 1};
  return {x, y, z};
}

ir::NodeTable<Visit> walk_unit(const ir::Function& function, const ir::ProbedLaunch& launch, const WalkedUnit& unit) {
  return UnitWalker(function, launch, unit).run();
}

}  // namespace kiln::codegen
