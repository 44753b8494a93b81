#include "process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <vector>

#include "client_state.hpp"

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

std::vector<std::weak_ptr<ClientState>> all_clients() {
  const ForkBarrier no_fork;
  const std::scoped_lock lock(process.clients_mutex);
  return process.clients != nullptr ? *process.clients : std::vector<std::weak_ptr<ClientState>>{};
}

void finish_clients() {
  process.is_exiting = true;
  for (const std::weak_ptr<ClientState>& each : all_clients()) {
    const std::shared_ptr<ClientState> client = each.lock();
    if (client && client->fork_depth == fork_depth()) client->finish();
  }
}

// No exit handler can be sure to run first: a driver makes statics on its own threads, as the work reaches them. But
// `exit` destroys its thread's thread-locals before anything else, and only `exit` destroys those of the main thread.
bool finish_as_main_thread_exits() {
  struct Finisher {
    Finisher() = default;
    Finisher(const Finisher&) = delete;
    Finisher& operator=(const Finisher&) = delete;
    ~Finisher() { finish_clients(); }
  };
  if (gettid() != getpid()) return false;
  thread_local const Finisher finisher;
  return true;
}

[[maybe_unused]] const bool kWasLoadedByMainThread = finish_as_main_thread_exits();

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

// The handlers are for an `exit` on another thread, and for work that static destructors launch. They run in the
// reverse order of their registration, and a driver registers its own as it starts. The host's compiler starts once,
// but a GPU's driver may be loaded anew for each client.
void finish_at_exit(const std::shared_ptr<ClientState>& client, std::string_view occasion) {
  finish_as_main_thread_exits();
  const ForkBarrier no_fork;
  const std::scoped_lock lock(process.clients_mutex);
  if (process.clients == nullptr) process.clients = new std::vector<std::weak_ptr<ClientState>>;
  std::erase_if(*process.clients, [](const auto& each) { return each.expired(); });
  process.clients->push_back(client);
  static auto& occasions = *new std::set<std::string>;
  const bool is_new = occasions.insert(client->device->properties().name + std::string(occasion)).second;
  if (is_new || client->is_asynchronous) std::atexit(finish_clients);
}

}  // namespace kiln::runtime
