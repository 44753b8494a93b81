#include "codegen/emit/llvm/gpu_memory.hpp"

#include <llvm/IR/Module.h>

#include "codegen/emit/resource_facts.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using llvm::AtomicRMWInst;
using llvm::Value;
using Kind = ArgumentLayout::Kind;

constexpr llvm::Align kArrayAlignment = llvm::Align::Constant<16>();
constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;

AtomicRMWInst::BinOp instruction_of(Op op, ir::Type type) {
  switch (op) {
    case Op::atomic_add: return type.is_float() ? AtomicRMWInst::FAdd : AtomicRMWInst::Add;
    case Op::atomic_sub: return type.is_float() ? AtomicRMWInst::FAdd : AtomicRMWInst::Sub;
    case Op::atomic_min: return type.is_signed() ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
    case Op::atomic_max: return type.is_signed() ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
    case Op::atomic_and: return AtomicRMWInst::And;
    case Op::atomic_or: return AtomicRMWInst::Or;
    case Op::atomic_xor: return AtomicRMWInst::Xor;
    case Op::atomic_swap: return AtomicRMWInst::Xchg;
    default: support::internal_error("LLVM has no instruction for this atomic");
  }
}

}  // namespace

GpuMemory::GpuMemory(const GpuKernel& kernel, const GpuIntrinsics& intrinsics, llvm::Module& module,
                     LlvmBuilder& builder)
    : kernel_(&kernel),
      intrinsics_(&intrinsics),
      b_(&builder),
      bases_(kernel.function.resources.size()),
      numbers_(kernel.function.resources.size()) {
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "entry", declare_entry(module)));
  declare_arrays(module);
}

llvm::Type* GpuMemory::stored_type(ir::Type type) const {
  return vector_type(lane_type(b_->getContext(), type.is_bool() ? type.as_unsigned() : type), type.lanes);
}

llvm::Function* GpuMemory::declare_entry(llvm::Module& module) {
  const std::vector<ArgumentLayout::Field>& fields = kernel_->arguments.fields;
  std::vector<llvm::Type*> types;
  for (const ArgumentLayout::Field& field : fields) {
    types.push_back(field.kind == Kind::address  ? b_->getPtrTy(kGlobalSpace)
                    : field.kind == Kind::length ? b_->getIntNTy(8 * field.bytes)
                                                 : stored_type(kernel_->function.resources[field.resource].type));
  }
  llvm::Function* entry = llvm::Function::Create(llvm::FunctionType::get(b_->getVoidTy(), types, false),
                                                 llvm::Function::ExternalLinkage, kernel_->symbol, module);
  entry->setDoesNotThrow();
  entry->setConvergent();
  intrinsics_->mark_kernel(*entry);
  for (llvm::Argument& argument : entry->args()) {
    const ArgumentLayout::Field& field = fields[argument.getArgNo()];
    const ir::ResourceId id{field.resource};
    argument.setName(resource_name(kernel_->function, id) + (field.kind == Kind::length ? "_len" : ""));
    (field.kind == Kind::address ? bases_ : numbers_)[id] = &argument;
    if (field.kind == Kind::address && kernel_->arrays[id].is_restricted) argument.addAttr(llvm::Attribute::NoAlias);
  }
  return entry;
}

