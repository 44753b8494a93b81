#include <kiln/ir/analysis/plane_probe.hpp>
#include <kiln/ir/evaluate.hpp>
#include <kiln/ir/limits.hpp>

#include <algorithm>
#include <vector>

namespace kiln::ir {
namespace {

using Mask = std::uint64_t;

constexpr std::uint32_t kMaxTrips = 16;
constexpr std::uint32_t kMaxUncertainTrips = 2;

// Once this many nodes have run, loops take one trip, so that nesting does not multiply the time.
constexpr std::uint64_t kBudget = 20'000;

struct Value {
  Basis basis = Basis::sampled;
  std::vector<Bits> lanes{0};  // Just one, if all agree.

  [[nodiscard]] Bits operator[](std::uint32_t lane) const { return lanes[lanes.size() == 1 ? 0 : lane]; }
  [[nodiscard]] bool is_uniform() const { return basis != Basis::data && lanes.size() == 1; }
};

const Value kData{Basis::data};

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
};

class Probe {
 public:
  Probe(const Function& function, const Structure& structure, const ProbeSetting& setting, ProbeObserver& observer)
      : function_(&function),
        structure_(&structure),
        setting_(setting),
        observer_(&observer),
        values_(function.nodes.size()) {}

  void run() {
    const std::uint64_t units = function_->cube_dim.units() - (std::uint64_t{setting_.plane} * setting_.plane_dim);
    const Mask all = ~Mask{0} >> (64 - std::min<std::uint64_t>(units, setting_.plane_dim));
    run_region(RegionId::body, {all, all}, {});
  }

 private:
  struct Targets {
    Arrival* yields = nullptr;
    Arrival* breaks = nullptr;
    Arrival* continues = nullptr;
    Basis choice = Basis::exact;  // Of the condition of the `if` that takes the yields.
  };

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

  Path run_if(Id id, const Node& node, const Path& entry, Targets targets) {
    const Value& condition = values_[node.operands[0]];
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
    for (std::uint32_t trip = 1; next.path.active != 0; ++trip) {
      receive(function_->arguments(node), next);
      const Path path{next.path.active, next.path.chosen};
      next = {};
      run_region(node.regions[0], path, {.breaks = &exit, .continues = &next});
      if (steps_ > kBudget || trip >= (exit.path.basis == Basis::exact ? kMaxTrips : kMaxUncertainTrips)) break;
    }
    // The units that were cut short have no results.
    if (next.path.active != 0) {
      for (Value& result : exit.values) result.basis = std::max(result.basis, Basis::sampled);
      if (exit.values.empty()) exit.values = results_of_unfinished(node);
    }
    receive(node.results, exit);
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
                   [&](std::uint32_t lane) { return (mask >> lane & 1) != 0 ? where_set[lane] : elsewhere[lane]; });
  }

  // Large, and a multiple of any plane, as a width or a pitch usually is. Different sources get different ones.
  [[nodiscard]] Value stand_in(Type type, std::uint64_t source) const {
    const Bits number = 1024 * (37 + (2 * (source % 8)) + (18 * setting_.sample));
    return {Basis::sampled, {evaluate(Op::cast, type.scalar, Scalar::u64, number)}};
  }

  [[nodiscard]] Value argument(const Node& read) const {
    const auto number = static_cast<std::size_t>(
        std::ranges::count_if(std::span(function_->resources).first(read.immediate), &Resource::is_parameter));
    if (number >= setting_.arguments.size()) return stand_in(read.type, read.immediate);
    return {Basis::exact, {setting_.arguments[number] & read.type.all_ones()}};
  }

  [[nodiscard]] Value unit_pos(Axis axis) const {
    const CubeDim cube = function_->cube_dim;
    const std::uint64_t faster = axis == Axis::y ? cube.x : axis == Axis::z ? cube.x * cube.y : 1;
    return by_lane(Basis::exact, [&](std::uint32_t lane) {
      return ((setting_.plane * setting_.plane_dim) + lane) / faster % units_along(cube, axis);
    });
  }

  [[nodiscard]] Value elementwise(const Node& node) const {
    std::array<const Value*, 3> operands{&kData, &kData, &kData};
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

  [[nodiscard]] Value value_of(const Node& node) const {
    if (node.type.is_none()) return kData;
    if (is_elementwise(node.op) && !node.type.is_line()) return elementwise(node);
    switch (node.op) {
      case Op::constant: return {Basis::exact, {node.immediate}};
      case Op::unit_pos: return unit_pos(node.axis());
      case Op::cube_pos: return {Basis::sampled, {1 + setting_.sample}};
      case Op::cube_count: return {Basis::sampled, {Bits{64} << setting_.sample}};
      case Op::read: return argument(node);
      case Op::length: {
        const Resource& array = (*function_)[node.resource()];
        return array.is_parameter() ? Value{Basis::sampled, {kMaxNarrowLength}} : Value{Basis::exact, {array.length}};
      }
      case Op::load:
        if ((*function_)[node.resource()].space == Space::local) return kData;
        [[fallthrough]];
      case Op::uniform_load:
        return values_[node.operands[0]].is_uniform() ? stand_in(node.type, node.immediate) : kData;
      case Op::plane_sum:
      case Op::plane_prod:
      case Op::plane_min:
      case Op::plane_max:
      case Op::plane_all:
      case Op::plane_any:
      case Op::plane_ballot:
      case Op::plane_broadcast: return stand_in(node.type, 0);
      case Op::plane_shuffle: return values_[node.operands[1]].is_uniform() ? stand_in(node.type, 0) : kData;
      default: return is_pure(node.op) && has_uniform_operands(node) ? stand_in(node.type, 0) : kData;
    }
  }

  const Function* function_;
  const Structure* structure_;
  ProbeSetting setting_;
  ProbeObserver* observer_;
  NodeTable<Value> values_;
  std::vector<Bits> shown_;
  std::uint64_t steps_ = 0;
};

}  // namespace

void probe_plane(const Function& function, const Structure& structure, const ProbeSetting& setting,
                 ProbeObserver& observer) {
  Probe(function, structure, setting, observer).run();
}

}  // namespace kiln::ir
