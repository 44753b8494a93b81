#include "codegen/emit/llvm/debug_lines.hpp"

#include <kiln/ir/text.hpp>

#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormattedStream.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/emit/llvm/versions.hpp"
#include "codegen/explain/transcript.hpp"

namespace kiln::codegen {
namespace {

// The first line that the kernel's code comes from stands for the function.
ir::Location first_line(const ir::Function& kernel) {
  ir::Location first;
  walk(kernel, [&](ir::Id, const ir::Node& node) {
    if (first.line == 0) first = node.location;
  });
  return first;
}

// A relative path is as the C++ compiler gave it, and a debugger looks for it as for any other.
llvm::DIFile* file_of(llvm::LLVMContext& context, const ir::Function& kernel, ir::Location location) {
  return llvm::DIFile::get(context,
                           ir::safe_path(location.line == 0 ? "" : kernel.files[location.file], ir::Charset::utf8), "");
}

class Marker final : public llvm::AssemblyAnnotationWriter {
 public:
  explicit Marker(const llvm::Module& module) {
    for (const llvm::Function& function : module) {
      for (const llvm::Instruction& instruction : llvm::instructions(function))
        places_[&instruction] = instruction.getDebugLoc().get();
    }
  }

  void emitInstructionAnnot(const llvm::Instruction* instruction, llvm::formatted_raw_ostream& out) override {
    const llvm::DILocation* place = places_.lookup(instruction);
    out << "//## File \"" << (place != nullptr ? place->getFilename() : "") << "\", line "
        << (place != nullptr ? place->getLine() : 0) << '\n';
  }

 private:
  llvm::DenseMap<const llvm::Instruction*, const llvm::DILocation*> places_;
};

}  // namespace

DebugLines::DebugLines(llvm::Function& function, const ir::Function& kernel) : kernel_(&kernel) {
  llvm::Module& module = *function.getParent();
  const ir::Location first = first_line(kernel);
  llvm::DIFile* file = file_of(module.getContext(), kernel, first);
  const bool has_unit = !module.debug_compile_units().empty();
  llvm::DIBuilder builder(module, true, has_unit ? *module.debug_compile_units_begin() : nullptr);
  if (!has_unit) {
    // PTX with more than lines would be compiled without optimisation.
    const auto kind = llvm_versions::triple_of(module).isNVPTX() ? llvm::DICompileUnit::DebugDirectivesOnly
                                                                 : llvm::DICompileUnit::FullDebug;
    builder.createCompileUnit(llvm::dwarf::DW_LANG_C_plus_plus_14, file, "kiln", true, "", 0, "", kind);
    module.setModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  }
  subprogram_ = builder.createFunction(
      file, function.getName(), "", file, first.line, builder.createSubroutineType(builder.getOrCreateTypeArray({})), 0,
      llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition | llvm::DISubprogram::SPFlagOptimized);
  function.setSubprogram(subprogram_);
  builder.finalize();
}

llvm::DebugLoc DebugLines::at(ir::Location location) {
  llvm::LLVMContext& context = subprogram_->getContext();
  if (location.line == 0) return llvm::DILocation::get(context, 0, 0, subprogram_);
  llvm::DIScope*& scope = scopes_[location.file];
  if (scope == nullptr)
    scope = llvm::DILexicalBlockFile::get(context, subprogram_, file_of(context, *kernel_, location), 0);
  return llvm::DILocation::get(context, location.line, 0, scope);
}

void add_llvm_ir(const llvm::Module& module, Transcript& transcript) {
  const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(module);
  Marker marker(*copy);
  llvm::StripDebugInfo(*copy);
  if (llvm::NamedMDNode* flags = copy->getModuleFlagsMetadata()) flags->eraseFromParent();
  std::string text;
  llvm::raw_string_ostream stream(text);
  copy->print(stream, &marker);
  transcript.code.push_back({"LLVM IR", "llvm", read_listing(text, Marks::comments)});
}

}  // namespace kiln::codegen
