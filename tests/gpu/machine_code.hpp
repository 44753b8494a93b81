#pragma once

#include <kiln/codegen/gpu_compiler.hpp>

#include <string>
#include <vector>

namespace kiln {

// Compiles as kiln's own device does, to a binary.
struct LaunchedCompiler {
  using Representation = std::string;
  static constexpr std::string_view kLanguage = "machine code";
  static constexpr std::string_view kExtension = "s";

  // The `source` is the vendor's disassembly, with an instruction or a label on each line. The `repr` is that of the
  // entry point for a launch that has no cube at an edge.
  [[nodiscard]] CompiledKernel<LaunchedCompiler> compile(const ir::Function& function,
                                                         Specialisation specialisation) const;

  [[nodiscard]] bool is_nvidia() const { return arch.starts_with("sm_"); }

  std::string_view back_end;
  std::string arch;
  bool fine_grained = false;  // Of every buffer.
};

// How many lines of a disassembly match a regular expression.
int count_lines(const std::string& code, const char* pattern);

// For each number of memory accesses, the fewest instructions on a path from the entry to an exit that makes at least
// that many. A path takes a loop's body once.
std::vector<int> shortest_paths(const std::string& code);

}  // namespace kiln
