#include "ir/analysis/plane_probe.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include "ir/analysis/trends.hpp"
#include "ir/evaluate.hpp"
#include "ir/interpreter/plane.hpp"
#include "ir/limits.hpp"

namespace kiln::ir {
namespace {

using Mask = std::uint64_t;

constexpr std::uint32_t kFirstTrips = 16;
constexpr std::uint32_t kFewestTrips = 2;  // That show a trend.
constexpr std::uint32_t kTripsAfterLeap = 3;
constexpr std::uint32_t kMaxLeaps = 16;
constexpr std::uint32_t kMaxLogicDepth = 6;

// Once this many nodes have run, loops take the fewest trips, and after twice as many one, so that nesting does not
// multiply the time.
constexpr std::uint64_t kBudget = 20'000;

struct Value {
  Basis basis = Basis::sampled;
  std::vector<Bits> lanes{0};  // Just one, if all agree.

  [[nodiscard]] Bits operator[](std::uint32_t lane) const { return lanes[lanes.size() == 1 ? 0 : lane]; }
  [[nodiscard]] bool is_uniform() const { return basis != Basis::data && lanes.size() == 1; }
};

const Value kData{Basis::data};

bool has_lane(Mask mask, std::uint32_t lane) { return (mask >> lane & 1) != 0; }

bool is_logic(Op op) {
  return op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor || op == Op::bit_not || op == Op::select;
}

// What a reduction or a scan does to its total and the next unit's value.
Op arithmetic_across(Op op) {
  switch (op) {
    case Op::plane_prod: return Op::mul;
    case Op::plane_min: return Op::min;
    case Op::plane_max: return Op::max;
    case Op::plane_all: return Op::bit_and;
    case Op::plane_any: return Op::bit_or;
    default: return Op::add;
  }
}

// The units that get somewhere.
struct Path {
  Mask active = 0;             // Those that may.
  Mask chosen = 0;             // Those that do, with these stand-ins.
  Basis basis = Basis::exact;  // Of the conditions since the innermost loop's trip began.
};

// What the jumps to one place have brought.
struct Arrival {
  Path path;
  std::vector<Value> values;
  Mask settled = 0;  // The units that came with these stand-ins, whatever their data.
};

class Probe {
 public:
  Probe(const Function& function, const Structure& structure, const ProbeSetting& setting, ProbeObserver& observer)
      : function_(&function),
        structure_(&structure),
        setting_(setting),
        observer_(&observer),
        values_(function.nodes.size()) {}

  void run() { run_region(RegionId::body, {all_units(), all_units()}, {}); }

 private:
  struct Targets {
    Arrival* yields = nullptr;
    Arrival* breaks = nullptr;
    Arrival* continues = nullptr;
    Basis choice = Basis::exact;  // Of the condition of the `if` that takes the yields.
  };

  // The last plane may be partial.
  [[nodiscard]] std::uint32_t units() const {
    const std::uint64_t left = function_->cube_dim.units() - (std::uint64_t{setting_.plane} * setting_.plane_dim);
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(left, setting_.plane_dim));
  }

  [[nodiscard]] Mask all_units() const { return ~Mask{0} >> (64 - units()); }

  void run_region(RegionId region, Path path, const Targets& targets) {
    for (const Id id : (*function_)[region].nodes) {
      if (path.active == 0) return;
      ++steps_;
      const Node& node = (*function_)[id];
      switch (node.op) {
        case Op::if_: path = run_if(id, node, path, targets); break;
        case Op::loop: run_loop(node, path); break;
        case Op::yield: jump(id, {path.active, path.chosen, targets.choice}, *targets.yields); break;
        case Op::break_: jump(id, path, *targets.breaks); break;
        case Op::continue_: jump(id, path, *targets.continues); break;
        case Op::return_: break;
        default:
          if (is_access(node.op)) observe_access(id, node, path);
          values_[id] = value_of(node);
      }
    }
  }

