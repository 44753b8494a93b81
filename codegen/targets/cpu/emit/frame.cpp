#include "codegen/targets/cpu/emit/frame.hpp"

#include <llvm/IR/Module.h>

#include "codegen/targets/cpu/emit/plane_loop.hpp"
#include "ir/limits.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::Value;

constexpr std::uint64_t kLargestElement = ir::kMaxLineSize * sizeof(double);

// Arguments that are loaded on entry are all live at once, and LLVM's register allocator takes quadratic time over
// those. Far more than there are registers would only be spilled and loaded again in any case.
constexpr std::uint32_t kMostArgumentsLoadedOnce = 128;

llvm::Function* declare_entry(llvm::Module& module, const std::string& symbol, const InstructionSet& isa) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  llvm::Type* word = llvm::Type::getInt64Ty(context);
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), {pointer, pointer, word, word, pointer}, false);
  llvm::Function* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, symbol, module);
  constexpr std::array kNames{"arguments", "cube_count", "first", "end", "scratch"};
  for (llvm::Argument& argument : function->args()) argument.setName(kNames[argument.getArgNo()]);
  constexpr auto kScratch = static_cast<unsigned>(Frame::Parameter::scratch);
  function->addParamAttr(kScratch, llvm::Attribute::NoAlias);
  function->addParamAttr(kScratch, llvm::Attribute::getWithAlignment(context, llvm::Align(kCpuScratchAlignment)));
  function->addFnAttr(llvm::Attribute::NoUnwind);
  // A large frame touches each of its pages in turn, so that it cannot step over the guard page of a stack.
  function->addFnAttr("probe-stack", "inline-asm");
  // LLVM does not align a frame for spills alone. A vector would then straddle two cache lines or not, by the luck of
  // the caller's stack pointer.
  function->addFnAttr(llvm::Attribute::getWithStackAlignment(context, llvm::Align(isa.register_bytes)));
  // Without these, LLVM splits 512-bit vectors on processors that it thinks prefer narrower ones.
  const std::string bits = std::to_string(8 * isa.register_bytes);
  function->addFnAttr("prefer-vector-width", bits);
  function->addFnAttr("min-legal-vector-width", bits);
  return function;
}

}  // namespace

Frame::Frame(const Plan& plan, llvm::Module& module, const std::string& symbol)
    : cube_values(plan.function.nodes.size()),
      private_copies(plan.function.resources.size()),
      plan_(&plan),
      function_(declare_entry(module, symbol, plan.target.isa())),
      builder_(module.getContext(), llvm::InstSimplifyFolder(module.getDataLayout())),
      shared_(lay_out_shared(plan.function, kCpuScratchAlignment)),
      scratch_bytes_(shared_.bytes),
      resources_(plan.function.resources.size()),
      slots_(plan.function.nodes.size()) {
  if (plan.source_lines) lines_.emplace(*function_, plan.function);
  set_location({});
  start(add_block("entry"));
  load_arguments();
}

void Frame::load_arguments() {
  std::uint32_t next = 0;
  for (std::uint32_t index = 0; index < plan_->function.resources.size(); ++index) {
    const ir::Resource& resource = plan_->function.resources[index];
    if (!resource.is_parameter()) continue;
    resources_[ir::ResourceId{index}].first_argument = next;
    const std::vector<Tallies::Entry>& tallies = plan_->tallies.entries;
    const auto tally = std::ranges::find(tallies, next, &Tallies::Entry::argument);
    if (tally != tallies.end() && plan_->private_atomics[ir::ResourceId{index}] == tally->merge) {
      Value* slot = private_copy_slot(parameter(Parameter::scratch), tally - tallies.begin());
      private_copies[ir::ResourceId{index}] = builder_.CreateLoad(builder_.getPtrTy(), slot);
    }
    next += resource.space == ir::Space::buffer ? 2 : 1;
  }
  loads_at_each_use_ = next > kMostArgumentsLoadedOnce;
  for (std::uint32_t index = 0; index < plan_->function.resources.size() && !loads_at_each_use_; ++index) {
    const ir::ResourceId id{index};
    if (plan_->function[id].space == ir::Space::buffer) resources_[id].address = array(id, nullptr);
    if (plan_->function[id].is_parameter()) resources_[id].word = word(id);
  }
  for (std::uint32_t axis = 0; axis < cube_count.size(); ++axis) {
    llvm::Type* type = builder_.getInt32Ty();
    cube_count[axis] =
        builder_.CreateLoad(type, builder_.CreateConstGEP1_32(type, parameter(Parameter::cube_count), axis));
  }
}

// A load at each use is volatile, or LLVM would hoist it out of the loop over the cubes again.
Value* Frame::load_argument(std::uint32_t index, llvm::Type* type, const llvm::Twine& name) {
  Value* address = builder_.CreateConstGEP1_32(builder_.getInt64Ty(), parameter(Parameter::arguments), index);
  return builder_.CreateLoad(type, address, loads_at_each_use_, name);
}

Value* Frame::word(ir::ResourceId id) {
  const Storage& storage = resources_[id];
  if (storage.word != nullptr) return storage.word;
  const ir::Resource& resource = plan_->function[id];
  const bool is_buffer = resource.space == ir::Space::buffer;
  return load_argument(storage.first_argument + (is_buffer ? 1 : 0), builder_.getInt64Ty(),
                       resource.name + (is_buffer ? ".len" : ""));
}

