#include "support/os/fork.hpp"

#include <pthread.h>

#include <atomic>

namespace kiln::support {
namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables)
constinit std::atomic<std::uint32_t> forks{0};
// It prefers the writer, or threads that take turns to compile would keep a fork waiting.
constinit pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
constinit thread_local std::uint32_t barriers_held = 0;
// NOLINTEND(*-avoid-non-const-global-variables)

// A thread that forks from within a barrier is a compiler starting a program.
void before_fork() {
  if (barriers_held == 0) pthread_rwlock_wrlock(&fork_lock);
}

void after_fork_in_parent() {
  if (barriers_held == 0) pthread_rwlock_unlock(&fork_lock);
}

// The lock knows its owner by a thread id that the child does not have, so it is made anew.
void after_fork_in_child() {
  fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  if (barriers_held != 0) pthread_rwlock_rdlock(&fork_lock);
  ++forks;
}

[[maybe_unused]] const int kForkHandlers = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

}  // namespace

std::uint32_t fork_depth() { return forks.load(std::memory_order_relaxed); }

ForkBarrier::ForkBarrier() {
  if (barriers_held++ == 0) pthread_rwlock_rdlock(&fork_lock);
}

ForkBarrier::~ForkBarrier() {
  if (--barriers_held == 0) pthread_rwlock_unlock(&fork_lock);
}

}  // namespace kiln::support
