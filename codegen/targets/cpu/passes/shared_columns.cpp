#include "codegen/targets/cpu/passes/shared_columns.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "codegen/targets/cpu/passes/shaped_rewriter.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Expr;
using ir::Id;
using ir::Op;

// A stride below this is moved as whole vectors and shuffled.
constexpr std::int64_t kShortestColumnStride = 5;
constexpr double kUnknownTrips = 16;

class SharedTransposer : public ShapedRewriter {
 public:
  SharedTransposer(const ir::Function& function, const Tiling& tiling) : ShapedRewriter(function, tiling) {
    weigh(ir::RegionId::body, 1);
    for (const auto& [array, weights] : weights_) choose(array, weights);
  }

  [[nodiscard]] bool is_needed() const { return !strides_.empty(); }

 private:
  // How much the accesses with each stride would cost as gathers and scatters.
  using Weights = std::map<std::int64_t, double>;

  [[nodiscard]] double trips_of(const ir::Node& loop) const {
    if (loop.op != Op::for_) return kUnknownTrips;
    const ir::ForLoop counted(source(), loop);
    const std::optional<ir::Bits> end = source().constant(counted.end);
    return end && source().constant(counted.begin) == 0 && counted.constant_step == 1 ? static_cast<double>(*end)
                                                                                      : kUnknownTrips;
  }

  void weigh(ir::RegionId region, double times) {
    for (const Id id : source()[region].nodes) {
      const ir::Node& node = source()[id];
      for (const ir::RegionId inner : node.regions) weigh(inner, is_loop(node.op) ? times * trips_of(node) : times);
      if (!is_access(node.op) || source()[node.resource()].space != ir::Space::shared) continue;
      // An access that is uniform, or already a gather, only gains a little arithmetic.
      const Shape& spacing = shape(node.operands[0]);
      const std::int64_t stride = spacing.stride.value_or(0);
      const bool is_short = stride != 0 && stride > -kShortestColumnStride && stride < kShortestColumnStride;
      const double weight = times * (node.op == Op::load ? 1 : 2);
      if (spacing.is_affine() && !is_short) {
        weights_[node.resource()][stride] += weight;
      } else {
        weights_[node.resource()][1] += is_short ? weight : weight / 8;
      }
    }
  }

  void choose(ir::ResourceId array, const Weights& weights) {
    constexpr double kLeastGain = 1.5;
    const auto [stride, gain] = *std::ranges::max_element(weights, {}, &Weights::value_type::second);
    const ir::Resource& declared = source()[array];
    const double loss = weights.contains(1) ? weights.at(1) : 0;
    if (gain <= kLeastGain * loss || stride >= declared.length || stride <= -std::int64_t{declared.length}) return;
    strides_[array] = stride;
    target()[array].length = rows_of(array) * static_cast<std::uint32_t>(std::abs(stride));
  }

  [[nodiscard]] std::uint32_t rows_of(ir::ResourceId array) const {
    const auto columns = static_cast<std::uint32_t>(std::abs(strides_.at(array)));
    return (source()[array].length + columns - 1) / columns;
  }

  // The rows are reversed if that makes the usual access count up.
  Expr place_of(ir::ResourceId array, Id old_index) {
    const std::int64_t stride = strides_.at(array);
    const std::int64_t columns = std::abs(stride);
    const std::uint32_t rows = rows_of(array);
    const auto place = [&](Expr row, Expr column) { return (column * rows) + (stride > 0 ? row : (rows - 1) - row); };
    const Expr index = value_of(old_index);
    if (!shape(old_index).is_affine() || shape(old_index).stride != stride) {
      const Expr row = index / columns;
      return place(row, index % columns);
    }
    // Lane 0 may be inactive and before the array's start, so it is moved on by whole rows before it is divided.
    const Expr own = lane();
    const Expr first = (index - (own * stride)) + (columns * tiling().width);
    const Expr row = (first / columns) - tiling().width;
    return place(row, first % columns) + own;
  }

  void visit(Id id, const ir::Node& node) override {
    if (!has_resource(node.op) || !strides_.contains(node.resource())) {
      copy(id, node);
    } else if (node.op == Op::length) {
      map(id, out().constant(node.type, source()[node.resource()].length));
    } else {
      ir::Ids operands = mapped(node.operands);
      operands[0] = place_of(node.resource(), node.operands[0]).id();
      map(id, out().access(node.op, node.resource(), std::move(operands)));
    }
  }

  std::map<ir::ResourceId, Weights> weights_;
  std::map<ir::ResourceId, std::int64_t> strides_;  // Of the arrays that are transposed.
};

}  // namespace

ir::Function transpose_shared_arrays(const ir::Function& function, const Tiling& tiling) {
  if (std::ranges::count(function.resources, ir::Space::shared, &ir::Resource::space) == 0) return function;
  SharedTransposer transposer(function, tiling);
  return transposer.is_needed() ? transposer.run() : function;
}

}  // namespace kiln::codegen::cpu
