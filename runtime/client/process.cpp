#include "runtime/client/process.hpp"

#include <atomic>
#include <mutex>
#include <vector>

#include "runtime/client/client_state.hpp"
#include "support/os/exit_guard.hpp"

namespace kiln::runtime {
namespace {

// A list, so that a leak checker can see that these are kept on purpose.
struct Abandoned {
  std::shared_ptr<const void> object;
  Abandoned* next;
};

// Nothing here has a destructor that could run before a static client's.
struct Process {
  std::atomic<bool> is_exiting{false};
  std::atomic<Abandoned*> abandoned{nullptr};
  std::mutex clients_mutex;
  std::vector<std::weak_ptr<ClientState>>* clients = nullptr;
};

constinit Process process;  // NOLINT(*-avoid-non-const-global-variables)

struct Holder {
  explicit Holder(std::shared_ptr<const void> held) : object(std::move(held)) {}
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;

  ~Holder() {
    if (made_at_depth == support::fork_depth() && !process.is_exiting) return;
    auto* entry = new (std::nothrow) Abandoned{std::move(object), nullptr};
    if (entry != nullptr) entry->next = process.abandoned.exchange(entry);
  }

  std::shared_ptr<const void> object;
  u32 made_at_depth = support::fork_depth();
};

// It allocates nothing, since a lack of memory may be why the program exits.
void finish_clients() {
  process.is_exiting = true;
  for (std::size_t index = 0;; ++index) {
    std::shared_ptr<ClientState> client;
    {
      const support::ForkBarrier no_fork;
      const std::scoped_lock lock(process.clients_mutex);
      if (index == process.clients->size()) return;
      client = (*process.clients)[index].lock();
    }
    if (client && client->fork_depth == support::fork_depth()) client->finish();
  }
}

}  // namespace

std::shared_ptr<const void> hold_for_this_process(std::shared_ptr<const void> object) {
  return std::make_shared<const Holder>(std::move(object));
}

void finish_at_exit(const std::shared_ptr<ClientState>& client) {
  const support::ForkBarrier no_fork;
  const std::scoped_lock lock(process.clients_mutex);
  if (process.clients == nullptr) process.clients = new std::vector<std::weak_ptr<ClientState>>;
  if (!process.is_exiting) std::erase_if(*process.clients, [](const auto& each) { return each.expired(); });
  process.clients->push_back(client);
  support::ExitGuard::set_finisher(finish_clients);
}

}  // namespace kiln::runtime
