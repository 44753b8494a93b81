#pragma once

#include <kiln/codegen/target.hpp>
#include <kiln/targets/cpu.hpp>

#include <cstdint>
#include <string_view>

#include "codegen/emit/llvm/target_machine.hpp"
#include "codegen/targets/cpu/jit/loader.hpp"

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
  std::uint32_t swapped_bytes = 16;       // The widest compare-and-swap.
  bool has_scatter = false;
  bool has_fma = false;
  bool converts_f16 = false;
  bool multiplies_even_lanes = true;  // A widening product takes every other lane, and not half of a register.
  bool has_streaming_stores = false;
  bool has_mask_registers = false;  // Then a masked store costs no more than a plain one.
  bool has_rsqrt14 = false;         // An estimate that one Newton step makes good to 2 ULP.
};

// The `arch` of a target that is this machine's own processor, with just the instructions that it reports.
inline constexpr std::string_view kNativeArch = "native";

// A processor as LLVM knows it, and the `Target` that it is with one plane width.
class Processor {
 public:
  // Throws an `Error` for an unknown processor or plane width.
  explicit Processor(const TargetOptions& options);

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const MachineName& machine() const { return machine_; }
  [[nodiscard]] const InstructionSet& isa() const { return *isa_; }
  [[nodiscard]] std::uint32_t plane_dim() const { return target_.plane_dim; }

  // The best instructions that it has for products of bytes.
  enum class ByteDot : std::uint8_t { none, x86_pairs, x86_vnni, arm_dot };
  [[nodiscard]] ByteDot byte_dot() const { return byte_dot_; }

  // Whether this machine has every instruction that the code may use.
  [[nodiscard]] bool runs_here() const { return runs_here_; }

 private:
  void choose(const std::string& arch);

  Target target_;
  MachineName machine_;
  const InstructionSet* isa_ = nullptr;
  ByteDot byte_dot_ = ByteDot::none;
  bool runs_here_ = true;
};

}  // namespace kiln::codegen
