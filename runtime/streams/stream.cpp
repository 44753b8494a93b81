#include <kiln/runtime/stream.hpp>

#include <fmt/format.h>

#include "runtime/client/destination.hpp"

namespace kiln {

struct runtime::EventState {
  // The device's event is recorded first, so that the segment which this ends holds all the work before it.
  EventState(const Destination& on, std::shared_ptr<const DeviceEvent> recorded)
      : stream(on.id()), failures(on.failures().get()), event(std::move(recorded)), mark(on.failures()) {}

  // Throws any failure of the work before the event. The event must be done.
  void throw_failure(const Destination& on) {
    on.blaming([&] {
      on.state().outcomes.deliver(failures);
      throw_kept(mark.take());
    });
  }

  StreamId stream;
  const StreamFailures* failures;
  std::shared_ptr<const DeviceEvent> event;
  StreamFailures::Mark mark;
};

namespace {

using runtime::ClientAccess;
using runtime::Destination;
using runtime::StreamId;

std::shared_ptr<runtime::Redirect> redirect_to(const Client& client, std::optional<void*> native) {
  return support::translating_errors([&] {
    const Destination on(client);
    on.refuse_recording("make a stream");
    runtime::ClientState& state = on.state();
    auto redirect = std::make_shared<runtime::Redirect>(client);
    redirect->id = StreamId{++state.streams};
    redirect->failures = state.outcomes.add_stream();
    redirect->stream =
        on.call([&] { return native ? on.device().borrow_stream(*native) : on.device().create_stream(); });
    auto watched =
        state.watcher ? std::make_unique<runtime::WatchedCommands>(*state.watcher, redirect->id, redirect->stream.get())
                      : nullptr;
    if (redirect->stream) {
      redirect->watched = std::move(watched);
    } else {
      redirect->stream = state.thread_streams.create(on.device(), std::move(watched), redirect->failures);
    }
    return runtime::for_this_process(std::move(redirect));
  });
}

// A `Stream` loses its stream if a plain client is assigned to it through a `Client&`.
runtime::DeviceStream& stream_of(const Destination& on) {
  if (on.stream() == nullptr) throw Error("this stream has been overwritten with a client");
  return *on.stream();
}

}  // namespace

void Event::wait() const {
  support::translating_errors([&] {
    const Destination on(client_);
    const runtime::TracedWait traced(on.state(), state_->stream);
    on.call([&] { state_->event->wait(); });
    traced.end();
    state_->throw_failure(on);
  });
}

bool Event::is_done() const {
  return support::translating_errors([&] {
    const Destination on(client_);
    if (!on.call([&] { return state_->event->is_done(); })) return false;
    on.call([&] { state_->event->wait(); });
    state_->throw_failure(on);
    return true;
  });
}

Stream::Stream(const Client& client) : Stream(client, redirect_to(client, std::nullopt)) {}

Stream::Stream(const Client& client, std::shared_ptr<runtime::Redirect> redirect)
    : Client(ClientAccess::redirected(client, std::move(redirect))) {}

Stream Stream::from_native(const Client& client, void* handle) { return {client, redirect_to(client, handle)}; }

void* Stream::native() const {
  const std::optional<void*> handle = stream_of(Destination(*this)).native();
  if (!handle) throw Error(fmt::format("device \"{}\" has no native streams", properties().name));
  return *handle;
}

Client Stream::client() const { return runtime::base_of(*this); }

Event Stream::record() const {
  return support::translating_errors([&]() -> Event {
    const Destination on(*this);
    auto event = on.call([&] { return stream_of(on).record(); });
    return {client(), runtime::for_this_process(std::make_shared<runtime::EventState>(on, std::move(event)))};
  });
}

void Stream::wait_for(const Event& event) const {
  support::translating_errors([&] {
    const Destination on(*this);
    if (&runtime::state_of(event.client_) != &on.state()) {
      throw Error("a stream cannot wait for an event of another client; call the event's own wait()");
    }
    on.call([&] { stream_of(on).wait_for(event.state_->event); });
  });
}

}  // namespace kiln
