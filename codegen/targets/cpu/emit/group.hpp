#pragma once

#include <unordered_map>

#include "codegen/targets/cpu/emit/frame.hpp"
#include "codegen/targets/cpu/emit/lanes.hpp"
#include "codegen/targets/cpu/emit/memory.hpp"
#include "codegen/targets/cpu/emit/plane_loop.hpp"

namespace kiln::codegen::cpu {

// One LLVM value for each plane, or *part*, of a group. Planes with equal values share the same LLVM value.
using Parts = llvm::SmallVector<llvm::Value*, kMaxGroup>;

// Which units of a group are active: a vector of i1 for each plane.
struct Mask {
  Parts parts;
  bool live = true;  // At least one unit is known to be active.
};

// The planes that one iteration of a loop over planes runs together, with their instructions interleaved. It holds
// their positions, their masks and the LLVM values of the IR nodes that have been emitted.
class Group {
 public:
  // `first` is the number of the first plane, as an i64, and must be a multiple of `size`.
  Group(Frame& frame, llvm::Value* first, std::uint32_t size);

  // Makes a group of one plane, for emitting the values that are computed once for the cube.
  explicit Group(Frame& frame) : Group(frame, frame.builder().getInt64(0), 1) {}

  [[nodiscard]] Frame& frame() const { return *frame_; }
  [[nodiscard]] const Plan& plan() const { return frame_->plan(); }
  [[nodiscard]] LlvmBuilder& builder() const { return frame_->builder(); }
  [[nodiscard]] const Lanes& lanes() const { return lanes_; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(places_.size()); }

  [[nodiscard]] llvm::Value* plane(std::uint32_t part) const { return places_[part].plane; }
  [[nodiscard]] llvm::Value* unit_pos(std::uint32_t part, ir::Axis axis) const;  // Lane 0's position.

  [[nodiscard]] bool has(ir::Id value) const { return values_.contains(value); }
  void define(ir::Id value, Parts parts);

  // `held` returns a value as it is stored, with the type `Frame::type_of`. `wide` expands a uniform or an affine value
  // to a vector with a lane for each unit.
  [[nodiscard]] llvm::Value* held(ir::Id value, std::uint32_t part) const;
  [[nodiscard]] llvm::Value* wide(ir::Id value, std::uint32_t part) const;

  // Returns the indices that a plane's active units have in this value. The caller fills in the array and its type.
  [[nodiscard]] Addresses addresses(ir::Id index, std::uint32_t part) const;

  // Returns an i1 that says whether any unit is active: in the whole group for `Level::cube`, and otherwise in plane
  // `part`.
  [[nodiscard]] llvm::Value* is_active(std::uint32_t part, ir::Level level) const;

  // Returns how many copies of a value the group needs: one if it is uniform in the cube, or else one for each plane.
  [[nodiscard]] std::uint32_t distinct(ir::Level level) const { return level == ir::Level::cube ? 1 : size(); }

  Mask mask;

 private:
  struct Place {
    llvm::Value* plane;
    llvm::Value* x;
    llvm::Value* y;
    llvm::Value* z;
  };

  Frame* frame_;
  Lanes lanes_;
  llvm::SmallVector<Place, kMaxGroup> places_;
  std::unordered_map<ir::Id, Parts> values_;
};

}  // namespace kiln::codegen::cpu
