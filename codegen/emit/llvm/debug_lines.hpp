#pragma once

#include <kiln/ir/function.hpp>

#include <llvm/IR/DebugLoc.h>

#include <map>

namespace llvm {
class DIScope;
class DISubprogram;
class Function;
class Module;
}  // namespace llvm

namespace kiln::codegen {

// Gives one LLVM function the C++ lines of the kernel that it is made from.
class DebugLines {
 public:
  DebugLines(llvm::Function& function, const ir::Function& kernel);

  [[nodiscard]] llvm::DebugLoc at(ir::Location location);

 private:
  const ir::Function* kernel_;
  llvm::DISubprogram* subprogram_;
  std::map<std::uint32_t, llvm::DIScope*> scopes_;  // By file.
};

class Transcript;

// Lists the module, with its debug information as the origins of its lines.
void add_llvm_ir(const llvm::Module& module, Transcript& transcript);

}  // namespace kiln::codegen
