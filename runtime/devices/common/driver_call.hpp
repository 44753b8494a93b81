#pragma once

#include "support/os/exit_guard.hpp"
#include <kiln/support/isolated.hpp>

#include <pthread.h>

#include <bit>
#include <span>

#include "runtime/devices/device.hpp"
#include "runtime/client/process.hpp"

// Keeps the host program's state away from drivers. Almost any call may make a driver compile, start a thread, or, if
// it is one for the CPU, run kernels on the calling thread.
namespace kiln::runtime {

// Whether the caller is on its thread's own stack, with room there for a driver. Calls then stay on that stack. Intel's
// OpenCL runtime lets a waiting thread share in a kernel's work only there, so leaving it would waste a core.
inline bool has_stack_for_driver() {
  constexpr std::uintptr_t kRoom = std::uintptr_t{4} << 20;
  thread_local const std::span<std::byte> stack = [] {
    void* bottom = nullptr;
    std::size_t bytes = 0;
    if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &bottom, &bytes);
      pthread_attr_destroy(&attributes);
    }
    return std::span(static_cast<std::byte*>(bottom), bytes);
  }();
  const std::uintptr_t room =
      std::bit_cast<std::uintptr_t>(__builtin_frame_address(0)) - std::bit_cast<std::uintptr_t>(stack.data());
  return room >= kRoom && room < stack.size();
}

// Gives the result of `action`, which uses the device and calls no code of the user's. The host's devices have no
// driver, and protect themselves at less cost.
template <class Action>
auto call_driver(const Device& device, const Action& action) {
  if (!device.is_asynchronous()) return action();
  const ir::ExitGuard no_exit;
  if (!has_stack_for_driver()) return ir::isolated(0, action);
  const ir::DefaultFloatMode mode;
  return ir::translating_errors(action);
}

// The same for compiling or loading a kernel with this many operations, on any device.
template <class Action>
auto call_compiler(const Device& device, std::size_t operations, const Action& action) {
  constexpr std::size_t kDriverMemory = std::size_t{64} << 20;
  constexpr std::size_t kDriverMemoryPerOperation = std::size_t{32} << 10;
  const ir::ExitGuard no_exit(ir::ExitGuard::Statics::created);
  const ForkBarrier no_fork;
  return ir::isolated(operations, [&] {
    if (device.is_asynchronous()) ir::require_memory(kDriverMemory + (operations * kDriverMemoryPerOperation));
    return action();
  });
}

}  // namespace kiln::runtime