  [[nodiscard]] Mask where(const Value& condition) const {
    Mask mask = 0;
    for (std::uint32_t lane = 0; lane < setting_.plane_dim; ++lane) mask |= (condition[lane] & 1) << lane;
    return mask;
  }

  PlaneValue shown(const Value& value, Mask active) {
    shown_.resize(setting_.plane_dim);
    for (std::uint32_t lane = 0; lane < setting_.plane_dim; ++lane) shown_[lane] = value[lane];
    return {active, shown_, value.basis};
  }

  // Other stand-ins might send any unit that way, unless these already part the units.
  static Mask may_take(Mask active, Mask taken, Basis basis) {
    return basis == Basis::exact || (basis == Basis::sampled && (active & taken) != 0) ? active & taken : active;
  }

  void observe_access(Id id, const Node& node, Path path) {
    if (node.guard() != Id::none)
      path.active = may_take(path.active, where(values_[node.guard()]), values_[node.guard()].basis);
    if (path.active != 0) observer_->at_access(id, shown(values_[node.operands[0]], path.active));
  }

  // Tells the loops around a branch of the comparisons in its condition. Gives whether only an edge parts the units:
  // one that they all cross within a trip, as at the end of a grid-stride loop.
  bool follow_condition(Id condition, Mask active, std::uint32_t depth) {
    const Node& node = (*function_)[condition];
    if (is_logic(node.op) && depth < kMaxLogicDepth) {
      bool is_edge = true;
      for (const Id operand : node.operands) is_edge &= follow_condition(operand, active, depth + 1);
      return is_edge;
    }
    if (values_[condition].basis == Basis::data) return false;
    const Mask passes = where(values_[condition]) & active;
    const bool is_agreed = passes == 0 || passes == active;
    if (info(node.op).form != Form::compare) return is_agreed;
    const Type type = (*function_)[node.operands[0]].type;
    if (!type.is_integer()) return is_agreed;

    Trends::Gaps gaps;
    for (std::uint32_t lane = 0; lane < setting_.plane_dim; ++lane) {
      const auto side = [&](std::size_t slot) {
        return static_cast<Bits>(type.extend(values_[node.operands[slot]][lane]));
      };
      if (has_lane(active, lane)) gaps[lane] = static_cast<std::int64_t>(side(0) - side(1));
    }
    std::uint64_t pace = 0;  // In the innermost loop that moves it.
    for (Trends& loop : loops_) {
      loop.note(condition, gaps);
      if (const std::uint64_t own = loop.pace_of(condition); own != 0) pace = own;
    }
    const auto [least, most] = std::ranges::minmax_element(gaps, {}, &Trends::Gaps::value_type::second);
    return is_agreed || static_cast<Bits>(most->second) - static_cast<Bits>(least->second) < pace;
  }

  Path run_if(Id id, const Node& node, const Path& entry, Targets targets) {
    const Value& condition = values_[node.operands[0]];
    if (loops_.empty() || !follow_condition(node.operands[0], entry.active, 0))
      observer_->at_branch(id, shown(condition, entry.active));
    Arrival merge;
    targets.yields = &merge;
    targets.choice = condition.basis;
    const Mask passes = where(condition);
    for (std::size_t arm = 0; arm < 2; ++arm) {
      const Mask taken = arm == 0 ? passes : ~passes;
      run_region(node.regions[arm],
                 {may_take(entry.active, taken, condition.basis), entry.chosen & taken,
                  std::max(entry.basis, condition.basis)},
                 targets);
    }
    receive(node.results, merge);
    return {merge.path.active, merge.path.chosen != 0 ? merge.path.chosen : merge.path.active, entry.basis};
  }

