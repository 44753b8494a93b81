#include "codegen/emit/llvm/versions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#ifdef KILN_HAS_CPU
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#if LLVM_VERSION_MAJOR >= 21
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/ExecutionEngine/Orc/Debugging/ELFDebugObjectPlugin.h>
#else
#include <llvm/ExecutionEngine/Orc/DebugObjectManagerPlugin.h>
#include <llvm/ExecutionEngine/Orc/TargetProcess/JITLoaderGDB.h>
#endif
#endif

namespace kiln::codegen::llvm_versions {

#if LLVM_VERSION_MAJOR >= 20

llvm::Intrinsic::ID find_intrinsic(llvm::StringRef name) { return llvm::Intrinsic::lookupIntrinsicID(name); }

llvm::Function* declare_intrinsic(llvm::Module& module, llvm::Intrinsic::ID id, llvm::ArrayRef<llvm::Type*> overloads) {
  return llvm::Intrinsic::getOrInsertDeclaration(&module, id, overloads);
}

void use_intel_syntax(llvm::MCTargetOptions& options) { options.OutputAsmVariant = 1; }

void emit_ptx_fence(llvm::IRBuilderBase& b, bool is_for_block) {
  b.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                b.getContext().getOrInsertSyncScopeID(is_for_block ? "block" : "device"));
}

llvm::Value* emit_ptx_dp4a(llvm::IRBuilderBase& b, bool is_signed, llvm::ArrayRef<llvm::Value*> operands) {
  return call_intrinsic(b, is_signed ? llvm::Intrinsic::nvvm_idp4a_s_s : llvm::Intrinsic::nvvm_idp4a_u_u, operands);
}

#else

llvm::Intrinsic::ID find_intrinsic(llvm::StringRef name) { return llvm::Function::lookupIntrinsicID(name); }

llvm::Function* declare_intrinsic(llvm::Module& module, llvm::Intrinsic::ID id, llvm::ArrayRef<llvm::Type*> overloads) {
  return llvm::Intrinsic::getDeclaration(&module, id, overloads);
}

void use_intel_syntax(llvm::MCTargetOptions& /*options*/) {}

// From sm_70 on, `membar` is the same instruction as `fence.sc`.
void emit_ptx_fence(llvm::IRBuilderBase& b, bool is_for_block) {
  call_intrinsic(b, is_for_block ? llvm::Intrinsic::nvvm_membar_cta : llvm::Intrinsic::nvvm_membar_gl);
}

llvm::Value* emit_ptx_dp4a(llvm::IRBuilderBase& b, bool is_signed, llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Type* word = b.getInt32Ty();
  const std::string text = fmt::format("dp4a.{0}.{0} $0, $1, $2, $3;", is_signed ? "s32" : "u32");
  return b.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(word, {word, word, word}, false), text, "=r,r,r,r", false),
      operands);
}

#endif

#if LLVM_VERSION_MAJOR >= 21

llvm::Intrinsic::ID float_extreme(bool is_minimum) {
  return is_minimum ? llvm::Intrinsic::minimumnum : llvm::Intrinsic::maximumnum;
}

void require_ptx_block(llvm::Function& kernel, const std::array<std::uint32_t, 3>& block) {
  kernel.addFnAttr("nvvm.reqntid", fmt::format("{}", fmt::join(block, ",")));
}

void emit_ptx_barrier(llvm::IRBuilderBase& b) {
  call_intrinsic(b, llvm::Intrinsic::nvvm_barrier_cta_sync_aligned_all, {b.getInt32(0)});
}

#else

llvm::Intrinsic::ID float_extreme(bool is_minimum) {
  return is_minimum ? llvm::Intrinsic::minnum : llvm::Intrinsic::maxnum;
}

void require_ptx_block(llvm::Function& kernel, const std::array<std::uint32_t, 3>& block) {
  llvm::LLVMContext& context = kernel.getContext();
  for (std::size_t axis = 0; axis < block.size(); ++axis) {
    llvm::Constant* size = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), block[axis]);
    kernel.getParent()
        ->getOrInsertNamedMetadata("nvvm.annotations")
        ->addOperand(llvm::MDNode::get(context, {llvm::ValueAsMetadata::get(&kernel),
                                                 llvm::MDString::get(context, fmt::format("reqntid{}", "xyz"[axis])),
                                                 llvm::ConstantAsMetadata::get(size)}));
  }
}

void emit_ptx_barrier(llvm::IRBuilderBase& b) { call_intrinsic(b, llvm::Intrinsic::nvvm_barrier0); }

#endif

#ifdef KILN_HAS_CPU

namespace orc = llvm::orc;

llvm::Expected<std::unique_ptr<orc::ExecutorProcessControl>> control_own_process() {
  return orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
}

llvm::Error add_debugger_plugin(orc::ObjectLinkingLayer& layer) {
  orc::ExecutionSession& session = layer.getExecutionSession();
#if LLVM_VERSION_MAJOR >= 22
  llvm::Error error = llvm::Error::success();
  auto plugin = std::make_shared<orc::ELFDebugObjectPlugin>(session, /*RequireDebugSections=*/false,
                                                            /*AutoRegisterCode=*/true, error);
  if (error) return error;
#else
  // LLVM would look this function up by its name, which kiln does not export.
  const auto registers = orc::ExecutorAddr::fromPtr(&llvm_orc_registerJITLoaderGDBWrapper);
  auto plugin = std::make_shared<orc::DebugObjectManagerPlugin>(
      session, std::make_unique<orc::EPCDebugObjectRegistrar>(session, registers),
      /*RequireDebugSections=*/false, /*AutoRegisterCode=*/true);
#endif
  layer.addPlugin(std::move(plugin));
  return llvm::Error::success();
}

std::string name_of(const llvm::jitlink::Symbol& symbol) {
#if LLVM_VERSION_MAJOR >= 20
  return (*symbol.getName()).str();
#else
  return symbol.getName().str();
#endif
}

#endif

}  // namespace kiln::codegen::llvm_versions
