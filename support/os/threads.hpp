#pragma once

#include <kiln/support/float_mode.hpp>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <utility>

// A new thread inherits the signal mask and the floating-point mode of the thread that starts it.
namespace kiln::support {

// While one lives, this thread blocks asynchronous signals. A thread that it starts meanwhile therefore never runs the
// program's handlers, or takes a signal that the program awaits with `sigwait`.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  sigset_t found_{};
};

// Every thread of kiln's starts here.
template <class Work>
std::jthread start_thread(Work&& work) {
  const BlockedSignals blocked;
  const DefaultFloatMode mode;
  return std::jthread(std::forward<Work>(work));
}

// For debuggers and profilers. The name has at most 15 characters.
void name_thread(std::jthread& thread, const char* name);

// The number that `top` and `gdb` show for the calling thread.
std::uint32_t thread_id();

// The size of the stack that a thread gets unless it asks for another.
std::size_t default_stack_bytes();

}  // namespace kiln::support
