#include "codegen/emit/llvm/gpu_emitter.hpp"

#include <fmt/format.h>
#include <llvm/IR/Module.h>

#include <unordered_map>

#include "codegen/emit/llvm/debug_lines.hpp"
#include "codegen/emit/llvm/gpu_memory.hpp"
#include "codegen/emit/llvm/target_machine.hpp"
#include "codegen/emit/llvm/versions.hpp"
#include "ir/analysis/structure.hpp"

namespace kiln::codegen {
namespace {

using ir::Id;
using ir::Op;
using llvm::BasicBlock;
using llvm::Value;

class Emitter {
 public:
  Emitter(const GpuKernel& kernel, const GpuIntrinsics& intrinsics, llvm::Module& module)
      : kernel_(&kernel),
        function_(&kernel.function),
        intrinsics_(&intrinsics),
        structure_(kernel.function),
        b_(module.getContext(), llvm::InstSimplifyFolder(module.getDataLayout())),
        memory_(kernel, intrinsics, module, b_),
        values_(kernel.function.nodes.size()) {
    if (kernel.options.source_lines) lines_.emplace(*b_.GetInsertBlock()->getParent(), kernel.function);
  }

  void emit_region(ir::RegionId region) {
    for (const Id id : (*function_)[region].nodes) {
      const ir::Node& node = (*function_)[id];
      if (lines_) b_.SetCurrentDebugLocation(lines_->at(node.location));
      if (node.op == Op::if_) {
        emit_if(id, node);
      } else if (node.op == Op::loop) {
        emit_loop(id, node);
      } else if (node.op == Op::return_) {
        b_.CreateRetVoid();
      } else if (is_jump(node.op)) {
        const Targets& targets = targets_.at(structure_.target(id));
        llvm::Instruction* branch =
            jump(node.op == Op::continue_ ? targets.next_trip : targets.exit, operands_of(node));
        if (node.op == Op::continue_) branch->setMetadata(llvm::LLVMContext::MD_loop, targets.hint);
      } else {
        values_[id] = value_of(node);
      }
    }
  }

 private:
  // A block that takes values. They pass through variables: the builder would fold a phi that is not yet complete.
  struct Join {
    BasicBlock* block = nullptr;
    std::vector<llvm::AllocaInst*> slots;
  };

  struct Targets {
    Join exit;
    Join next_trip;
    llvm::MDNode* hint = nullptr;
  };

  using Values = llvm::SmallVector<Value*, 4>;

  [[nodiscard]] Values operands_of(const ir::Node& node) const {
    Values operands;
    for (const Id operand : node.operands) operands.push_back(values_[operand]);
    return operands;
  }

  llvm::Type* type_of(ir::Type type) { return vector_type(lane_type(b_.getContext(), type), type.lanes); }
  BasicBlock* add_block(const char* name) {
    return BasicBlock::Create(b_.getContext(), name, b_.GetInsertBlock()->getParent());
  }

  Join add_join(const char* name, std::span<const Id> received) {
    Join join{add_block(name)};
    BasicBlock& entry = join.block->getParent()->getEntryBlock();
    llvm::IRBuilder<> at_entry(&entry, entry.begin());
    for (const Id id : received) join.slots.push_back(at_entry.CreateAlloca(type_of((*function_)[id].type)));
    return join;
  }

  llvm::Instruction* jump(const Join& join, const Values& values) {
    for (std::size_t slot = 0; slot < values.size(); ++slot) b_.CreateStore(values[slot], join.slots[slot]);
    return b_.CreateBr(join.block);
  }

  void enter(const Join& join, std::span<const Id> received) {
    join.block->moveAfter(b_.GetInsertBlock());
    b_.SetInsertPoint(join.block);
    for (std::size_t slot = 0; slot < received.size(); ++slot) {
      values_[received[slot]] = b_.CreateLoad(join.slots[slot]->getAllocatedType(), join.slots[slot]);
    }
  }

  void emit_if(Id id, const ir::Node& node) {
    const std::array arms{add_block("then"), add_block("else")};
    const Join& exit = targets_[id].exit = add_join("merge", node.results);
    b_.CreateCondBr(values_[node.operands[0]], arms[0], arms[1]);
    for (std::size_t arm = 0; arm < 2; ++arm) {
      enter({arms[arm]}, {});
      emit_region(node.regions[arm]);
    }
    enter(exit, node.results);
  }

