#include "ir/analysis/trip_bounds.hpp"

#include <array>
#include <limits>
#include <map>
#include <vector>

#include "ir/analysis/counted_loop.hpp"
#include "ir/analysis/interval.hpp"
#include "ir/evaluate.hpp"

namespace kiln::ir {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

class TripCounter {
 public:
  TripCounter(const Function& function, NodeTable<double>& of_loop)
      : function_(&function), structure_(function), intervals_(function.nodes.size()), of_loop_(&of_loop) {}

  double count(RegionId region) {
    double trips = 0;
    for (const Id id : (*function_)[region].nodes) {
      const Node& node = (*function_)[id];
      if (node.op == Op::loop) {
        (*of_loop_)[id] = bound(id);
        trips += (*of_loop_)[id] * (1 + count(node.regions[0]));
      } else if (node.op == Op::if_) {
        for (const RegionId arm : node.regions) trips += count(arm);
      } else if (node.op == Op::atomic_compare_swap) {
        ++trips;  // WGSL has only a weak one, so its emitter writes a loop.
      } else if (is_pure(node.op) && !node.type.is_float()) {
        intervals_[id] = compute_interval(node);
      }
    }
    return trips;
  }

 private:
  using Known = std::map<Id, Bits>;

  double bound(Id loop) {
    if (structure_.continues(loop).empty()) return 1;
    const std::optional<CountedLoop> counted = find_counted_loop(*function_, structure_, loop);
    if (!counted || counted->constant_step == 0) return run_exit_test(loop);
    const Wide first = interval(counted->begin).low;
    const Wide last = std::max(first, interval(counted->end).high + counted->constant_step - 1);
    if (last > Interval::of((*function_)[counted->counter].type).high) return kUnbounded;
    intervals_[counted->counter] = Interval{first, std::max(last, interval(counted->begin).high)};
    const Wide trips = (last - first) / counted->constant_step;
    return static_cast<double>(trips + 1);
  }

  // For a short loop of any other form, such as one that counts down or halves a number, whose first test depends only
  // on constants.
  [[nodiscard]] double run_exit_test(Id loop) const {
    constexpr int kMostTrips = 64;
    const Function& function = *function_;
    const Node& test = function[*std::ranges::find_if(function[function[loop].regions[0]].nodes,
                                                      [&](Id id) { return !is_pure(function[id].op); })];
    if (test.op != Op::if_ || function.terminator(test.regions[0]).op != Op::break_ ||
        function[test.regions[0]].nodes.size() != 1) {
      return kUnbounded;
    }
    Known values;
    for (const Id argument : function.arguments(function[loop])) {
      const std::optional<Bits> start = function.constant(function[loop].operands[structure_.slot(argument)]);
      if (start && structure_.only_source(argument) != Id::none) values[argument] = *start;
    }
    for (int trips = 1; trips <= kMostTrips; ++trips) {
      const std::optional<Bits> leaves = value_of(test.operands[0], values);
      if (!leaves) break;
      if (*leaves != 0) return trips;
      Known next;
      for (const auto& [argument, bits] : values) {
        if (const std::optional<Bits> value = value_of(structure_.only_source(argument), values))
          next[argument] = *value;
      }
      values = std::move(next);
    }
    return kUnbounded;
  }

  // Gives nothing for a value that is not a short integer formula of constants and the known values.
  [[nodiscard]] std::optional<Bits> value_of(Id id, const Known& known, int depth = 3) const {
    const Node& node = (*function_)[id];
    if (node.type.is_float() || node.type.is_line()) return std::nullopt;
    if (node.op == Op::constant) return node.immediate;
    if (const auto found = known.find(id); found != known.end()) return found->second;
    if (!is_elementwise(node.op) || depth == 0) return std::nullopt;
    std::array<Bits, kMaxElementwiseOperands> operands{};
    for (std::size_t index = 0; index < node.operands.size(); ++index) {
      const std::optional<Bits> operand = value_of(node.operands[index], known, depth - 1);
      if (!operand) return std::nullopt;
      operands[index] = *operand;
    }
    const Scalar from = (*function_)[node.operands.back()].type.scalar;
    return evaluate(node.op, node.type.scalar, from, operands[0], operands[1], operands[2]);
  }

  [[nodiscard]] Interval compute_interval(const Node& node) const {
    std::vector<Interval> operands;
    for (const Id operand : node.operands) operands.push_back(interval(operand));
    return interval_of(*function_, node, operands);
  }

  // A loop's end may be a constant that stands inside the loop, and so has not been visited yet.
  [[nodiscard]] Interval interval(Id value) const {
    const Node& node = (*function_)[value];
    if (const std::optional<Interval>& known = intervals_[value]) return *known;
    return node.op == Op::constant ? Interval::of(node.type, node.immediate) : Interval::of(node.type);
  }

  const Function* function_;
  Structure structure_;
  NodeTable<std::optional<Interval>> intervals_;
  NodeTable<double>* of_loop_;
};

}  // namespace

TripBounds::TripBounds(const Function& function)
    : of_loop(function.nodes.size()), total(TripCounter(function, of_loop).count(RegionId::body)) {}

}  // namespace kiln::ir
