#include "runtime/streams/outcomes.hpp"

#include <algorithm>

#include "runtime/devices/common/driver_call.hpp"

namespace kiln::runtime {
namespace {

// Limits the launches whose reports are unread, because each holds up to 4 MiB of the device's memory.
constexpr std::size_t kMaxPending = 32;

// Reads a finished launch's reports without using its stream, on which much more work may be queued.
void read_aside(Device& device, const Memory& from, std::span<std::byte> to) {
  call_driver(device, [&] {
    if (const std::shared_ptr<DeviceStream> aside = device.create_stream()) {
      aside->read(from, to);
      aside->record()->wait();
    } else {
      device.read(from, to);
    }
  });
}

}  // namespace

std::shared_ptr<StreamFailures> Outcomes::add_stream() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(streams_, [](const auto& stream) { return stream.use_count() == 1 && !stream->has_any_for_client(); });
  has_streams_ = true;
  return streams_.emplace_back(std::make_shared<StreamFailures>());
}

void Outcomes::expect(Pending pending) {
  std::unique_lock lock(mutex_);
  pending_.push_back(std::move(pending));
  ++undelivered_;
  if (pending_.size() <= kMaxPending) return;
  const std::shared_ptr<const DeviceEvent> oldest = pending_.front().finished;
  lock.unlock();
  call_driver(*device_, [&] { oldest->wait(); });
  deliver_finished(nullptr);
}

std::optional<Outcomes::Pending> Outcomes::take_finished(const StreamFailures* stream) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(pending_, [&](const Pending& each) {
    return (stream == nullptr || stream == each.stream.get()) && each.finished->is_done();
  });
  if (found == pending_.end()) return {};
  Pending finished = std::move(*found);
  pending_.erase(found);
  return finished;
}

void Outcomes::deliver_finished(const StreamFailures* stream) {
  const support::ExitGuard
      no_exit;  // `exit` needs the lock too, so this thread must not stop for `exit` while it has it.
  const std::scoped_lock turn(delivering_);
  while (const std::optional<Pending> finished = call_driver(*device_, [&] { return take_finished(stream); })) {
    try {
      support::translating_errors([&] {
        finished->reports.deliver([this](const Memory& from, auto to) { read_aside(*device_, from, to); }, print_);
      });
    } catch (...) {
      finished->stream->add(finished->segment, std::current_exception());
    }
    --undelivered_;
  }
}

std::exception_ptr Outcomes::take_for_client() {
  if (!has_streams_) return nullptr;
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<StreamFailures>& stream : streams_) {
    if (std::exception_ptr failure = stream->take_for_client()) return failure;
  }
  return nullptr;
}

}  // namespace kiln::runtime