  void run_loop(const Node& node, const Path& entry) {
    Arrival exit;
    Arrival next{{entry.active, entry.chosen}};
    for (const Id initial : node.operands) next.values.push_back(values_[initial]);
    Trends& trends = loops_.emplace_back();
    std::vector<Value> earlier;  // The arguments of the trip before the last.
    std::uint32_t leaps = 0;
    for (std::uint32_t trip = 1; next.path.active != 0; ++trip) {
      const std::vector<Value> last = next.values;
      receive(function_->arguments(node), next);
      const Path path{next.path.active, next.path.chosen};
      next = {};
      run_region(node.regions[0], path, {.breaks = &exit, .continues = &next});
      trends.end_trip();
      const bool goes_on = (entry.chosen & ~exit.settled) != 0 || entry.chosen == 0;
      if (steps_ > 2 * kBudget || (leaps > 0 && !goes_on)) break;
      const bool is_brief = exit.path.basis != Basis::exact || steps_ > kBudget;
      if (next.path.active != 0 && trip >= (leaps > 0 ? kTripsAfterLeap : is_brief ? kFewestTrips : kFirstTrips)) {
        const std::optional<std::uint64_t> skipped = goes_on && ++leaps <= kMaxLeaps ? trends.leap() : std::nullopt;
        if (!skipped) break;
        if (*skipped != 0) skip_trips(node, *skipped, earlier, last, next);
        trip = 0;
      }
      earlier = last;
    }
    loops_.pop_back();
    // The units that were cut short have no results.
    if (next.path.active != 0) {
      for (Value& result : exit.values) result.basis = std::max(result.basis, Basis::sampled);
      if (exit.values.empty()) exit.values = results_of_unfinished(node);
    }
    receive(node.results, exit);
  }

  // A counter, which has taken the same step twice, goes on. Any other argument stands in for its later self.
  void skip_trips(const Node& loop, std::uint64_t trips, std::span<const Value> earlier, std::span<const Value> last,
                  Arrival& next) const {
    for (std::size_t slot = 0; slot < next.values.size(); ++slot) {
      const Type type = (*function_)[loop.operands[slot]].type;
      Value& value = next.values[slot];
      const auto step = [&](std::uint32_t lane) { return value[lane] - last[slot][lane]; };
      bool is_counter = type.is_integer();
      for (std::uint32_t lane = 0; lane < setting_.plane_dim; ++lane) {
        const Bits step_before = last[slot][lane] - earlier[slot][lane];
        is_counter &= !has_lane(next.path.active, lane) || ((step(lane) - step_before) & type.all_ones()) == 0;
      }
      if (is_counter) {
        value = by_lane(value.basis,
                        [&](std::uint32_t lane) { return (value[lane] + (trips * step(lane))) & type.all_ones(); });
      } else {
        value.basis = std::max(value.basis, Basis::sampled);
      }
    }
  }

  // A loop's results mostly follow from its arguments.
  [[nodiscard]] std::vector<Value> results_of_unfinished(const Node& loop) const {
    std::vector<Value> results;
    for (const Id result : loop.results) {
      const Id source = structure_->only_source(result);
      Value& value = results.emplace_back(source == Id::none ? kData : values_[source]);
      value.basis = std::max(value.basis, Basis::sampled);
    }
    return results;
  }

  void jump(Id id, const Path& path, Arrival& arrival) const {
    const Ids& operands = (*function_)[id].operands;
    const bool is_first = arrival.path.active == 0;
    arrival.values.resize(operands.size());
    for (std::size_t slot = 0; slot < operands.size(); ++slot) {
      const Value& given = values_[operands[slot]];
      Value& kept = arrival.values[slot];
      kept = is_first ? given : blend(path.chosen | (path.active & ~arrival.path.active), given, kept);
      const Id receiver = structure_->receivers(id)[slot];
      // Units that leave a loop on different trips differ even in a value that one jump gives.
      if ((*function_)[id].op == Op::break_ || structure_->only_source(receiver) == Id::none)
        kept.basis = std::max(kept.basis, path.basis);
    }
    if (path.basis != Basis::data) arrival.settled |= path.chosen;
    arrival.path = {arrival.path.active | path.active, arrival.path.chosen | path.chosen,
                    std::max(arrival.path.basis, path.basis)};
  }

  void receive(std::span<const Id> bound, Arrival& arrival) {
    for (std::size_t slot = 0; slot < arrival.values.size(); ++slot)
      values_[bound[slot]] = std::move(arrival.values[slot]);
  }

