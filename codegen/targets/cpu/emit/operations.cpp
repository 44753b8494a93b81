#include "codegen/targets/cpu/emit/operations.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <algorithm>

#include "codegen/emit/llvm/versions.hpp"
#include "codegen/targets/cpu/emit/access.hpp"
#include "codegen/targets/cpu/emit/bundled_access.hpp"
#include "codegen/targets/cpu/emit/fences.hpp"
#include "codegen/targets/cpu/emit/packed_dot.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;
using llvm::Value;

// Vector units have no integer division, but the quotient of 32-bit integers is exact in f64.
Value* divide_as_floats(LlvmBuilder& b, Op op, ir::Type type, Value* dividend, Value* divisor) {
  const ir::Type real = type.width() <= 16 ? ir::kF32 : ir::kF64;
  Value* top = emit_elementwise(b, Op::cast, type, real, {dividend});
  Value* ratio = b.CreateFDiv(top, emit_elementwise(b, Op::cast, type, real, {divisor}));
  Value* quotient = emit_elementwise(b, Op::cast_in_range, real, type, {ratio});
  return op == Op::div ? quotient : b.CreateSub(dividend, b.CreateMul(quotient, divisor));
}

// x86 multiplies the even 32-bit lanes into 64 bits. LLVM would widen and narrow all the lanes, which takes twice as
// long.
Value* unsigned_high_products(LlvmBuilder& b, Value* x, Value* y) {
  const std::uint32_t count = Lanes::count(x);
  llvm::Type* pairs = vector_type(b.getInt64Ty(), count / 2);
  const auto products = [&](bool of_odd) {
    const auto half = [&](Value* all) {
      Value* both = b.CreateBitCast(all, pairs);
      return of_odd ? b.CreateLShr(both, 32) : b.CreateAnd(both, UINT32_MAX);
    };
    Value* left = half(x);
    return b.CreateBitCast(b.CreateMul(left, half(y)), x->getType());
  };
  Value* even = products(false);
  return Lanes(b, count).shuffle(even, products(true), count,
                                 [&](std::uint32_t lane) { return (lane | 1) + (lane % 2 * count); });
}

Value* refined_rsqrt(LlvmBuilder& b, Value* x) {
  llvm::Type* type = x->getType();
  const std::uint32_t count = Lanes::count(x);
  const llvm::Intrinsic::ID estimate = count == 16  ? llvm::Intrinsic::x86_avx512_rsqrt14_ps_512
                                       : count == 8 ? llvm::Intrinsic::x86_avx512_rsqrt14_ps_256
                                                    : llvm::Intrinsic::x86_avx512_rsqrt14_ps_128;
  Value* one = llvm::ConstantFP::get(type, 1);
  Value* every_lane = llvm::Constant::getAllOnesValue(b.getIntNTy(std::max(count, 8U)));
  Value* y = llvm_versions::call_intrinsic(b, estimate, {x, llvm::Constant::getNullValue(type), every_lane});
  Value* error = b.CreateIntrinsic(llvm::Intrinsic::fma, {type}, {b.CreateFNeg(b.CreateFMul(x, y)), y, one});
  // For 0 and infinity the error is NaN and the estimate is exact, which a finite error keeps.
  error = b.CreateSelect(b.CreateFCmpOLT(error, one), error, one);
  return b.CreateIntrinsic(llvm::Intrinsic::fma, {type}, {b.CreateFMul(y, llvm::ConstantFP::get(type, 0.5)), error, y});
}

// One node, for one plane.
class Operation {
 public:
  Operation(Group& group, Id id, std::uint32_t part)
      : group_(&group), b_(&group.builder()), node_(&group.plan().function[id]), id_(id), part_(part) {}

