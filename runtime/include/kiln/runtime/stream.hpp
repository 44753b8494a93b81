#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>

namespace kiln {

namespace runtime {
struct EventState;
}

// A point in a stream's work, made by `Stream::record`. It is done when all the work before it has finished.
class Event {
 public:
  // `wait` blocks until the event is done, and `is_done` polls it. Both throw an `Error` if the work before it failed.
  void wait() const;
  [[nodiscard]] bool is_done() const;

 private:
  friend class Stream;

  Event(const Client& client, std::shared_ptr<runtime::EventState> state) : client_(client), state_(std::move(state)) {}

  Client client_;
  std::shared_ptr<runtime::EventState> state_;
};

// A queue of work that runs in order, and concurrently with other streams. A stream can be passed wherever a `Client`
// is expected, and its `sync` and `download` wait only for its own work. It shares the buffers and kernels of the
// client that it is made from. Work that is enqueued on that client itself is ordered with every stream.
class Stream : public Client {
 public:
  explicit Stream(const Client& client);

  // Wraps an existing `CUstream` or `hipStream_t`, which must outlive every copy of the result.
  static Stream from_native(const Client& client, void* handle);

  // Returns the `CUstream` or `hipStream_t`. Throws an `Error` on a device that has no native streams.
  [[nodiscard]] void* native() const;

  // Like `Client::copy`, but a temporary that owns its elements, such as a returned vector, does not compile. It would
  // be destroyed while the copy is still running.
  template <class T>
  void copy(const Buffer<T>& from, const Buffer<T>& to) const {
    Client::copy(from, to);
  }

  template <class T>
  void copy(std::type_identity_t<detail::LastingHostRange<const T>> from, const Buffer<T>& to) const {
    Client::copy(from.elements, to);
  }

  template <class T>
  void copy(const Buffer<T>& from, std::type_identity_t<detail::LastingHostRange<T>> to) const {
    Client::copy(from, to.elements);
  }

  // Returns the client that this stream was made from.
  [[nodiscard]] Client client() const;

  // Returns an event that is done when the work enqueued on this stream so far has finished.
  [[nodiscard]] Event record() const;

  // Makes later work on this stream wait for the event, without blocking the host. The event must belong to the same
  // client.
  void wait_for(const Event& event) const;

 private:
  Stream(const Client& client, std::shared_ptr<runtime::Redirect> redirect);
};

}  // namespace kiln
