#pragma once

#include <kiln/codegen/compiler.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {
namespace codegen {

class Processor;

// A relocatable object file. It holds no address of this process, and calls nothing but the C library.
struct CpuObject {
  // A buffer that only atomics update, of which a thread can keep a private copy if the launch gives it room.
  struct Tally {
    std::uint32_t length_argument;  // Where its length is among the entry's arguments.
    std::uint32_t element_bytes;
    std::uint64_t elements_per_cube;  // A run of cubes makes no copy that has more elements than this for each cube.
  };

  std::vector<char> bytes;
  std::string symbol;               // Of its `CpuEntry`.
  std::uint64_t scratch_bytes = 0;  // What each thread that runs it needs.
  // Roughly the vector instructions that one cube runs; nothing if that depends on a loop.
  std::optional<std::uint64_t> cube_cost;
  bool runs_here = false;  // The machine that made it has all its instructions.
  Origin origin;
  std::uint64_t frame_bytes = 0;  // What it takes of each such thread's stack.
  bool is_even = false;           // All cubes are likely to take about as long.
  std::vector<Tally> tallies{};
};

}  // namespace codegen

// Compiles for a CPU, with a plane in the lanes of a vector register.
class CpuCompiler {
 public:
  using Representation = codegen::CpuObject;
  static constexpr std::string_view kLanguage = "llvm";
  static constexpr std::string_view kExtension = "ll";

  struct Options {
    std::string arch{};           // A processor's name, such as "x86-64-v3" or "znver4". Empty for this machine's.
    std::uint32_t plane_dim = 0;  // 4, 8, 16 or 32. 0 for the 32-bit lanes of one register.
    bool source_lines = false;    // Gives the object DWARF with the kernel's C++ lines. The code stays the same.
  };

  // Throws an `Error` for an unknown processor or plane width.
  CpuCompiler() : CpuCompiler(Options{}) {}
  explicit CpuCompiler(const Options& options);

  [[nodiscard]] CompiledKernel<CpuCompiler> compile(const ir::Function& function,
                                                    const Specialisation& specialisation = {}) const;

  [[nodiscard]] const std::string& arch() const;
  [[nodiscard]] std::string_view instruction_set() const;  // Such as "AVX-512".
  [[nodiscard]] std::uint32_t plane_dim() const;

  // Whether this machine has every instruction that the code may use.
  [[nodiscard]] bool runs_here() const;

 private:
  std::shared_ptr<const codegen::Processor> processor_;
  bool source_lines_;
};

}  // namespace kiln