Value* Frame::length(ir::ResourceId id, llvm::Type* type) {
  const ir::Resource& array = plan_->function[id];
  if (!array.is_parameter()) return llvm::ConstantInt::get(type, array.length);
  return builder_.CreateTrunc(builder_.CreateMul(word(id), builder_.getInt64(array.length_scale)), type);
}

Value* Frame::outgrows_caches(ir::ResourceId id) {
  constexpr std::uint64_t kCachedBytes = std::uint64_t{2} << 20;
  return builder_.CreateICmpUGT(length(id, builder_.getInt64Ty()),
                                builder_.getInt64(kCachedBytes / plan_->function[id].type.bytes()));
}

llvm::BasicBlock* Frame::add_block(const char* name) {
  return llvm::BasicBlock::Create(function_->getContext(), name, function_);
}

void Frame::start(llvm::BasicBlock* block) {
  if (block != &function_->back()) block->moveAfter(&function_->back());
  builder_.SetInsertPoint(block);
}

void Frame::fall_into(llvm::BasicBlock* block) {
  builder_.CreateBr(block);
  start(block);
}

Value* Frame::add_variable(llvm::Type* type) {
  return llvm::IRBuilder<>(&function_->front(), function_->front().begin()).CreateAlloca(type);
}

Value* Frame::stage(Value* vector) {
  Value* staged = add_variable(vector->getType());
  builder_.CreateStore(vector, staged, true);
  return staged;
}

Value* Frame::staged_lane(Value* staged, std::uint32_t lane) {
  llvm::Type* type = llvm::cast<llvm::AllocaInst>(staged)->getAllocatedType()->getScalarType();
  return builder_.CreateLoad(type, builder_.CreateConstGEP1_32(type, staged, lane), true);
}

llvm::Type* Frame::type_of(ir::Id value) {
  const ir::Type type = plan_->function[value].type;
  return vector_type(lane_type(builder_.getContext(), type),
                     type.lanes * (plan_->shapes[value].varying ? plan_->tiling.width : 1));
}

Value* Frame::scratch_at(std::uint64_t offset) {
  llvm::IRBuilder<> entry(&function_->front(), function_->front().begin());
  return entry.CreatePtrAdd(parameter(Parameter::scratch), entry.getInt64(offset));
}

Value* Frame::reserve(std::uint64_t bytes) {
  const std::uint64_t offset = llvm::alignTo(scratch_bytes_, kCpuScratchAlignment);
  scratch_bytes_ = offset + bytes;
  return scratch_at(offset);
}

Value* Frame::step(Value* address, Value* count, std::uint64_t bytes) {
  return builder_.CreatePtrAdd(address, builder_.CreateMul(count, builder_.getInt64(bytes)));
}

Value* Frame::array(ir::ResourceId id, Value* copy) {
  const ir::Resource& resource = plan_->function[id];
  Value*& address = resources_[id].address;
  if (address == nullptr && resource.space == ir::Space::buffer)
    return load_argument(resources_[id].first_argument, builder_.getPtrTy(), resource.name);
  if (resource.space != ir::Space::local) {
    if (address == nullptr && resource.space == ir::Space::table)
      address = add_table(*function_->getParent(), resource);
    if (address == nullptr) address = scratch_at(shared_.offsets[id]);
    return address;
  }
  const std::uint64_t bytes = resource.bytes() * plan_->tiling.width;
  const std::uint32_t planes = plan_->tiling.planes();
  if (address == nullptr)
    address = reserve(bytes * (plan_->schedule.has_barriers() ? planes : std::min(planes, kMaxGroup)));
  return step(address, copy, bytes);
}

Value* Frame::private_copy_slot(Value* scratch, std::size_t tally) {
  return builder_.CreateGEP(builder_.getPtrTy(), scratch, builder_.getInt64(-1 - tally));
}

Value* Frame::cube_slot(ir::Id value) {
  if (slots_[value] == nullptr) {
    // An `if` stands for its condition.
    slots_[value] = add_variable(plan_->function[value].op == ir::Op::if_ ? builder_.getInt1Ty() : type_of(value));
  }
  return slots_[value];
}

Value* Frame::plane_slot(ir::Id value, Value* plane) {
  value = plan_->schedule.keeper(value);
  const std::uint64_t bytes = function_->getDataLayout().getTypeAllocSize(type_of(value));
  if (slots_[value] == nullptr) slots_[value] = reserve(bytes * plan_->tiling.planes());
  return step(slots_[value], plane, bytes);
}

void Frame::note(llvm::StringRef optimisation) const {
  llvm::LLVMContext& context = function_->getContext();
  llvm::NamedMDNode* applied = function_->getParent()->getOrInsertNamedMetadata("kiln.applied");
  llvm::MDNode* entry = llvm::MDNode::get(context, llvm::MDString::get(context, optimisation));
  if (!llvm::is_contained(applied->operands(), entry)) applied->addOperand(entry);
}

Value* Frame::zeros() {
  if (zeros_ == nullptr) {
    llvm::Type* type = llvm::ArrayType::get(builder_.getInt8Ty(), kLargestElement);
    auto* zeros = new llvm::GlobalVariable(*function_->getParent(), type, true, llvm::GlobalValue::PrivateLinkage,
                                           llvm::Constant::getNullValue(type), "zeros");
    zeros->setAlignment(llvm::Align(kCpuScratchAlignment));
    zeros_ = zeros;
  }
  return zeros_;
}

Value* Frame::trash() {
  if (trash_ == nullptr) trash_ = reserve(kLargestElement);
  return trash_;
}

}  // namespace kiln::codegen::cpu
