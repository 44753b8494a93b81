#pragma once

#include <kiln/targets/cpu.hpp>

// What the `kiln` command asks of the CPU compiler, for code that runs without kiln.
namespace kiln::codegen {

// A `CpuEntry` that runs the kernel in the default floating-point mode, and then restores the caller's. Unless
// `stack_offset` is 0, the kernel runs on a stack that grows down from that place in the scratch.
using StandaloneEntry = void (*)(const std::uint64_t* arguments, const std::uint32_t* cube_count_xyz,
                                 std::uint64_t first, std::uint64_t end, void* scratch, std::uint64_t stack_offset);

struct StandaloneKernel {
  enum class Form : std::uint8_t {
    object,
    assembly  // For the GNU assembler or LLVM's. Several can stand in one file, and their symbols are hidden.
  };

  std::string code;
  std::string symbol;               // Of its `StandaloneEntry`.
  std::uint64_t scratch_bytes = 0;  // With the stack, if it needs one.
  std::uint64_t stack_offset = 0;
  std::optional<std::uint64_t> cube_cost;
};

StandaloneKernel compile_standalone(const CpuCompiler::Options& options, const ir::Function& function,
                                    const Specialisation& specialisation, StandaloneKernel::Form form);

}  // namespace kiln::codegen
