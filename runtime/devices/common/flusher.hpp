#pragma once

#include <kiln/support/error.hpp>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "support/os/threads.hpp"

namespace kiln::runtime {

// Submits the last launches when the host has gone on to other work. Its thread sleeps while no batch is open.
template <class Queue>
class Flusher {
 public:
  Flusher(Queue& queue, std::mutex& mutex) : queue_(&queue), mutex_(&mutex) {}

  // After a command. The caller holds the mutex.
  void wake() {
    try {
      // The first command starts it, needed or not, so that no later launch has to allocate.
      if (!thread_.joinable()) thread_ = support::start_thread([this](const std::stop_token& stop) { run(stop); });
    } catch (const std::exception&) {
      return;  // The command has been taken. With no thread, a later command or a wait submits it.
    }
    if (queue_->is_open() && !std::exchange(is_awake_, true)) woken_.notify_one();
  }

 private:
  void run(const std::stop_token& stop) try {
    std::unique_lock lock(*mutex_);
    while (woken_.wait(lock, stop, [this] { return is_awake_; }) && !stop.stop_requested()) {
      woken_.wait_for(lock, stop, Queue::kSubmissionInterval, [] { return false; });
      queue_->submit_if_due(0);
      is_awake_ = queue_->is_open();
    }
  } catch (const std::exception&) {  // NOLINT(*-empty-catch): the queue keeps the failure for the next call.
  }

  Queue* queue_;
  std::mutex* mutex_;
  bool is_awake_ = false;
  std::condition_variable_any woken_;
  std::jthread thread_;
};

}  // namespace kiln::runtime
