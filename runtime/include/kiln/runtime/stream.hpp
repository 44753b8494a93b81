#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>

namespace kiln {

namespace runtime {
class DeviceEvent;
class DeviceStream;
}  // namespace runtime

// The point that a stream had reached when this was recorded.
class Event {
 public:
  // Both throw an `Error` if work before that point has failed.
  void wait() const;
  [[nodiscard]] bool is_done() const;

 private:
  friend class Stream;

  Event(const Client& client, std::shared_ptr<const runtime::DeviceEvent> event)
      : client_(client), event_(std::move(event)) {}

  Client client_;
  std::shared_ptr<const runtime::DeviceEvent> event_;
};

// A shared handle to a queue of launches. They run in order, and beside those of other streams. What is asked of the
// client itself, such as `Kernel::launch` or a download, is ordered with every stream.
class Stream {
 public:
  explicit Stream(const Client& client);

  // A move is a copy, so that no handle is ever empty.
  Stream(const Stream&) = default;
  Stream& operator=(const Stream& other);
  ~Stream() = default;

  [[nodiscard]] const Client& client() const { return client_; }

  [[nodiscard]] Event record() const;

  // Later launches on this stream wait for the event, which must be of the same client. The host does not.
  void wait_for(const Event& event) const;

  void sync() const { record().wait(); }

 private:
  friend runtime::EntryPoint;

  Client client_;
  std::shared_ptr<runtime::DeviceStream> stream_;
};

}  // namespace kiln
