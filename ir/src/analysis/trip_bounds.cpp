#include <kiln/ir/analysis/counted_loop.hpp>
#include <kiln/ir/analysis/trip_bounds.hpp>

#include <limits>
#include <vector>

#include "analysis/interval.hpp"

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
  double bound(Id loop) {
    if (structure_.continues(loop).empty()) return 1;
    const std::optional<CountedLoop> counted = find_counted_loop(*function_, structure_, loop);
    if (!counted) return kUnbounded;
    const Wide first = interval(counted->begin).low;
    const Wide last = std::max(first, interval(counted->end).high + counted->step - 1);
    if (last > Interval::of((*function_)[counted->counter].type).high) return kUnbounded;
    intervals_[counted->counter] = Interval{first, std::max(last, interval(counted->begin).high)};
    const Wide trips = (last - first) / counted->step;
    return static_cast<double>(trips + 1);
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
