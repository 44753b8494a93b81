#pragma once

#include <optional>

#include "runtime/client/client_state.hpp"
#include "runtime/client/given_client.hpp"
#include "runtime/devices/common/driver_call.hpp"
#include "runtime/streams/command_list.hpp"

namespace kiln::runtime {

// Where a client sends its work in place of the device: to a stream, or else to a recording.
struct Redirect {
  explicit Redirect(const Client& client) : base(base_of(client)) {}

  Client base;  // It outlasts the rest.
  StreamId id = StreamId::own;
  std::shared_ptr<StreamFailures> failures;
  std::shared_ptr<DeviceStream> stream;
  std::unique_ptr<WatchedCommands> watched;  // For a device's own stream, if there is a watcher.
  std::optional<CommandList> recording;
};

// The trace's event for a wait that begins now. A device that works in the caller's thread has none, but for its
// streams.
class TracedWait {
 public:
  TracedWait(const ClientState& state, StreamId stream) : stream_(stream) {
    if (!state.watcher || (!state.is_asynchronous && stream == StreamId::own && state.thread_streams.empty())) return;
    watcher_ = state.watcher.get();
    start_ = Clock::now();
  }

  void end() const {
    if (watcher_ != nullptr) watcher_->add_wait(stream_, start_);
  }

 private:
  const Watcher* watcher_ = nullptr;
  StreamId stream_;
  Clock::time_point start_;
};

// A client's way to its device, for the length of one call. A `DeviceError` that passes through gains its suspects.
class Destination {
 public:
  explicit Destination(const Client& client)
      : state_(&state_of(client)), redirect_(ClientAccess::redirect_of(client)) {}

  [[nodiscard]] ClientState& state() const { return *state_; }
  [[nodiscard]] Device& device() const { return *state_->device; }
  [[nodiscard]] StreamId id() const { return redirect_ == nullptr ? StreamId::own : redirect_->id; }
  [[nodiscard]] DeviceStream* stream() const { return redirect_ == nullptr ? nullptr : redirect_->stream.get(); }
  [[nodiscard]] const std::shared_ptr<StreamFailures>& failures() const { return redirect_->failures; }  // Of a stream.
  [[nodiscard]] CommandList* recording() const {
    return redirect_ != nullptr && redirect_->recording ? &*redirect_->recording : nullptr;
  }

  // Null if nobody watches, or not from here: a thread's stream is watched on its thread, and a graph when it runs.
  [[nodiscard]] WatchedCommands* watched() const {
    return (redirect_ == nullptr ? state_->watched : redirect_->watched).get();
  }

  template <class Action>
  [[nodiscard]] auto blaming(const Action& action) const {
    try {
      return action();
    } catch (const DeviceError& error) {
      state_->suspects.blame(error);
    }
  }

  // Gives the result of `action`, which uses the device and calls no code of the user's.
  template <class Action>
  auto call(const Action& action) const {
    if (!state_->is_asynchronous) return action();
    return blaming([&] { return call_driver(device(), action); });
  }

  // Throws an `Error` if this thread is recording, and this is not the client that it should give its work to.
  void check_is_given() const { check_given_client(*state_, redirect_); }

  // Calls `action(commands)`.
  template <class Action>
  void give(const Action& action) const {
    check_is_given();
    call([&] { action(commands()); });
  }

  // Before a kernel is given.
  void suspect(const KernelName& name) const;

  // After a kernel that reports is given. The client itself waits for it now, and a stream at its next wait.
  void expect(const Reports& reports) const;

  // Waits, and delivers at once.
  void deliver(const Reports& reports) const;

  // Throws an `Error` if this is a recording, as those below do.
  void refuse_recording(std::string_view action) const;

  // Into memory that no work has yet.
  void upload(const Memory& to, std::span<const std::byte> from) const;

  // A stream returns before the copy is done.
  void write(const Memory& to, std::span<const std::byte> from) const;
  void read(const Memory& from, std::span<std::byte> to) const;

  // Whether this is a stream on which a wait would neither block nor have anything to print or throw. Work becomes an
  // outcome and then a failure, so the tests are in that order.
  [[nodiscard]] bool is_settled() const {
    return stream() != nullptr && stream()->is_idle() && state_->outcomes.is_all_delivered() && !failures()->has_any();
  }

  // Throws no failure of the work, but only the device's own.
  void await_work() const;

  // Then it throws the failure of any work that it has waited for.
  void wait() const;

 private:
  // Before the client's own work.
  void follow_streams() const {
    if (state_->thread_streams.empty()) return;
    const TracedWait traced(*state_, StreamId::own);
    if (state_->thread_streams.join()) traced.end();
  }

  [[nodiscard]] Commands& commands() const {
    if (redirect_ == nullptr) follow_streams();
    if (WatchedCommands* seen = watched()) [[unlikely]] {
      return *seen;
    }
    if (redirect_ == nullptr) return device();
    return redirect_->stream ? static_cast<Commands&>(*redirect_->stream) : *recording();
  }

  ClientState* state_;
  Redirect* redirect_;
};

}  // namespace kiln::runtime
