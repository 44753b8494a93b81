#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <map>
#include <mutex>

#include "reports.hpp"
#include "suspects.hpp"

namespace kiln::runtime {

// What work on streams has to tell the host, kept until the host waits.
class Outcomes {
 public:
  struct Pending {
    StreamId stream;
    std::shared_ptr<const DeviceEvent> finished;
    Reports reports;
  };

  Outcomes(Device& device, Printer print) : device_(&device), print_(std::move(print)) {}

  // Of a stream's failures, the first is kept.
  void fail(StreamId stream, std::exception_ptr failure);

  // If there are many, this waits for the oldest and delivers those that have finished.
  void expect(Pending pending);

  // Delivers the reports of a stream's finished launches, and throws its failure, once. `own` stands for all streams.
  void settle(StreamId stream) {
    if (has_any_) settle_some(stream);
  }

 private:
  void settle_some(StreamId stream);
  void deliver_finished(StreamId stream);

  Device* device_;
  Printer print_;
  std::recursive_mutex delivering_;  // So that a wait does not miss what another thread is delivering.
  std::atomic<bool> has_any_{false};
  std::mutex mutex_;
  std::deque<Pending> pending_;
  std::map<StreamId, std::exception_ptr> failures_;
};

}  // namespace kiln::runtime