  llvm::MDNode* unroll_hint(std::uint64_t factor) {
    if (factor == 0) return nullptr;
    llvm::LLVMContext& context = b_.getContext();
    const bool is_count = factor > 1 && factor != ir::kUnrollFully;
    llvm::SmallVector<llvm::Metadata*> request{llvm::MDString::get(context, is_count      ? "llvm.loop.unroll.count"
                                                                            : factor == 1 ? "llvm.loop.unroll.disable"
                                                                                          : "llvm.loop.unroll.enable")};
    if (is_count) request.push_back(llvm::ConstantAsMetadata::get(b_.getInt32(static_cast<std::uint32_t>(factor))));
    llvm::MDNode* hint = llvm::MDNode::getDistinct(context, {nullptr, llvm::MDNode::get(context, request)});
    hint->replaceOperandWith(0, hint);
    return hint;
  }

  void emit_loop(Id id, const ir::Node& node) {
    const Targets& targets = targets_[id] = {add_join("done", node.results),
                                             add_join("loop", function_->arguments(node)), unroll_hint(node.immediate)};
    jump(targets.next_trip, operands_of(node));
    enter(targets.next_trip, function_->arguments(node));
    emit_region(node.regions[0]);
    enter(targets.exit, node.results);
  }

  Value* guarded_access(const ir::Node& node, const Values& operands) {
    if (node.guard() == Id::none || kernel_->picks_address(node)) return memory_.access(node, operands);
    BasicBlock* before = b_.GetInsertBlock();
    BasicBlock* allowed = add_block("in_bounds");
    BasicBlock* after = add_block("accessed");
    b_.CreateCondBr(values_[node.guard()], allowed, after);
    enter({allowed}, {});
    Value* value = memory_.access(node, operands);
    BasicBlock* accessing = b_.GetInsertBlock();
    b_.CreateBr(after);
    enter({after}, {});
    if (value == nullptr) return nullptr;
    llvm::PHINode* result = b_.CreatePHI(value->getType(), 2);
    result->addIncoming(value, accessing);
    result->addIncoming(llvm::Constant::getNullValue(value->getType()), before);
    return result;
  }

  // The hardware moves 32 bits at a time.
  Value* shuffle(const ir::Node& node, Value* value, Value* amount) {
    const ir::Type type = node.type;
    llvm::Type* integer = b_.getIntNTy(type.width());
    Value* bits = b_.CreateBitCast(value, integer);
    const auto move = [&](Value* part) {
      return b_.CreateZExtOrTrunc(
          intrinsics_->shuffle(b_, node.op, b_.CreateZExtOrTrunc(part, b_.getInt32Ty()), amount), integer);
    };
    Value* moved = move(bits);
    if (type.width() == 64) moved = b_.CreateOr(moved, b_.CreateShl(move(b_.CreateLShr(bits, 32)), 32));
    return b_.CreateBitCast(moved, value->getType());
  }

