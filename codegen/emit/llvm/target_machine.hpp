#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace llvm {
class Module;
class Target;
class TargetMachine;
}  // namespace llvm

namespace kiln::codegen {

struct MachineName {
  std::string triple;
  std::string cpu;
  std::string features;  // Such as "+avx2,-avx512f".
};

// Starts LLVM's back ends on first use. Throws an `Error` if this LLVM was built without the triple's.
const llvm::Target& find_llvm_target(const std::string& triple);

bool is_known_processor(const MachineName& name);

// Of the library that is linked. A shared one may be newer than the headers were.
std::string llvm_identity();

// Takes one module from LLVM IR to machine code. Not to be shared between threads.
class LlvmMachine {
 public:
  using PassNames = std::span<const std::string_view>;  // As `llc` knows them. An unknown name is an error.

  // A person gets comments, and Intel's syntax.
  enum class Reader : std::uint8_t { person, assembler };

  // Calls `build` with a machine and an empty module for it, within `using_llvm`. `operations` is the kernel's size.
  static void with_module(const MachineName& name, const std::string& module_name, std::size_t operations,
                          const std::function<void(LlvmMachine&, llvm::Module&)>& build);

  LlvmMachine(const LlvmMachine&) = delete;
  LlvmMachine& operator=(const LlvmMachine&) = delete;
  ~LlvmMachine();

  // Verifies the module and tidies it. The passes are few, since kiln's own have done the large things.
  void optimise(llvm::Module& module);

  // Verifies the module and runs LLVM's standard pipeline, which a GPU's back end adds passes to.
  void optimise_for_gpu(llvm::Module& module);

  // Takes a pipeline as `opt -passes` does.
  void run_passes(llvm::Module& module, const char* pipeline);

  // Each uses the module up. They throw an `Error` if the target cannot hold the code.
  std::string emit_object(llvm::Module& module, PassNames left_out = {});
  std::string emit_assembly(llvm::Module& module, PassNames left_out = {}, Reader reader = Reader::person);

  // The sum of the stack frames of the functions that were last emitted for a CPU.
  [[nodiscard]] std::uint64_t frame_bytes() const { return frame_bytes_; }

 private:
  explicit LlvmMachine(const MachineName& name);

  std::string emit(llvm::Module& module, bool as_text, PassNames left_out);

  std::unique_ptr<llvm::TargetMachine> machine_;
  std::uint64_t frame_bytes_ = 0;
};

// Adds the functions of a bitcode file that the module calls, as its own.
void link_needed(llvm::Module& module, const std::string& path);

std::string print_module(const llvm::Module& module);

}  // namespace kiln::codegen