void GpuMemory::declare_arrays(llvm::Module& module) {
  const auto add_shared = [&](llvm::Type* type, bool is_dynamic, const std::string& name) {
    // NOLINTNEXTLINE(*-owning-memory): the module owns it.
    auto* array = new llvm::GlobalVariable(
        module, type, false, is_dynamic ? llvm::GlobalValue::ExternalLinkage : llvm::GlobalValue::InternalLinkage,
        is_dynamic ? nullptr : llvm::UndefValue::get(type), "shared_" + safe_name(name), nullptr,
        llvm::GlobalValue::NotThreadLocal, kSharedSpace);
    array->setAlignment(kArrayAlignment);
    return array;
  };
  Value* dynamic =
      kernel_->shared_block ? add_shared(llvm::ArrayType::get(b_->getInt8Ty(), 0), true, "memory") : nullptr;
  for (std::uint32_t index = 0; index < kernel_->function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    const ir::Resource& array = kernel_->function[id];
    if (array.is_parameter() || !kernel_->arrays[id].is_used) continue;
    llvm::Type* type = llvm::ArrayType::get(stored_type(array.type.element()),
                                            std::uint64_t{std::max(array.length, 1U)} * array.type.lanes);
    if (array.space == ir::Space::table) {
      bases_[id] = add_table(module, array, kGlobalSpace);
    } else if (array.space == ir::Space::local) {
      llvm::AllocaInst* local = b_->CreateAlloca(type);
      local->setAlignment(llvm::Align(kernel_->arrays[id].alignment));
      bases_[id] = local;
    } else if (kernel_->shared_block) {
      bases_[id] = b_->CreatePtrAdd(dynamic, b_->getInt64(kernel_->shared_block->offsets[id]));
    } else {
      bases_[id] = add_shared(type, false, resource_name(kernel_->function, id));
    }
  }
}

Value* GpuMemory::query(const ir::Node& node) const {
  const ir::Resource& resource = kernel_->function[node.resource()];
  if (!resource.is_parameter()) return lane_constant(b_->getContext(), node.type, resource.length);
  Value* given = numbers_[node.resource()];
  if (node.type.is_bool()) return b_->CreateIsNotNull(given);
  return node.type.is_float() ? given : b_->CreateZExtOrTrunc(given, b_->getIntNTy(node.type.width()));
}

Value* GpuMemory::access(const ir::Node& node, llvm::ArrayRef<Value*> operands) const {
  const ir::Type type = kernel_->function[node.resource()].type;
  Value* base = bases_[node.resource()];
  if (kernel_->picks_address(node)) base = b_->CreateSelect(operands.back(), base, zeros(type));
  llvm::Type* index_type = b_->GetInsertBlock()->getDataLayout().getIndexType(base->getType());
  // An index that is used is within its array, whose length fits in 31 bits unless indices have 64.
  Value* index = operands[0]->getType()->getIntegerBitWidth() < index_type->getIntegerBitWidth()
                     ? b_->CreateZExt(operands[0], index_type, "", true)
                     : operands[0];
  // LLVM 22 crashes while it moves two local arrays to AMD's registers, if an element of one is the other's index.
  if (kernel_->function[node.resource()].space == ir::Space::local) index = b_->CreateFreeze(index);
  Value* pointer =
      b_->CreateGEP(llvm::ArrayType::get(b_->getInt8Ty(), type.bytes()), base, index, "", llvm::GEPNoWrapFlags::all());
  if (is_atomic(node.op)) return atomic(node, pointer, operands);
  const llvm::Align alignment(kernel_->arrays[node.resource()].alignment);
  if (node.op == Op::store) {
    b_->CreateAlignedStore(type.is_bool() ? b_->CreateZExt(operands[1], stored_type(type)) : operands[1], pointer,
                           alignment);
    return nullptr;
  }
  Value* loaded = b_->CreateAlignedLoad(stored_type(type), pointer, alignment);
  return type.is_bool() ? b_->CreateIsNotNull(loaded) : loaded;
}

Value* GpuMemory::zeros(ir::Type type) const {
  llvm::Module& module = *b_->GetInsertBlock()->getModule();
  llvm::Type* bytes =
      llvm::ArrayType::get(b_->getInt8Ty(), std::max<std::uint64_t>(type.bytes(), kArrayAlignment.value()));
  const std::string name = "zeros" + std::to_string(bytes->getArrayNumElements());
  return module.getOrInsertGlobal(name, bytes, [&] {
    // NOLINTNEXTLINE(*-owning-memory): the module owns it.
    auto* array = new llvm::GlobalVariable(module, bytes, true, llvm::GlobalValue::PrivateLinkage,
                                           llvm::Constant::getNullValue(bytes), name, nullptr,
                                           llvm::GlobalValue::NotThreadLocal, kGlobalSpace);
    array->setAlignment(kArrayAlignment);
    return array;
  });
}

