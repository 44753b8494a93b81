#pragma once

#include "codegen/targets/cpu/plan/shapes.hpp"
#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen::cpu {

// The base of the CPU's own passes, which look at how their source's values differ between lanes.
class ShapedRewriter : public ir::Rewriter {
 public:
  ShapedRewriter(const ir::Function& function, const Tiling& tiling)
      : Rewriter(function), structure_(function), shapes_(find_shapes(function, structure_, tiling)), tiling_(tiling) {}

 protected:
  [[nodiscard]] const ir::Structure& structure() const { return structure_; }
  [[nodiscard]] const Shape& shape(ir::Id value) const { return shapes_[value]; }
  [[nodiscard]] const Tiling& tiling() const { return tiling_; }
  [[nodiscard]] std::uint32_t size(ir::Id id) const { return structure_.last(id) - structure_.position(id); }

  ir::Expr value_of(ir::Id old_value) { return {out(), mapped(old_value)}; }

  // The unit's place in its row of planes, and in its plane, as a u32.
  ir::Expr position_in_row();
  ir::Expr lane() { return position_in_row() & (tiling_.width - 1); }

  // Whether a value that is used at or after `place` could be computed just before it, by a few pure nodes. If so,
  // `compute_before` adds those nodes.
  [[nodiscard]] bool is_computable_before(ir::Id place, ir::Id value, int depth = kMaxSliceDepth) const;
  ir::Expr compute_before(ir::Id place, ir::Id value);

  // Whether a barrier would put the planes of a long row in order, at little cost in memory. With barriers, each plane
  // of a cube needs its own copy of the local arrays.
  [[nodiscard]] bool can_add_barrier() const;

  // Adds a `for` like this one, that starts from other values and gives the loop's results.
  void copy_rest(ir::Id loop, ir::Ids carried, ir::Id begin);

 private:
  static constexpr int kMaxSliceDepth = 7;

  ir::Structure structure_;
  ir::NodeTable<Shape> shapes_;
  Tiling tiling_;
};

}  // namespace kiln::codegen::cpu