  [[nodiscard]] Value* emit() const {
    Frame& frame = group_->frame();
    const Op op = node_->op;
    if (!shape().varying && node_->type.is_integer() && shape().zeros >= node_->type.width()) {
      return llvm::Constant::getNullValue(frame.type_of(id_));
    }
    if (is_elementwise(op)) return elementwise();
    const auto axis = static_cast<std::size_t>(node_->axis());
    switch (op) {
      case Op::constant:
        return lanes().spread(lane_constant(b_->getContext(), node_->type, node_->immediate), node_->type.lanes);
      case Op::read:
      case Op::length: return from_word(frame.word(node_->resource()));
      case Op::unit_pos: return group_->unit_pos(part_, node_->axis());
      case Op::cube_pos: return frame.cube_pos[axis];
      case Op::cube_count: return frame.cube_count[axis];
      case Op::splat: return lanes().spread(operand(0), node_->type.lanes);
      case Op::extract: return extract();
      case Op::insert: return insert();
      case Op::plane_ballot:
        return b_->CreateZExt(lanes().bits(b_->CreateAnd(wide(0), group_->mask.parts[part_])), b_->getInt64Ty());
      case Op::plane_broadcast:
      case Op::plane_shuffle: return shuffle();
      default: support::internal_error(fmt::format("{} reached the CPU emitter unexpanded", info(op).name));
    }
  }

 private:
  [[nodiscard]] const Shape& shape() const { return group_->plan().shapes[id_]; }
  [[nodiscard]] const Lanes& lanes() const { return group_->lanes(); }
  [[nodiscard]] ir::Type type_of(std::size_t index) const {
    return group_->plan().function[node_->operands[index]].type;
  }
  [[nodiscard]] Value* held(std::size_t index) const { return group_->held(node_->operands[index], part_); }
  [[nodiscard]] Value* wide(std::size_t index) const { return group_->wide(node_->operands[index], part_); }
  [[nodiscard]] Value* operand(std::size_t index) const { return shape().varying ? wide(index) : held(index); }

  [[nodiscard]] Value* from_word(Value* word) const {
    const ir::Resource& resource = group_->plan().function[node_->resource()];
    llvm::Type* type = group_->frame().type_of(id_);
    if (!resource.is_parameter()) return llvm::ConstantInt::get(type, resource.length);
    return b_->CreateBitCast(b_->CreateTrunc(word, b_->getIntNTy(node_->type.width())), type);
  }

  [[nodiscard]] Value* condition() const {
    if (type_of(0).is_line()) return operand(0);
    if (group_->plan().shapes[node_->operands[0]].is_uniform()) return held(0);
    return lanes().spread(wide(0), node_->type.lanes);
  }

