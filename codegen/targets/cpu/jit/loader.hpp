#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "codegen/targets/cpu/jit/line_table.hpp"

namespace kiln::codegen {

// Runs the cubes [first, end) of a grid, in a numbering of its own that keeps neighbours together. `arguments` has, for
// each parameter in order, a buffer's address and its length in elements (lines, for an array of lines), or a scalar's
// or an extent's bits. `scratch` is the calling thread's own, and is aligned to `kCpuScratchAlignment`. `grid` has
// the counts of cubes along x, y and z, and then the *room*: how many bytes the scratch has for private copies of
// tallies, beyond what the kernel needs. That is a multiple of the alignment.
using CpuEntry = void (*)(const std::uint64_t* arguments, const std::uint32_t* grid, std::uint64_t first,
                          std::uint64_t end, void* scratch);

inline constexpr std::uint32_t kCpuScratchAlignment = 64;

// The most room that a private copy takes beyond its buffer's size. A whole vector fits after its last element.
inline constexpr std::uint32_t kCpuCopyPadding = 320;

// The most that a kernel may take of the stack of the thread that launches it.
inline constexpr std::uint64_t kCpuMaxBorrowedStackBytes = std::uint64_t{8} << 10;

// The size of the stack that a kernel with such a frame must be given, or 0 if it can run on the caller's. It has room
// for a signal handler too.
constexpr std::uint64_t own_stack_bytes(std::uint64_t frame_bytes) {
  return frame_bytes <= kCpuMaxBorrowedStackBytes ? 0 : frame_bytes + (std::uint64_t{256} << 10);
}

// For a process that profiles itself. From now on, the lines of each object that is to be `registered` go to
// `observer`, and not to debuggers or `perf`. No other thread may be loading an object.
void observe_loaded_lines(std::function<void(std::vector<LineRange>)> observer);

// An object linked into this process. Its code is freed with it.
class LoadedCpuObject {
 public:
  // One that is `registered` with debuggers and with `perf` stays until the process ends, so that its addresses stay
  // its own.
  LoadedCpuObject(const std::vector<char>& bytes, const std::string& symbol, bool registered = false);
  LoadedCpuObject(const LoadedCpuObject&) = delete;
  LoadedCpuObject& operator=(const LoadedCpuObject&) = delete;
  ~LoadedCpuObject();

  [[nodiscard]] CpuEntry entry() const { return entry_; }

 private:
  struct Library;
  std::unique_ptr<Library> library_;
  CpuEntry entry_ = nullptr;
};

}  // namespace kiln::codegen
