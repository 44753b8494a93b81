#pragma once

#include <cstdint>

namespace kiln::support {

// How many forks lie between this process and the one that loaded kiln.
std::uint32_t fork_depth();

// While one lives, a `fork` on another thread waits. It guards state that a child's own clients need, such as LLVM's.
class ForkBarrier {
 public:
  ForkBarrier();
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;
  ~ForkBarrier();
};

}  // namespace kiln::support
