#pragma once

#include <kiln/runtime/client.hpp>

#include <atomic>
#include <memory>
#include <string_view>

#include "runtime/cache/disk_cache.hpp"
#include "runtime/cache/kernel_cache.hpp"
#include "runtime/cache/trace_digests.hpp"
#include "runtime/client/process.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/observe/watcher.hpp"
#include "runtime/streams/outcomes.hpp"
#include "runtime/streams/suspects.hpp"
#include "runtime/streams/thread_stream.hpp"
#include "runtime/tuning/winners.hpp"

namespace kiln::runtime {

// What the copies of a `Client`, and its streams, share.
struct ClientState {
  ClientState(std::shared_ptr<Device> opened, const ClientOptions& options);
  ClientState(const ClientState&) = delete;
  ClientState& operator=(const ClientState&) = delete;
  ~ClientState() { finish(); }

  [[nodiscard]] bool owns(const Allocation& allocation) const { return &allocation.device() == device.get(); }

  // The device, for work that is to follow what every stream has been given.
  Device& after_streams() {
    thread_streams.join();
    return *device;
  }

  // Waits for all work. No call is left to throw a failure, so each goes to the standard error.
  void finish() noexcept;

  u32 fork_depth = support::fork_depth();
  std::shared_ptr<Device> device;
  bool is_asynchronous = device->is_asynchronous();
  u64 most_cached_bytes = device->most_cached_bytes();
  u32 number;  // Among the clients of this process, from 1.
  bool is_logged;
  std::unique_ptr<Watcher> watcher = Watcher::if_asked(*device, number);
  std::unique_ptr<WatchedCommands> watched;  // The client's own work, if there is a watcher.
  Printer print;
  ThreadStreams thread_streams;
  std::atomic<u64> streams{0};  // Made so far.
  Suspects suspects;
  std::shared_ptr<void> abort_warning;  // It names the suspects, where a driver would end the process first.
  Outcomes outcomes{*device, print};
  KernelCache cache;
  TraceDigests trace_digests;
  DiskCache disk;
  Winners winners;
  std::atomic<u64> compiles{0};
  std::atomic<u64> disk_hits{0};
  std::atomic<Clock::rep> compile_ticks{0};  // Spent on both, and on their traces.
};

[[noreturn]] void refuse_inherited_client();

struct ClientAccess {
  static Client of(std::shared_ptr<ClientState> state) { return {std::move(state), nullptr}; }
  static Redirect* redirect_of(const Client& client) { return client.redirect_.get(); }
  static Client redirected(const Client& client, std::shared_ptr<Redirect> redirect) {
    return {client.state_, std::move(redirect)};
  }

  static ClientState& state_of(const Client& client) {
    if (client.state_->fork_depth != support::fork_depth()) refuse_inherited_client();
    return *client.state_;
  }
};

// Throws an `Error` in a child of the process that opened the client.
inline ClientState& state_of(const Client& client) { return ClientAccess::state_of(client); }

// The client whose work goes to the device itself.
inline Client base_of(const Client& client) { return ClientAccess::redirected(client, nullptr); }

inline constexpr std::string_view kForeignBuffer =
    "the buffer belongs to another client; download it there and upload it here";
inline constexpr std::string_view kNullBuffer = "the buffer has no memory: it was default-constructed or moved from";

}  // namespace kiln::runtime
