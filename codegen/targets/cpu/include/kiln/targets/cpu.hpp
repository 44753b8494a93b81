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

class CpuTarget;

// A relocatable object file. It holds no address of this process, and calls nothing but the C library.
struct CpuObject {
  std::vector<char> bytes;
  std::string symbol;               // Of its `CpuEntry`.
  std::uint64_t scratch_bytes = 0;  // What each thread that runs it needs.
  // Roughly the vector instructions that one cube runs; nothing if that depends on a loop.
  std::optional<std::uint64_t> cube_cost;
  bool runs_here = false;  // The machine that made it has all its instructions.
  Origin origin;
  std::uint64_t frame_bytes = 0;  // What it takes of each such thread's stack.
};

// Runs the cubes [first, end) of a grid, in a numbering of its own that keeps neighbours together. `arguments` has, for
// each parameter in order, a buffer's address and its length in elements (lines, for an array of lines), or a scalar's
// or an extent's bits. `scratch` is the calling thread's own, and is aligned to `kCpuScratchAlignment`.
using CpuEntry = void (*)(const std::uint64_t* arguments, const std::uint32_t* cube_count_xyz, std::uint64_t first,
                          std::uint64_t end, void* scratch);

inline constexpr std::uint32_t kCpuScratchAlignment = 64;
inline constexpr std::uint32_t kCpuMaxCubeUnits = 1024;
inline constexpr std::uint64_t kCpuMaxSharedBytes = std::uint64_t{1} << 20;

// The most that a kernel may take of the stack of the thread that launches it.
inline constexpr std::uint64_t kCpuMaxBorrowedStackBytes = std::uint64_t{8} << 10;

// The size of the stack that a kernel with such a frame must be given, or 0 if it can run on the caller's. It has room
// for a signal handler too.
constexpr std::uint64_t own_stack_bytes(std::uint64_t frame_bytes) {
  return frame_bytes <= kCpuMaxBorrowedStackBytes ? 0 : frame_bytes + (std::uint64_t{256} << 10);
}

// An object linked into this process. Its code is freed with it.
class LoadedCpuObject {
 public:
  // One that is `announced` to debuggers and to `perf` stays until the process ends, so that its addresses stay its
  // own.
  LoadedCpuObject(const std::vector<char>& bytes, const std::string& symbol, bool announced = false);
  LoadedCpuObject(const LoadedCpuObject&) = delete;
  LoadedCpuObject& operator=(const LoadedCpuObject&) = delete;
  ~LoadedCpuObject();

  [[nodiscard]] CpuEntry entry() const { return entry_; }

 private:
  struct Library;
  std::unique_ptr<Library> library_;
  CpuEntry entry_ = nullptr;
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

  // The settings and the LLVM that decide what it makes of a function.
  [[nodiscard]] std::string identity() const;

 private:
  std::shared_ptr<const codegen::CpuTarget> target_;
};

}  // namespace kiln
