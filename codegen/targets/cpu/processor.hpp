#pragma once

#include <kiln/targets/cpu.hpp>

#include <cstdint>
#include <string_view>

#include "codegen/emit/llvm/target_machine.hpp"

namespace kiln::codegen {

inline constexpr std::uint32_t kCacheLineBytes = 64;

// All that the CPU compiler knows of a vector instruction set.
struct InstructionSet {
  static constexpr std::uint32_t kNever = UINT32_MAX;

  std::string_view name;
  std::string_view features;  // LLVM's, which a processor must all have.
  std::uint32_t register_bytes;
  std::uint32_t registers;
  std::uint32_t masked_bytes = kNever;    // The narrowest scalar that loads and stores can be masked by.
  std::uint32_t gathered_bytes = kNever;  // The narrowest that an instruction gathers.
  bool has_scatter = false;
  bool has_fma = false;
  bool converts_f16 = false;
  bool has_streaming_stores = false;
  bool has_mask_registers = false;  // Then a masked store costs no more than a plain one.
  bool has_rsqrt14 = false;         // An estimate that one Newton step makes good to 2 ULP.
};

// A processor, and the plane width to compile for.
class CpuTarget {
 public:
  explicit CpuTarget(const CpuCompiler::Options& options);

  [[nodiscard]] const MachineName& machine() const { return machine_; }
  [[nodiscard]] const InstructionSet& isa() const { return *isa_; }
  [[nodiscard]] std::uint32_t plane_dim() const { return plane_dim_; }
  [[nodiscard]] bool source_lines() const { return source_lines_; }
  [[nodiscard]] bool runs_here() const { return runs_here_; }

 private:
  MachineName machine_;
  const InstructionSet* isa_ = nullptr;
  std::uint32_t plane_dim_ = 0;
  bool source_lines_;
  bool runs_here_ = true;
};

}  // namespace kiln::codegen
