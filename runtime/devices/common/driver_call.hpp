#pragma once

#include <kiln/support/isolated.hpp>

#include "runtime/client/process.hpp"
#include "runtime/devices/device.hpp"
#include "support/os/exit_guard.hpp"
#include "support/os/memory.hpp"

// Keeps the host program's state away from drivers. Almost any call may make a driver compile, start a thread, or, if
// it is one for the CPU, run kernels on the calling thread.
namespace kiln::runtime {

// Gives the result of `action`, which uses the device and calls no code of the user's. The host's devices have no
// driver, and protect themselves at less cost.
template <class Action>
auto call_driver(const Device& device, const Action& action) {
  if (!device.is_asynchronous()) return action();
  const support::ExitGuard no_exit;
  return support::isolated(support::kOnAnyLargeStack, action);
}

// The same for compiling or loading a kernel with this many operations, on any device.
template <class Action>
auto call_compiler(const Device& device, std::size_t operations, const Action& action) {
  constexpr std::size_t kDriverMemory = std::size_t{64} << 20;
  constexpr std::size_t kDriverMemoryPerOperation = std::size_t{32} << 10;
  const support::ExitGuard no_exit(support::ExitGuard::Statics::created);
  const support::ForkBarrier no_fork;
  return support::isolated(operations, [&] {
    if (device.is_asynchronous()) support::require_memory(kDriverMemory + (operations * kDriverMemoryPerOperation));
    return action();
  });
}

}  // namespace kiln::runtime
