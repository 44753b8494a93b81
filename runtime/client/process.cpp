#include "runtime/client/process.hpp"

#include "support/os/exit_guard.hpp"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "runtime/client/client_state.hpp"

namespace kiln::runtime {
namespace {

// A list, so that a leak checker can see that these are kept on purpose.
struct Abandoned {
  std::shared_ptr<const void> object;
  Abandoned* next;
};

// Nothing here has a destructor that could run before a static client's.
struct Process {
  std::atomic<u32> fork_depth{0};
  std::atomic<bool> is_exiting{false};
  std::atomic<Abandoned*> abandoned{nullptr};
  // It prefers the writer, or threads that take turns to compile would keep a fork waiting.
  pthread_rwlock_t barrier = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  std::mutex clients_mutex;
  std::vector<std::weak_ptr<ClientState>>* clients = nullptr;
};

// NOLINTBEGIN(*-avoid-non-const-global-variables)
constinit Process process;
thread_local u32 barriers_held = 0;
// NOLINTEND(*-avoid-non-const-global-variables)

// A thread that forks from within a barrier is a compiler starting a program.
void before_fork() {
  if (barriers_held == 0) pthread_rwlock_wrlock(&process.barrier);
}

void after_fork_in_parent() {
  if (barriers_held == 0) pthread_rwlock_unlock(&process.barrier);
}

// The lock knows its owner by a thread id that the child does not have, so it is made anew.
void after_fork_in_child() {
  process.barrier = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  if (barriers_held != 0) pthread_rwlock_rdlock(&process.barrier);
  ++process.fork_depth;
}

[[maybe_unused]] const int kForkHandlers = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

struct Holder {
  explicit Holder(std::shared_ptr<const void> held) : object(std::move(held)) {}
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;

  ~Holder() {
    if (made_at_depth == fork_depth() && !process.is_exiting) return;
    auto* entry = new (std::nothrow) Abandoned{std::move(object), nullptr};
    if (entry != nullptr) entry->next = process.abandoned.exchange(entry);
  }

  std::shared_ptr<const void> object;
  u32 made_at_depth = fork_depth();
};

// It allocates nothing, since a lack of memory may be why the program exits.
void finish_clients() {
  process.is_exiting = true;
  for (std::size_t index = 0;; ++index) {
    std::shared_ptr<ClientState> client;
    {
      const ForkBarrier no_fork;
      const std::scoped_lock lock(process.clients_mutex);
      if (index == process.clients->size()) return;
      client = (*process.clients)[index].lock();
    }
    if (client && client->fork_depth == fork_depth()) client->finish();
  }
}

}  // namespace

u32 fork_depth() { return process.fork_depth.load(std::memory_order_relaxed); }

ForkBarrier::ForkBarrier() {
  if (barriers_held++ == 0) pthread_rwlock_rdlock(&process.barrier);
}

ForkBarrier::~ForkBarrier() {
  if (--barriers_held == 0) pthread_rwlock_unlock(&process.barrier);
}

std::shared_ptr<const void> hold_for_this_process(std::shared_ptr<const void> object) {
  return std::make_shared<const Holder>(std::move(object));
}

void finish_at_exit(const std::shared_ptr<ClientState>& client) {
  const ForkBarrier no_fork;
  const std::scoped_lock lock(process.clients_mutex);
  if (process.clients == nullptr) process.clients = new std::vector<std::weak_ptr<ClientState>>;
  if (!process.is_exiting) std::erase_if(*process.clients, [](const auto& each) { return each.expired(); });
  process.clients->push_back(client);
  ir::ExitGuard::set_finisher(finish_clients);
}

}  // namespace kiln::runtime