  template <class Lane>
  [[nodiscard]] Value by_lane(Basis basis, const Lane& of_lane) const {
    if (basis == Basis::data) return kData;
    Value value{basis, std::vector<Bits>(setting_.plane_dim)};
    for (std::uint32_t lane = 0; lane < setting_.plane_dim; ++lane) value.lanes[lane] = of_lane(lane);
    if (std::ranges::count(value.lanes, value.lanes[0]) == setting_.plane_dim) value.lanes = {value.lanes[0]};
    return value;
  }

  [[nodiscard]] Value blend(Mask mask, const Value& where_set, const Value& elsewhere) const {
    return by_lane(std::max(where_set.basis, elsewhere.basis),
                   [&](std::uint32_t lane) { return has_lane(mask, lane) ? where_set[lane] : elsewhere[lane]; });
  }

  // Large, and a multiple of any plane, as a width or a pitch usually is. Different sources get different ones.
  [[nodiscard]] Value stand_in(Type type, std::uint64_t source) const {
    const Bits number = 1024 * (37 + (2 * (source % 8)) + (18 * setting_.sample));
    return {Basis::sampled, {evaluate(Op::cast, type.scalar, Scalar::u64, number)}};
  }

  [[nodiscard]] Value argument(const Node& node, const Value& if_unknown) const {
    const std::vector<Bits>& known = setting_.launch->values;
    const std::size_t index = parameter_index(*function_, node.resource());
    return index < known.size() ? Value{Basis::exact, {known[index] & node.type.all_ones()}} : if_unknown;
  }

  [[nodiscard]] Value cube_count(Axis axis) const {
    const auto [x, y, z] = setting_.launch->cube_count;
    const Bits all = Bits{x} * y * z;
    // Few enough that a position in the whole grid is below every `stand_in`, as it would be below a size.
    if (all == 0) return {Basis::sampled, {16 + (8 * setting_.sample)}};
    return {Basis::exact, {std::array<Bits, 4>{x, y, z, all}[static_cast<std::size_t>(axis)]}};
  }

  // The samples take different cubes, and neither the first nor the last if there are enough.
  [[nodiscard]] Value cube_pos(Axis axis) const {
    const Value count = cube_count(axis);
    const bool is_flat = count.basis == Basis::sampled && axis == Axis::z && function_->cube_dim.z == 1;
    if (count[0] == 1 || is_flat) return {count.basis, {0}};
    return {Basis::sampled, {setting_.sample + (count[0] > 3 ? 1U : 0U)}};
  }

  [[nodiscard]] Value unit_pos(Axis axis) const {
    const CubeDim cube = function_->cube_dim;
    const std::uint64_t faster = axis == Axis::y ? cube.x : axis == Axis::z ? cube.x * cube.y : 1;
    return by_lane(Basis::exact, [&](std::uint32_t lane) {
      return ((setting_.plane * setting_.plane_dim) + lane) / faster % units_along(cube, axis);
    });
  }

  [[nodiscard]] Value elementwise(const Node& node) const {
    std::array<const Value*, kMaxElementwiseOperands> operands{&kData, &kData, &kData};
    Basis basis = Basis::exact;
    for (std::size_t slot = 0; slot < node.operands.size(); ++slot) {
      operands[slot] = &values_[node.operands[slot]];
      basis = std::max(basis, operands[slot]->basis);
    }
    const Scalar from = (*function_)[node.operands.back()].type.scalar;
    const auto of_lane = [&](std::uint32_t lane) {
      return evaluate(node.op, node.type.scalar, from, (*operands[0])[lane], (*operands[1])[lane],
                      (*operands[2])[lane]);
    };
    if (has_uniform_operands(node)) return {basis, {of_lane(0)}};
    // No stand-in is typical of a float, such as a fractal's zoom.
    const bool is_guess = basis == Basis::sampled && node.type.is_bool() && Type{from}.is_float();
    return is_guess ? kData : by_lane(basis, of_lane);
  }

