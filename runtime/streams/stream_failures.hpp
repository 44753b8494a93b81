#pragma once

#include <kiln/runtime/element_types.hpp>

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <mutex>

namespace kiln::runtime {

// Tracks the failures of one stream's asynchronous work, and which waiters have been told of each.
//
// A failure is kept until one of the stream's *own* waits has thrown it. Those are a `sync` or a download on the
// stream, and a wait for an event by the thread that recorded the event. A wait by the client or by another thread
// throws the failure too, but does not remove it, so the stream's owner cannot miss it.
//
// Events divide the stream's work into numbered segments, so that an event reports only the failures before it. For
// example, after `launch A; e = record(); launch B`, a failure of B is thrown by `sync()` but not by `e.wait()`.
class StreamFailures {
 public:
  // An event's place in the stream.
  class Mark {
   public:
    // Ends the current segment.
    explicit Mark(std::shared_ptr<StreamFailures> of);
    Mark(const Mark&) = delete;
    Mark& operator=(const Mark&) = delete;
    ~Mark();

    // Call this after waiting for the event. It returns a failure from before the event that this thread has not yet
    // been told of, or null.
    [[nodiscard]] std::exception_ptr take();

   private:
    friend StreamFailures;

    std::shared_ptr<StreamFailures> stream_;
    u64 recorder_;  // The number of the thread that recorded the event. `told_` is a thread's number too.
    u64 segment_ = 0;
    std::exception_ptr taken_;  // A failure from before this event that one of the stream's own waits has removed.
    u64 told_ = 0;
  };

  // Returns the segment that newly enqueued work belongs to.
  [[nodiscard]] u64 segment() const { return segment_; }

  void add(u64 segment, const std::exception_ptr& failure) noexcept;

  // Call these after a wait on the stream or on the client. Each returns the first failure that such a wait has not yet
  // reported, or null.
  [[nodiscard]] std::exception_ptr take_for_stream();
  [[nodiscard]] std::exception_ptr take_for_client();

  [[nodiscard]] bool has_any();
  [[nodiscard]] bool has_any_for_client();

 private:
  // Stands for all the failures between two events.
  struct Failure {
    std::exception_ptr for_stream;
    std::exception_ptr for_others;  // A later one, if the first has been thrown to the client or to another thread.
    bool client_was_told = false;
    u64 witness = 0;  // The last thread that learned of the failure through an event that another thread recorded.
  };

  std::exception_ptr take_up_to(u64 segment);

  std::mutex mutex_;
  std::atomic<u64> segment_{0};
  std::map<u64, Failure> failures_;  // By segment, as are the marks.
  std::map<u64, Mark*> marks_;
  std::map<u64, Failure>::node_type spare_ =
      std::map<u64, Failure>{{0, {}}}.extract(0);  // Allocated ahead, since the failure may be a lack of memory.
};

}  // namespace kiln::runtime