  // The intrinsic's parameters take the operands' words in order. Any that are left over choose its plain form.
  Value* matrix_product(const ir::Node& node, const Values& operands) {
    const ir::MatrixInstruction& instruction = kernel_->matrix_instructions[node.immediate];
    const llvm::Intrinsic::ID id = llvm_versions::find_intrinsic(instruction.intrinsic);
    if (id == llvm::Intrinsic::not_intrinsic)
      fail(*function_, node.location,
           fmt::format("this product needs {}, which {} does not have", instruction.intrinsic, llvm_identity()));
    llvm::SmallVector<llvm::Type*> overloads;
    if (llvm::Intrinsic::isOverloaded(id)) {
      llvm::Type* input = instruction.shape.input == ir::Scalar::f16 ? b_.getHalfTy() : b_.getInt16Ty();
      overloads = {type_of(node.type), vector_type(input, 2U * (*function_)[node.operands[0]].type.lanes)};
    }
    llvm::Function* callee = llvm_versions::declare_intrinsic(*b_.GetInsertBlock()->getModule(), id, overloads);
    Values arguments;
    for (std::size_t index = 0; index < operands.size(); ++index) {
      const bool is_whole =
          !operands[index]->getType()->isVectorTy() ||
          callee->getArg(static_cast<unsigned>(arguments.size()))->getType()->getPrimitiveSizeInBits() > 32;
      for (std::uint32_t word = 0; word < (is_whole ? 1U : (*function_)[node.operands[index]].type.lanes); ++word) {
        llvm::Type* wanted = callee->getArg(static_cast<unsigned>(arguments.size()))->getType();
        arguments.push_back(
            b_.CreateBitCast(is_whole ? operands[index] : b_.CreateExtractElement(operands[index], word), wanted));
      }
    }
    arguments.resize(callee->arg_size(), b_.getInt32(0));
    Value* result = b_.CreateCall(callee, arguments);
    if (result->getType()->isVectorTy()) return result;
    Value* line = operands[2];
    for (std::uint32_t lane = 0; lane < node.type.lanes; ++lane)
      line = b_.CreateInsertElement(line, b_.CreateExtractValue(result, lane), lane);
    return line;
  }

  Value* elementwise(const ir::Node& node, const Values& operands) {
    const ir::Type from = (*function_)[node.operands.back()].type;
    if (from.is_float() && (node.op == Op::min || node.op == Op::max)) {
      return b_.CreateBinaryIntrinsic(llvm_versions::float_extreme(node.op == Op::min), operands[0], operands[1]);
    }
    Value* own = intrinsics_->own_function(b_, node, operands);
    return own != nullptr ? own : emit_elementwise(b_, node.op, from, node.type, operands);
  }

  Value* value_of(const ir::Node& node) {
    const Values operands = operands_of(node);
    if (is_access(node.op)) return guarded_access(node, operands);
    if (info(node.op).form == ir::Form::shuffle) return shuffle(node, operands[0], operands[1]);
    const auto spread = [&](Value* scalar) {
      return node.type.is_line() ? b_.CreateVectorSplat(node.type.lanes, scalar) : scalar;
    };
    switch (node.op) {
      case Op::constant: return spread(lane_constant(b_.getContext(), node.type, node.immediate));
      case Op::read:
      case Op::length: return memory_.query(node);
      case Op::unit_pos:
      case Op::cube_pos:
      case Op::cube_count:
        return intrinsics_->position(b_, node.op, node.axis() == ir::Axis::linear ? 0 : node.immediate);
      case Op::splat: return spread(operands[0]);
      case Op::extract:
        return operands[0]->getType()->isVectorTy() ? b_.CreateExtractElement(operands[0], operands[1]) : operands[0];
      case Op::insert:
        return node.type.is_line() ? b_.CreateInsertElement(operands[0], operands[2], operands[1]) : operands[2];
      case Op::sync_cube:
      case Op::sync_plane: intrinsics_->barrier(b_, node.op); return nullptr;
      case Op::fence_cube: intrinsics_->fence(b_, ir::Space::shared); return nullptr;
      case Op::fence_device: intrinsics_->fence(b_, ir::Space::buffer); return nullptr;
      case Op::plane_mma: return matrix_product(node, operands);
      case Op::plane_ballot: return b_.CreateZExt(intrinsics_->ballot(b_, operands[0]), b_.getInt64Ty());
      default: return elementwise(node, operands);
    }
  }

  const GpuKernel* kernel_;
  const ir::Function* function_;
  const GpuIntrinsics* intrinsics_;
  ir::Structure structure_;
  LlvmBuilder b_;
  GpuMemory memory_;
  ir::NodeTable<Value*> values_;
  std::unordered_map<Id, Targets> targets_;
  std::optional<DebugLines> lines_;
};

}  // namespace

void emit_gpu_kernel(const GpuKernel& kernel, const GpuIntrinsics& intrinsics, llvm::Module& module) {
  Emitter(kernel, intrinsics, module).emit_region(ir::RegionId::body);
  if (kernel.interior_entry) emit_gpu_kernel(*kernel.interior_entry, intrinsics, module);
}

}  // namespace kiln::codegen