Value* GpuMemory::atomic(const ir::Node& node, Value* pointer, llvm::ArrayRef<Value*> operands) const {
  const ir::Space space = kernel_->function[node.resource()].space;
  const auto scope = b_->getContext().getOrInsertSyncScopeID(intrinsics_->atomic_scope(space));
  if (node.op == Op::atomic_compare_swap) {
    return b_->CreateExtractValue(
        b_->CreateAtomicCmpXchg(pointer, operands[1], operands[2], {}, kRelaxed, kRelaxed, scope), 0);
  }
  Value* value = node.op == Op::atomic_sub && node.type.is_float() ? b_->CreateFNeg(operands[1]) : operands[1];
  const AtomicRMWInst::BinOp instruction = instruction_of(node.op, node.type);
  if (instruction == AtomicRMWInst::FAdd && node.type == ir::kF32 && space == ir::Space::buffer &&
      kernel_->function.math != Math::fast && intrinsics_->atomic_add_flushes()) {
    return add_keeping_subnormals(pointer, value, scope);
  }
  AtomicRMWInst* update = b_->CreateAtomicRMW(instruction, pointer, value, {}, kRelaxed, scope);
  intrinsics_->mark_atomic(*update);
  return update;
}

// Beside a term of 2^-100 or more a subnormal would be rounded away, and the sum cannot be one, so the hardware's
// addition is right. A smaller term goes through a loop, which writes nothing if it changes nothing, as zero does.
Value* GpuMemory::add_keeping_subnormals(Value* pointer, Value* term, llvm::SyncScope::ID scope) const {
  llvm::Type* real = term->getType();
  const auto add_block = [&](const char* name) {
    llvm::BasicBlock* current = b_->GetInsertBlock();
    return llvm::BasicBlock::Create(b_->getContext(), name, current->getParent(), current->getNextNode());
  };
  llvm::BasicBlock* done = add_block("added");
  llvm::BasicBlock* swap = add_block("swap");
  llvm::BasicBlock* retry = add_block("retry");
  llvm::BasicBlock* tiny = add_block("tiny_term");
  llvm::BasicBlock* usual = add_block("usual_term");
  Value* size = b_->CreateUnaryIntrinsic(llvm::Intrinsic::fabs, term);
  b_->CreateCondBr(b_->CreateFCmpOLT(size, llvm::ConstantFP::get(real, 0x1p-100)), tiny, usual);

  b_->SetInsertPoint(usual);
  AtomicRMWInst* before = b_->CreateAtomicRMW(AtomicRMWInst::FAdd, pointer, term, {}, kRelaxed, scope);
  intrinsics_->mark_atomic(*before);
  b_->CreateBr(done);

  b_->SetInsertPoint(tiny);
  Value* first = b_->CreateLoad(b_->getInt32Ty(), pointer, /*isVolatile=*/true);
  b_->CreateBr(retry);

  b_->SetInsertPoint(retry);
  llvm::PHINode* old = b_->CreatePHI(b_->getInt32Ty(), 2);
  Value* old_value = b_->CreateBitCast(old, real);
  Value* sum = b_->CreateBitCast(b_->CreateFAdd(old_value, term), b_->getInt32Ty());
  b_->CreateCondBr(b_->CreateICmpEQ(sum, old), done, swap);

  b_->SetInsertPoint(swap);
  Value* attempt = b_->CreateAtomicCmpXchg(pointer, old, sum, {}, kRelaxed, kRelaxed, scope);
  old->addIncoming(first, tiny);
  old->addIncoming(b_->CreateExtractValue(attempt, 0), swap);
  b_->CreateCondBr(b_->CreateExtractValue(attempt, 1), done, retry);

  b_->SetInsertPoint(done);
  llvm::PHINode* result = b_->CreatePHI(real, 3);
  result->addIncoming(before, usual);
  result->addIncoming(old_value, retry);
  result->addIncoming(old_value, swap);
  return result;
}

}  // namespace kiln::codegen
