#include <kiln/runtime/stream.hpp>

#include <fmt/core.h>

#include "route.hpp"

namespace kiln {
namespace {

using runtime::ClientAccess;
using runtime::Destination;
using runtime::StreamId;

std::shared_ptr<runtime::Route> route_to(const Client& client, std::optional<void*> native) {
  const Destination on(client);
  on.refuse_recording("make a stream");
  runtime::ClientState& state = on.state();
  auto route = std::make_shared<runtime::Route>(client);
  route->id = StreamId{++state.streams};
  route->stream = native ? on.device().borrow_stream(*native) : on.device().create_stream();
  auto watched = state.watcher
                     ? std::make_unique<runtime::WatchedCommands>(*state.watcher, route->id, route->stream.get())
                     : nullptr;
  if (route->stream) {
    route->watched = std::move(watched);
  } else {
    route->stream = state.thread_streams.create(on.device(), std::move(watched), [&state, id = route->id] {
      state.outcomes.fail(id, std::current_exception());
    });
  }
  return runtime::for_this_process(std::move(route));
}

// A stream may have been assigned to as a `Client`.
runtime::DeviceStream& stream_of(const Destination& on) {
  if (on.stream() == nullptr) throw Error("this stream has been overwritten with a client");
  return *on.stream();
}

}  // namespace

void Event::wait() const {
  const Destination on(client_);
  on.blaming([&] {
    const runtime::TracedWait traced(on.state(), StreamId{stream_});
    event_->wait();
    traced.end();
    on.state().outcomes.settle(StreamId{stream_});
  });
}

bool Event::is_done() const {
  const Destination on(client_);
  return on.blaming([&] {
    if (!event_->is_done()) return false;
    event_->wait();
    on.state().outcomes.settle(StreamId{stream_});
    return true;
  });
}

Stream::Stream(const Client& client) : Stream(client, route_to(client, std::nullopt)) {}

Stream::Stream(const Client& client, std::shared_ptr<runtime::Route> route)
    : Client(ClientAccess::routed(client, std::move(route))) {}

Stream Stream::from_native(const Client& client, void* handle) { return {client, route_to(client, handle)}; }

void* Stream::native() const {
  const std::optional<void*> handle = stream_of(Destination(*this)).native();
  if (!handle) throw Error(fmt::format("device \"{}\" has no native streams", properties().name));
  return *handle;
}

Client Stream::client() const { return runtime::base_of(*this); }

Event Stream::record() const {
  const Destination on(*this);
  return {client(), static_cast<u64>(on.id()),
          runtime::for_this_process(on.blaming([&] { return stream_of(on).record(); }))};
}

void Stream::wait_for(const Event& event) const {
  const Destination on(*this);
  if (&runtime::state_of(event.client_) != &on.state()) {
    throw Error("a stream cannot wait for an event of another client; call the event's own wait()");
  }
  on.blaming([&] { stream_of(on).wait_for(event.event_); });
}

}  // namespace kiln
