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

// Whether the calling thread is the worker of a `ThreadStream`.
bool is_on_a_stream();

// Emulates streams for a device that has none: each stream is a worker thread that passes its commands to the device.
// Waking that thread takes microseconds. So if the device runs kernels on the host and the stream is idle, the calling
// thread itself runs a launch that is brief, or that it is about to wait for.
//
// This object must outlive the streams that it creates.
class ThreadStreams {
 public:
  // `watched` may be null.
  std::shared_ptr<DeviceStream> create(Device& device, std::unique_ptr<WatchedCommands> watched,
                                       std::shared_ptr<StreamFailures> failures);

  // Waits until the streams have passed all their work so far to the device, and returns whether any was outstanding.
  // It does not allocate.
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
