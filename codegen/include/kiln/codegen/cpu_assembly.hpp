#pragma once

#include <kiln/codegen/cpu_compiler.hpp>

// What `kiln package export` asks of the CPU compiler. It is not for other programs, and may change.
namespace kiln::codegen {

// A `CpuObject` as text for the GNU assembler or LLVM's. Several can stand in one file, and their symbols are hidden.
struct CpuAssembly {
  std::string text;
  std::string symbol;
  std::uint64_t scratch_bytes = 0;
  std::optional<std::uint64_t> cube_cost;
};

CpuAssembly assemble_for_cpu(const CpuCompiler::Options& options, const ir::Function& function,
                             const Specialisation& specialisation);

}  // namespace kiln::codegen
