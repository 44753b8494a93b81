#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/devices/device.hpp"
#include "runtime/streams/stream_failures.hpp"

namespace kiln::runtime {

class ThreadStream;
class WatchedCommands;

// Whether this thread is a stream's.
bool is_on_a_stream();

// Streams for a device that has none of its own: each is a thread that launches on the device. This outlives them.
class ThreadStreams {
 public:
  // `watched` may be null.
  std::shared_ptr<DeviceStream> create(Device& device, std::unique_ptr<WatchedCommands> watched,
                                       std::shared_ptr<StreamFailures> failures);

  // Waits until the device has what the streams have been given so far. Does not use the heap.
  // Tells whether they had any left.
  bool join() { return !empty() && join_each(); }

  [[nodiscard]] bool empty() const { return count_.load(std::memory_order_acquire) == 0; }

 private:
  friend ThreadStream;

  bool join_each();

  std::mutex mutex_;
  std::vector<ThreadStream*> streams_;
  std::atomic<std::size_t> count_{0};
};

}  // namespace kiln::runtime
