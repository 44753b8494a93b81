#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "runtime/launch/reports.hpp"
#include "runtime/streams/stream_failures.hpp"

namespace kiln::runtime {

// Holds the printed text and the failures of the work on a client's streams, until the host waits for that work.
class Outcomes {
 public:
  // A launch that prints or asserts.
  struct Pending {
    std::shared_ptr<StreamFailures> stream;
    u64 segment;
    std::shared_ptr<const DeviceEvent> finished;
    Reports reports;
  };

  Outcomes(Device& device, Printer print) : device_(&device), print_(std::move(print)) {}

  // Creates the failure list of a new stream. The list outlives the stream until the client has been told its failures.
  std::shared_ptr<StreamFailures> add_stream();

  // Queues a launch's reports. If too many are queued, it waits for the oldest and delivers all that have finished.
  void expect(Pending pending);

  // Prints what the finished launches of a stream have printed, and notes their failures. Null stands for all streams.
  void deliver(const StreamFailures* stream) {
    if (!is_all_delivered()) deliver_finished(stream);
  }

  [[nodiscard]] bool is_all_delivered() const { return undelivered_ == 0; }

  // Returns a stream's failure that has not yet been reported to the client, or null.
  [[nodiscard]] std::exception_ptr take_for_client();

 private:
  void deliver_finished(const StreamFailures* stream);
  std::optional<Pending> take_finished(const StreamFailures* stream);

  Device* device_;
  Printer print_;
  std::recursive_mutex delivering_;  // So that a wait does not miss what another thread is delivering.
  std::atomic<std::size_t> undelivered_{0};
  std::atomic<bool> has_streams_{false};
  std::mutex mutex_;
  std::deque<Pending> pending_;
  std::vector<std::shared_ptr<StreamFailures>> streams_;
};

// Throws a failure that a stream has kept, unless it is null. kiln's own were translated to `Error` before they were
// kept, so any other exception is from the user's `print`.
inline void throw_kept(const std::exception_ptr& failure) {
  if (failure) support::calling_user([&] { std::rethrow_exception(failure); });
}

}  // namespace kiln::runtime