  [[nodiscard]] bool has_uniform_operands(const Node& node) const {
    return std::ranges::all_of(node.operands, [&](Id operand) { return values_[operand].is_uniform(); });
  }

  [[nodiscard]] Value shuffled(const Node& node) const {
    const Value& given = values_[node.operands[0]];
    const Value& amount = values_[node.operands[1]];
    if (given.is_uniform()) return given;
    const Basis basis = std::max(given.basis, amount.basis);
    const bool has_one_source = node.op == Op::plane_broadcast || (node.op == Op::plane_shuffle && amount.is_uniform());
    if (basis == Basis::data && has_one_source) return stand_in(node.type, 0);
    return by_lane(basis, [&](std::uint32_t lane) {
      return given[static_cast<std::uint32_t>(interpreter::source_of(node.op, lane, amount[lane], units()))];
    });
  }

  [[nodiscard]] Value across_plane(const Node& node) const {
    if (node.op == Op::plane_mma || node.operands.empty()) return kData;
    if (info(node.op).form == Form::shuffle) return shuffled(node);
    const Value& given = values_[node.operands[0]];
    const bool is_scan = node.op == Op::plane_inclusive_sum || node.op == Op::plane_exclusive_sum;
    if (given.basis == Basis::data || node.type.is_line()) return is_scan ? kData : stand_in(node.type, 0);
    if (node.op == Op::plane_ballot) return {given.basis, {where(given) & all_units()}};
    const Scalar scalar = node.type.scalar;
    std::vector<Bits> totals{0, given[0]};  // Of no unit, of the first, and so on.
    for (std::uint32_t lane = 1; lane < setting_.plane_dim; ++lane)
      totals.push_back(evaluate(arithmetic_across(node.op), scalar, scalar, totals.back(), given[lane]));
    return by_lane(given.basis, [&](std::uint32_t lane) {
      return totals[!is_scan ? units() : node.op == Op::plane_inclusive_sum ? lane + 1 : lane];
    });
  }

  [[nodiscard]] Value value_of(const Node& node) const {
    if (node.type.is_none()) return kData;
    if (is_elementwise(node.op) && !node.type.is_line()) return elementwise(node);
    if (info(node.op).effect == Effect::plane) return across_plane(node);
    switch (node.op) {
      case Op::constant: return {Basis::exact, {node.immediate}};
      case Op::unit_pos: return unit_pos(node.axis());
      case Op::cube_pos: return cube_pos(node.axis());
      case Op::cube_count: return cube_count(node.axis());
      case Op::read: return argument(node, stand_in(node.type, node.immediate));
      case Op::length: {
        const Resource& array = (*function_)[node.resource()];
        return array.is_parameter() ? argument(node, {Basis::sampled, {kMaxNarrowLength}})
                                    : Value{Basis::exact, {array.length}};
      }
      case Op::load:
        if ((*function_)[node.resource()].space == Space::local) return kData;
        [[fallthrough]];
      case Op::uniform_load:
        return values_[node.operands[0]].is_uniform() ? stand_in(node.type, node.immediate) : kData;
      default: return is_pure(node.op) && has_uniform_operands(node) ? stand_in(node.type, 0) : kData;
    }
  }

  const Function* function_;
  const Structure* structure_;
  ProbeSetting setting_;
  ProbeObserver* observer_;
  NodeTable<Value> values_;
  std::deque<Trends> loops_;  // Those that are running, from the outermost.
  std::vector<Bits> shown_;
  std::uint64_t steps_ = 0;
};

}  // namespace

std::size_t parameter_index(const Function& function, ResourceId parameter) {
  const std::span earlier = std::span(function.resources).first(static_cast<std::size_t>(parameter));
  return static_cast<std::size_t>(std::ranges::count_if(earlier, &Resource::is_parameter));
}

void probe_plane(const Function& function, const Structure& structure, const ProbeSetting& setting,
                 ProbeObserver& observer) {
  Probe(function, structure, setting, observer).run();
}

}  // namespace kiln::ir