  [[nodiscard]] Value* elementwise() const {
    const Op op = node_->op;
    llvm::SmallVector<Value*, 3> operands;
    for (std::size_t index = 0; index < node_->operands.size(); ++index) {
      operands.push_back(op == Op::select && index == 0 ? condition() : operand(index));
    }
    const ir::Type from = type_of(operands.size() - 1);
    if (op == Op::packed_dot) return emit_packed_dot(group_->frame(), from.is_signed(), operands);
    const std::uint32_t count = Lanes::count(operands.back());
    if ((op == Op::div || op == Op::rem) && from.is_integer() && from.width() <= 32 && count > 1 &&
        !llvm::isa<llvm::Constant>(operands[1])) {
      return divide_as_floats(*b_, op, from, operands[0], operands[1]);
    }
    if (op == Op::mul_hi && from.scalar == ir::Scalar::u32 && count % 4 == 0 &&
        group_->plan().target.isa().multiplies_even_lanes)
      return unsigned_high_products(*b_, operands[0], operands[1]);
    if (op == Op::rsqrt && from.scalar == ir::Scalar::f32 && (count == 4 || count == 8 || count == 16) &&
        group_->plan().target.isa().has_rsqrt14 && group_->plan().function.math != Math::strict) {
      return refined_rsqrt(*b_, operands[0]);
    }
    Value* result = emit_elementwise(*b_, op, from, node_->type, operands);
    // LLVM would turn the magnitude of a difference of widened bytes into a minimum, a maximum and a subtraction.
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(result);
        call != nullptr && op == Op::abs && from.is_signed() && call != operands[0])
      Fences().add(call->getArgOperandUse(0));
    return result;
  }

  [[nodiscard]] std::uint32_t chosen_lane() const {
    return static_cast<std::uint32_t>(group_->plan().function.constant(node_->operands[1]).value());
  }

  [[nodiscard]] Value* extract() const {
    const std::uint32_t size = type_of(0).lanes;
    if (size == 1) return operand(0);
    if (!shape().varying) return b_->CreateExtractElement(held(0), chosen_lane());
    return lanes().shuffle(wide(0), nullptr, lanes().width(),
                           [&](std::uint32_t unit) { return (unit * size) + chosen_lane(); });
  }

  [[nodiscard]] Value* insert() const {
    const std::uint32_t size = node_->type.lanes;
    if (size == 1) return operand(2);
    if (!shape().varying) return b_->CreateInsertElement(held(0), held(2), chosen_lane());
    const std::uint32_t count = size * lanes().width();
    Value* line = wide(0);
    return lanes().shuffle(line, lanes().spread(wide(2), size), count,
                           [&](std::uint32_t lane) { return lane % size == chosen_lane() ? count + lane : lane; });
  }

  [[nodiscard]] Value* shuffle() const {
    Value* vector = wide(0);
    // A unit that does not exist may ask for any lane.
    Value* sources = b_->CreateAnd(wide(1), lanes().width() - 1);
    if (!shape().varying) return b_->CreateExtractElement(vector, lanes().unit(sources, 0));
    if (auto* order = llvm::dyn_cast<llvm::Constant>(sources)) {
      return b_->CreateShuffleVector(vector, llvm::PoisonValue::get(vector->getType()), order);
    }
    // LLVM turns this into one variable permutation. With AVX-512, it aborts on some whose lanes are narrower than the
    // indices.
    llvm::Type* type = vector->getType();
    if (node_->type.width() < 32) vector = b_->CreateZExt(vector, type->getWithNewBitWidth(32));
    llvm::SmallVector<Value*> units;
    for (std::uint32_t lane = 0; lane < lanes().width(); ++lane) {
      units.push_back(b_->CreateExtractElement(vector, lanes().unit(sources, lane)));
    }
    return b_->CreateTrunc(lanes().join(units), type);
  }

  Group* group_;
  LlvmBuilder* b_;
  const ir::Node* node_;
  Id id_;
  std::uint32_t part_;
};

// Planes in one row have the same y, and planes in one column the same x, so much of their work is the same.
bool has_same_inputs(const Group& group, const ir::Node& node, std::uint32_t part, std::uint32_t other) {
  if (node.op == Op::unit_pos || info(node.op).effect == ir::Effect::writes) return false;
  if (is_access(node.op) && group.plan().function[node.resource()].space == ir::Space::local) return false;
  if (!is_pure(node.op) && group.mask.parts[part] != group.mask.parts[other]) return false;
  return std::ranges::all_of(node.operands,
                             [&](Id value) { return group.held(value, part) == group.held(value, other); });
}

}  // namespace

void emit_operation(Group& group, Id id) {
  const ir::Node& node = group.plan().function[id];
  group.frame().set_location(node.location);
  if (node.op == Op::sync_plane || node.op == Op::fence_cube) return;  // One thread runs the cube, a plane in step.
  if (node.op == Op::fence_device) {
    group.builder().CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    return;
  }
  const Plan& plan = group.plan();
  if (const Bundle* bundle = plan.bundles.find(id)) {
    emit_bundled_access(group, id, *bundle);
    return;
  }
  if (group.size() > 1 && plan.is_counter_update(id)) {
    emit_atomic_of_group(group, id);
    return;
  }
  const bool has_value = !node.type.is_none();
  Parts parts;
  for (std::uint32_t part = 0; part < (has_value ? group.distinct(group.plan().shapes[id].level) : group.size());
       ++part) {
    std::uint32_t twin = 0;
    while (twin < part && !has_same_inputs(group, node, part, twin)) ++twin;
    if (twin < part) {
      parts.push_back(parts[twin]);
    } else {
      const bool touches_memory = is_access(node.op) || node.op == Op::clear;
      parts.push_back(touches_memory ? emit_access(group, id, part) : Operation(group, id, part).emit());
    }
  }
  if (has_value) group.define(id, std::move(parts));
}

}  // namespace kiln::codegen::cpu
