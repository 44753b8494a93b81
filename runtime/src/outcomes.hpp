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
    Reports::Reader read;
  };

  explicit Outcomes(Printer print) : print_(std::move(print)) {}

  // Of a stream's failures, the first is kept.
  void fail(StreamId stream, std::exception_ptr failure);

  // If the stream has many, this waits for them and delivers them.
  void expect(Pending pending);

  // Delivers the reports of a stream's finished launches, and throws its failure, once. `own` stands for all streams.
  void settle(StreamId stream) {
    if (has_any_) settle_some(stream);
  }

 private:
  void settle_some(StreamId stream);
  void deliver_finished(StreamId stream);

  Printer print_;
  std::atomic<bool> has_any_{false};
  std::mutex mutex_;
  std::deque<Pending> pending_;
  std::map<StreamId, std::exception_ptr> failures_;
};

}  // namespace kiln::runtime
