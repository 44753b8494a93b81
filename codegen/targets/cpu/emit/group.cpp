#include "codegen/targets/cpu/emit/group.hpp"

#include <kiln/support/error.hpp>

namespace kiln::codegen::cpu {

using llvm::Value;

Group::Group(Frame& frame, Value* first, std::uint32_t size)
    : frame_(&frame), lanes_(frame.builder(), frame.plan().tiling.width) {
  LlvmBuilder& b = builder();
  const Tiling& tiling = plan().tiling;
  const std::uint32_t per_row = tiling.planes_per_row();
  Value* plane = b.CreateTrunc(first, b.getInt32Ty());
  const bool one_row = tiling.planes() == per_row;
  Value* row = one_row ? b.getInt32(0) : b.CreateUDiv(plane, b.getInt32(per_row));
  Value* column = size % per_row == 0 ? b.getInt32(0) : one_row ? plane : b.CreateURem(plane, b.getInt32(per_row));
  Value* x = b.CreateMul(column, b.getInt32(tiling.width));
  Value* y = tiling.rows_z == 1 ? row : b.CreateURem(row, b.getInt32(tiling.rows_y));
  Value* z = tiling.rows_z == 1 ? b.getInt32(0) : b.CreateUDiv(row, b.getInt32(tiling.rows_y));
  for (std::uint32_t part = 0; part < size; ++part) {
    const Place place{b.CreateAdd(first, b.getInt64(part)), b.CreateAdd(x, b.getInt32(part % per_row * tiling.width)),
                      b.CreateAdd(y, b.getInt32(part / per_row)), z};
    places_.push_back(place);
    Value* room = b.CreateSub(b.getInt32(tiling.row_length), place.x);
    mask.parts.push_back(tiling.is_ragged() ? b.CreateICmpULT(lanes_.ramp(b.getInt32Ty()), lanes_.repeat(room))
                                            : lanes_.all(true));
  }
}

Value* Group::unit_pos(std::uint32_t part, ir::Axis axis) const {
  const Place& place = places_[part];
  if (axis == ir::Axis::y) return place.y;
  return axis == ir::Axis::z ? place.z : place.x;
}

void Group::define(ir::Id value, Parts parts) {
  if (plan().schedule.home(value) == Home::cube) frame_->cube_values[value] = parts.front();
  parts.resize(size(), parts.front());
  values_[value] = std::move(parts);
}

Value* Group::held(ir::Id value, std::uint32_t part) const {
  if (plan().schedule.home(value) == Home::cube) return frame_->cube_values[value];
  const auto found = values_.find(value);
  if (found == values_.end()) support::internal_error("a value was not brought into the phase that uses it");
  return found->second[part];
}

Value* Group::wide(ir::Id value, std::uint32_t part) const {
  const Shape& shape = plan().shapes[value];
  Value* own = held(value, part);
  if (shape.varying) return own;
  Value* vector = lanes_.repeat(own);
  return shape.is_uniform() ? vector : builder().CreateAdd(vector, lanes_.ramp(own->getType(), *shape.stride));
}

Addresses Group::addresses(ir::Id index, std::uint32_t part) const {
  const Shape& spacing = plan().shapes[index];
  Value* indices = wide(index, part);
  if (spacing.varying) return {nullptr, {}, indices, lanes_.unit(indices, 0), {}, mask.parts[part]};
  return {nullptr, {}, indices, held(index, part), spacing.stride, mask.parts[part]};
}

Value* Group::is_active(std::uint32_t part, ir::Level level) const {
  const bool whole_group = level == ir::Level::cube || size() == 1;
  if (!whole_group) return lanes_.any(mask.parts[part]);
  if (mask.live) return builder().getTrue();
  Value* either = lanes_.all(false);
  for (Value* own : mask.parts) either = builder().CreateOr(either, own);
  return lanes_.any(either);
}

}  // namespace kiln::codegen::cpu
