#pragma once

#include <mutex>
#include <vector>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

// What to tell the user if the driver cuts a kernel's loops short: a message for each outermost loop, each ended by a
// null character. The pointer is null if the kernel's loops need no watching.
using CutLoopErrors = std::shared_ptr<const std::string>;

inline CutLoopErrors share_cut_loop_errors(const std::string& errors) {
  return errors.empty() ? nullptr : std::make_shared<const std::string>(errors);
}

// Finds the launches whose loops a driver has cut short, without making a launch wait. Each launch that needs watching
// is given one word of a buffer to report in, as `ir::report_cut_loops` describes. The device's next wait reads them.
class CutLoops {
 public:
  // Called once. Gives zeroed memory that holds this pointer to its device, and is not counted as the user's. Null if
  // memory is exhausted.
  using Allocate = std::function<std::shared_ptr<Allocation>(std::shared_ptr<const Device> device, u64 bytes)>;

  CutLoops(Device& device, Allocate allocate) : device_(&device), allocate_(std::move(allocate)) {}

  // Calls `enqueue` with the dispatch that the kernel takes.
  template <class Enqueue>
  void launch(const CutLoopErrors& errors, const Dispatch& dispatch, const Enqueue& enqueue) {
    if (errors) {
      launch_watched(errors, dispatch, std::cref(enqueue));
    } else {
      enqueue(dispatch);
    }
  }

  // For the end of a wait. Throws an `Error` if a loop was cut short in work that this wait covers. The client's own
  // work is ordered with every stream, so the only work that a wait does not cover is that of other streams. The thread
  // or stream that made a launch is always told, even if another has been told already.
  void check();

 private:
  struct Thread {
    static Thread current();

    u64 number;  // Unlike a `std::thread::id`, it is never reused.
    bool is_stream;
  };

  struct Pending {
    CutLoopErrors errors;
    Thread launcher;
  };

  struct Failure {
    [[nodiscard]] bool is_owed_to(Thread waiter) const;

    std::string message;
    Thread launcher;
    std::vector<Thread> told{};
  };

  void launch_watched(const CutLoopErrors& errors, const Dispatch& dispatch,
                      const std::function<void(const Dispatch&)>& enqueue);
  void collect();

  Device* device_;
  Allocate allocate_;
  std::mutex mutex_;
  std::shared_ptr<Allocation> words_;
  std::vector<Pending> pending_;  // One for each word in use.
  std::vector<Failure> failures_;
};

}  // namespace kiln::runtime
