#include "runtime/client/destination.hpp"

#include <fmt/format.h>

namespace kiln::runtime {

void Destination::suspect(const KernelName& name) const {
  if (CommandList* kept = recording()) {
    kept->add(name);
  } else if (state_->is_asynchronous) {
    state_->suspects.add(name, id());
  }
}

void Destination::expect(const Reports& reports) const {
  if (stream() == nullptr) {
    deliver(reports);
    return;
  }
  const u64 segment = failures()->segment();
  blaming([&] {
    state_->outcomes.expect({failures(), segment, call_driver(device(), [&] { return stream()->record(); }), reports});
  });
}

void Destination::deliver(const Reports& reports) const {
  if (CommandList* kept = recording()) {
    kept->add(reports);
    return;
  }
  const auto fetch = [&](const Memory& from, std::span<std::byte> to) {
    read(from, to);
    if (stream() != nullptr) await_work();
  };
  reports.deliver(fetch, state_->print);
}

void Destination::refuse_recording(std::string_view action) const {
  if (recording() == nullptr) return;
  throw Error(fmt::format("cannot {} while work is only recorded, for a graph, for tuning or to compile it", action));
}

void Destination::upload(const Memory& to, std::span<const std::byte> from) const {
  call([&] {
    watch(state_->watched.get(), Watcher::CommandKind::upload, from.size(), [&] { device().write(to, from); });
  });
}

void Destination::write(const Memory& to, std::span<const std::byte> from) const {
  refuse_recording("copy from the host");
  if (from.empty()) return;
  if (stream() == nullptr) follow_streams();
  const auto action = [&] { stream() != nullptr ? stream()->write(to, from) : device().write(to, from); };
  call([&] { watch(watched(), Watcher::CommandKind::upload, from.size(), action); });
}

void Destination::read(const Memory& from, std::span<std::byte> to) const {
  refuse_recording("copy to the host");
  if (to.empty()) return;
  if (stream() == nullptr) follow_streams();
  const auto action = [&] { stream() != nullptr ? stream()->read(from, to) : device().read(from, to); };
  call([&] { watch(watched(), Watcher::CommandKind::download, to.size(), action); });
}

void Destination::await_work() const {
  if (stream() != nullptr && stream()->is_idle()) return;
  const TracedWait traced(*state_, id());
  call([&] { stream() != nullptr ? stream()->record()->wait() : state_->after_streams().sync(); });
  traced.end();
}

void Destination::wait() const {
  refuse_recording("wait");
  const u64 mark = state_->is_asynchronous ? state_->suspects.mark() : 0;
  await_work();
  blaming([&] {
    device().return_loans();
    state_->outcomes.deliver(stream() != nullptr ? failures().get() : nullptr);
    throw_kept(stream() != nullptr ? failures()->take_for_stream() : state_->outcomes.take_for_client());
  });
  if (mark != 0) state_->suspects.acquit(id(), mark);
}

}  // namespace kiln::runtime
