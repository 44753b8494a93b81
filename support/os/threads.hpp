#pragma once

#include <kiln/support/float_mode.hpp>

#include <csignal>
#include <thread>
#include <utility>

// A new thread inherits the signal mask and the floating-point mode of the thread that starts it.
namespace kiln::runtime {

// While one lives, this thread blocks asynchronous signals. A thread that it starts meanwhile therefore never runs the
// program's handlers, or takes a signal that the program awaits with `sigwait`.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    // A fault that is blocked kills the process without its crash handler, and profilers sample with the last two.
    for (const int open : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF, SIGVTALRM})
      sigdelset(&blocked, open);
    pthread_sigmask(SIG_BLOCK, &blocked, &found_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &found_, nullptr); }

 private:
  sigset_t found_{};
};

// Every thread of kiln's starts here.
template <class Work>
std::jthread start_thread(Work&& work) {
  const BlockedSignals blocked;
  const ir::DefaultFloatMode mode;
  return std::jthread(std::forward<Work>(work));
}

}  // namespace kiln::runtime
