#pragma once

#include <kiln/runtime/element_types.hpp>

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <mutex>

namespace kiln::runtime {

// The failures of one stream's work, and who has been told of each.
//
// A failure stays until the stream's own wait has thrown it. That is a `sync` or a download on the stream, or a wait
// for an event by the thread that recorded the event. The client and other threads are told too, but take nothing away.
//
// Events cut the stream's work into numbered segments, so that an event reports only the failures that came before it.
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

    // After a wait for the event. Null if there is nothing that this thread has not been told.
    [[nodiscard]] std::exception_ptr take();

   private:
    friend StreamFailures;

    std::shared_ptr<StreamFailures> stream_;
    u64 recorder_;  // A thread's number, as is `told_`.
    u64 segment_ = 0;
    std::exception_ptr taken_;  // What the stream's own wait has thrown, of the work before this event.
    u64 told_ = 0;
  };

  // Of the work that the stream is given now.
  [[nodiscard]] u64 segment() const { return segment_; }

  void add(u64 segment, const std::exception_ptr& failure) noexcept;

  // Each is for after a wait, and gives the first failure of which that kind of wait has not told, or null.
  [[nodiscard]] std::exception_ptr take_for_stream();
  [[nodiscard]] std::exception_ptr take_for_client();

  [[nodiscard]] bool has_any_for_client();

 private:
  // Stands for all the failures between two events.
  struct Failure {
    std::exception_ptr for_stream;
    std::exception_ptr for_others;  // A later one, if the first has been thrown to the client or to another thread.
    bool client_was_told = false;
    u64 witness = 0;  // The last thread that was told by an event of another's.
  };

  std::exception_ptr take_up_to(u64 segment);

  std::mutex mutex_;
  std::atomic<u64> segment_{0};
  std::map<u64, Failure> failures_;  // By segment, as are the marks.
  std::map<u64, Mark*> marks_;
  std::map<u64, Failure>::node_type spare_ =
      std::map<u64, Failure>{{0, {}}}.extract(0);  // The failure may be a lack of memory.
};

}  // namespace kiln::runtime
