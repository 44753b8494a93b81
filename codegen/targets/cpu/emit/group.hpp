#pragma once

#include <unordered_map>

#include "codegen/targets/cpu/emit/frame.hpp"
#include "codegen/targets/cpu/emit/lanes.hpp"
#include "codegen/targets/cpu/emit/plane_loop.hpp"

namespace kiln::codegen::cpu {

// An LLVM value for each plane of a group. Planes that agree share one.
using Parts = llvm::SmallVector<llvm::Value*, kMaxGroup>;

// The units of a group that are running.
struct Mask {
  Parts parts;
  bool live = true;  // At least one is sure to be.
};

// The planes that one trip of a plane loop runs together: where they are, which units are active, and their values.
class Group {
 public:
  // `first` is the first plane's number, an i64 that `size` divides.
  Group(Frame& frame, llvm::Value* first, std::uint32_t size);

  // For what is at home in the cube.
  explicit Group(Frame& frame) : Group(frame, frame.builder().getInt64(0), 1) {}

  [[nodiscard]] Frame& frame() const { return *frame_; }
  [[nodiscard]] const Plan& plan() const { return frame_->plan(); }
  [[nodiscard]] LlvmBuilder& builder() const { return frame_->builder(); }
  [[nodiscard]] const Lanes& lanes() const { return lanes_; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(places_.size()); }

  [[nodiscard]] llvm::Value* plane(std::uint32_t part) const { return places_[part].plane; }
  [[nodiscard]] llvm::Value* unit_pos(std::uint32_t part, ir::Axis axis) const;  // Of lane 0.

  [[nodiscard]] bool has(ir::Id value) const { return values_.contains(value); }
  void define(ir::Id value, Parts parts);

  // A value as `Frame::type_of` holds it, and as a vector whatever its shape.
  [[nodiscard]] llvm::Value* held(ir::Id value, std::uint32_t part) const;
  [[nodiscard]] llvm::Value* wide(ir::Id value, std::uint32_t part) const;

  // Whether any unit is active among those that share a value of this level with the part's.
  [[nodiscard]] llvm::Value* is_active(std::uint32_t part, ir::Level level) const;

  // How many of the parts need a value of this level of their own.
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
