#include "support/os/threads.hpp"

#include <pthread.h>
#include <unistd.h>

#include "support/os/fork.hpp"

namespace kiln::support {

BlockedSignals::BlockedSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  // A fault that is blocked kills the process without its crash handler, and profilers sample with the last two.
  for (const int open : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF, SIGVTALRM})
    sigdelset(&blocked, open);
  pthread_sigmask(SIG_BLOCK, &blocked, &found_);
}

BlockedSignals::~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &found_, nullptr); }

void name_thread(std::jthread& thread, const char* name) { pthread_setname_np(thread.native_handle(), name); }

// Asking is a system call, so the answer is kept until a fork changes it.
std::uint32_t thread_id() {
  thread_local std::uint32_t id = 0;
  thread_local std::uint32_t asked_at_depth = 0;
  if (id == 0 || asked_at_depth != fork_depth()) {
    id = static_cast<std::uint32_t>(gettid());
    asked_at_depth = fork_depth();
  }
  return id;
}

std::size_t default_stack_bytes() {
  pthread_attr_t defaults;
  std::size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

}  // namespace kiln::support
