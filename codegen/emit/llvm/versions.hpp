#pragma once

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/Support/Error.h>
#include <llvm/TargetParser/Triple.h>

#include <array>
#include <memory>
#include <string>

namespace llvm::orc {
class ExecutorProcessControl;
class ObjectLinkingLayer;
}  // namespace llvm::orc

namespace llvm::jitlink {
class Symbol;
}  // namespace llvm::jitlink

// All that differs between LLVM 19, 20, 21 and 22. No other code asks for the version.
namespace kiln::codegen::llvm_versions {

static_assert(LLVM_VERSION_MAJOR >= 19 && LLVM_VERSION_MAJOR <= 22, "kiln needs LLVM 19 to 22");

// LLVM has moved from strings to `Triple`s, a few functions in each release. This gives whichever is wanted.
class AnyTriple {
 public:
  explicit AnyTriple(const llvm::Triple& triple) : triple_(triple) {}
  explicit AnyTriple(const std::string& text) : triple_(text) {}

  // For a target's `createMC...` functions and its lookup.
#if LLVM_VERSION_MAJOR >= 22
  [[nodiscard]] const llvm::Triple& for_target() const { return triple_; }
#else
  [[nodiscard]] const std::string& for_target() const { return triple_.str(); }
#endif

  // For a module or a target machine.
#if LLVM_VERSION_MAJOR >= 21
  [[nodiscard]] const llvm::Triple& for_module() const { return triple_; }
#else
  [[nodiscard]] const std::string& for_module() const { return triple_.str(); }
#endif

 private:
  llvm::Triple triple_;
};

inline llvm::Triple triple_of(const llvm::Module& module) { return llvm::Triple(module.getTargetTriple()); }

// Calls an intrinsic that is not overloaded.
inline llvm::CallInst* call_intrinsic(llvm::IRBuilderBase& b, llvm::Intrinsic::ID id,
                                      llvm::ArrayRef<llvm::Value*> operands = {}) {
  return b.CreateIntrinsic(id, llvm::ArrayRef<llvm::Type*>(), operands);
}

// Gives `not_intrinsic` if this LLVM has none of that name.
llvm::Intrinsic::ID find_intrinsic(llvm::StringRef name);
llvm::Function* declare_intrinsic(llvm::Module& module, llvm::Intrinsic::ID id, llvm::ArrayRef<llvm::Type*> overloads);

// The minimum or maximum of two floats that ignores a NaN.
llvm::Intrinsic::ID float_extreme(bool is_minimum);

// LLVM 19 can only be told this for the whole process, so there x86 stays in AT&T's syntax.
void use_intel_syntax(llvm::MCTargetOptions& options);

// NVIDIA's.
void require_ptx_block(llvm::Function& kernel, const std::array<std::uint32_t, 3>& block);
void emit_ptx_barrier(llvm::IRBuilderBase& b);
void emit_ptx_fence(llvm::IRBuilderBase& b, bool is_for_block);
llvm::Value* emit_ptx_dp4a(llvm::IRBuilderBase& b, bool is_signed, llvm::ArrayRef<llvm::Value*> operands);

// The JIT's. These exist only in a build with the CPU.
llvm::Expected<std::unique_ptr<llvm::orc::ExecutorProcessControl>> control_own_process();
llvm::Error add_debugger_plugin(llvm::orc::ObjectLinkingLayer& layer);
std::string name_of(const llvm::jitlink::Symbol& symbol);

}  // namespace kiln::codegen::llvm_versions
