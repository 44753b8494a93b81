#include "outcomes.hpp"

#include <algorithm>

namespace kiln::runtime {
namespace {

// Each holds up to 4 MiB of the device's memory.
constexpr std::size_t kMaxPending = 32;

// What has finished is read apart from its stream, which may have much more to do.
void read_aside(Device& device, const Memory& from, std::span<std::byte> to) {
  if (const std::shared_ptr<DeviceStream> aside = device.create_stream()) {
    aside->read(from, to);
    aside->record()->wait();
  } else {
    device.read(from, to);
  }
}

}  // namespace

void Outcomes::fail(StreamId stream, std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  failures_.try_emplace(stream, std::move(failure));
  has_any_ = true;
}

void Outcomes::expect(Pending pending) {
  std::unique_lock lock(mutex_);
  pending_.push_back(std::move(pending));
  has_any_ = true;
  if (pending_.size() <= kMaxPending) return;
  const std::shared_ptr<const DeviceEvent> oldest = pending_.front().finished;
  lock.unlock();
  oldest->wait();
  const std::scoped_lock turn(delivering_);
  deliver_finished(StreamId::own);
}

void Outcomes::deliver_finished(StreamId stream) {
  while (true) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find_if(pending_, [&](const Pending& each) {
      return (stream == StreamId::own || stream == each.stream) && each.finished->is_done();
    });
    if (found == pending_.end()) return;
    const Pending finished = std::move(*found);
    pending_.erase(found);
    lock.unlock();
    try {
      finished.reports.deliver([this](const Memory& from, auto to) { read_aside(*device_, from, to); }, print_);
    } catch (const Error&) {
      fail(finished.stream, std::current_exception());
    }
  }
}

void Outcomes::settle_some(StreamId stream) {
  const std::scoped_lock turn(delivering_);
  deliver_finished(stream);
  const std::scoped_lock lock(mutex_);
  const auto found = stream == StreamId::own ? failures_.begin() : failures_.find(stream);
  const std::exception_ptr failure = found == failures_.end() ? nullptr : failures_.extract(found).mapped();
  has_any_ = !pending_.empty() || !failures_.empty();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kiln::runtime
