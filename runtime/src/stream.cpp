#include <kiln/runtime/stream.hpp>

#include "client_state.hpp"

namespace kiln {

void Event::wait() const { event_->wait(); }
bool Event::is_done() const { return event_->is_done(); }

Stream::Stream(const Client& client) : client_(client) {
  runtime::ClientState& state = runtime::state_of(client);
  stream_ = state.device->create_stream();
  if (!stream_) stream_ = state.thread_streams.create(*state.device);
}

// The old stream must go before its client does.
Stream& Stream::operator=(const Stream& other) {
  if (this == &other) return *this;
  stream_ = other.stream_;
  client_ = other.client_;
  return *this;
}

Event Stream::record() const { return {client_, stream_->record()}; }

void Stream::wait_for(const Event& event) const {
  if (&runtime::state_of(event.client_) != &runtime::state_of(client_)) {
    throw Error("a stream cannot wait for an event of another client; call the event's own wait()");
  }
  stream_->wait_for(event.event_);
}

}  // namespace kiln
