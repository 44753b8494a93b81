#include "codegen/targets/cpu/emit/bindings.hpp"

#include "codegen/targets/cpu/emit/operations.hpp"

namespace kiln::codegen::cpu {

using ir::Id;
using llvm::Value;

namespace {

// LLVM would align a vector to its whole size, which may be more than the scratch has.
llvm::Align slot_alignment(const LlvmBuilder& b, llvm::Type* type) {
  return std::min(b.GetInsertBlock()->getDataLayout().getABITypeAlign(type), llvm::Align(kCpuScratchAlignment));
}

}  // namespace

Value* Bindings::slot(Id value, std::uint32_t part) {
  Frame& frame = group_->frame();
  const Plan& plan = group_->plan();
  const bool is_bound = info(plan.function[value].op).form == ir::Form::bound;
  if (is_bound && !plan.schedule.is_cube_level(plan.structure.parent(value))) {
    Parts& variables = variables_[value];
    while (variables.size() <= part) variables.push_back(frame.add_variable(frame.type_of(value)));
    return variables[part];
  }
  return plan.schedule.home(value) == Home::cube ? frame.cube_slot(value)
                                                 : frame.plane_slot(value, group_->plane(part));
}

Value* Bindings::load(Id value, std::uint32_t part) {
  llvm::Type* type = group_->frame().type_of(value);
  return b_->CreateAlignedLoad(type, slot(value, part), slot_alignment(*b_, type));
}

void Bindings::store(Id value, std::uint32_t part, Value* contents) {
  b_->CreateAlignedStore(contents, slot(value, part), slot_alignment(*b_, contents->getType()));
}

void Bindings::fetch(Id value) {
  if (group_->has(value)) return;
  const Home home = group_->plan().schedule.home(value);
  if (home == Home::recomputed) {
    for (const Id operand : group_->plan().function[value].operands) fetch(operand);
    emit_operation(*group_, value);
  } else if (home == Home::saved) {
    llvm::Type* type = group_->frame().type_of(value);
    Parts parts;
    for (std::uint32_t part = 0; part < parts_of(value); ++part) {
      Value* address = group_->frame().plane_slot(value, group_->plane(part));
      parts.push_back(b_->CreateAlignedLoad(type, address, slot_alignment(*b_, type)));
    }
    group_->define(value, std::move(parts));
  }
}

void Bindings::save(Id value) {
  if (group_->plan().schedule.home(value) != Home::saved) return;
  for (std::uint32_t part = 0; part < group_->size(); ++part) {
    Value* contents = group_->held(value, part);
    b_->CreateAlignedStore(contents, group_->frame().plane_slot(value, group_->plane(part)),
                           slot_alignment(*b_, contents->getType()));
  }
}

void Bindings::send(Transfer transfer, bool blend) {
  const auto [receiver, value] = transfer;
  const Shape& shape = group_->plan().shapes[receiver];
  for (std::uint32_t part = 0; part < parts_of(receiver); ++part) {
    Value* contents = shape.varying ? group_->wide(value, part) : group_->held(value, part);
    if (blend) {
      Value* takes = shape.varying
                         ? group_->lanes().spread(group_->mask.parts[part], group_->plan().function[value].type.lanes)
                         : group_->is_active(part, shape.level);
      contents = b_->CreateSelect(takes, contents, load(receiver, part));
    }
    store(receiver, part, contents);
  }
}

void Bindings::receive(std::span<const Id> bound) {
  for (const Id value : bound) {
    Parts parts;
    for (std::uint32_t part = 0; part < parts_of(value); ++part) parts.push_back(load(value, part));
    group_->define(value, std::move(parts));
  }
}

void Bindings::zero(std::span<const Id> bound) {
  for (const Id value : bound) {
    Value* nothing = llvm::Constant::getNullValue(group_->frame().type_of(value));
    for (std::uint32_t part = 0; part < parts_of(value); ++part) store(value, part, nothing);
  }
}

}  // namespace kiln::codegen::cpu
