#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>

namespace kiln {

namespace runtime {
struct EventState;
}

// The point that a stream had reached when this was recorded.
class Event {
 public:
  // Both throw an `Error` if the work before the event has failed.
  void wait() const;
  [[nodiscard]] bool is_done() const;

 private:
  friend class Stream;

  Event(const Client& client, std::shared_ptr<runtime::EventState> state) : client_(client), state_(std::move(state)) {}

  Client client_;
  std::shared_ptr<runtime::EventState> state_;
};

// A client whose work runs in order, beside that of other streams, and whose waits are for that work alone. It shares
// the buffers and kernels of the client that it is made from. That client's own work is ordered with every stream.
class Stream : public Client {
 public:
  explicit Stream(const Client& client);

  // Over a `CUstream` or a `hipStream_t`, which must outlast every copy of the result.
  static Stream from_native(const Client& client, void* handle);

  [[nodiscard]] void* native() const;

  // As a client's, but the host's range cannot be a temporary that owns its elements, such as a returned vector.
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

  // The client that it was made from.
  [[nodiscard]] Client client() const;

  [[nodiscard]] Event record() const;

  // Later work on this stream waits for the event, which must be of the same client. The host does not.
  void wait_for(const Event& event) const;

 private:
  Stream(const Client& client, std::shared_ptr<runtime::Route> route);
};

}  // namespace kiln
