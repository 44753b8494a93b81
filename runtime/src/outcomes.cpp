#include "outcomes.hpp"

#include <algorithm>

namespace kiln::runtime {
namespace {

// For a stream. Each holds up to 4 MiB of the device's memory.
constexpr std::size_t kMaxPending = 32;

}  // namespace

void Outcomes::fail(StreamId stream, std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  failures_.try_emplace(stream, std::move(failure));
  has_any_ = true;
}

void Outcomes::expect(Pending pending) {
  const StreamId stream = pending.stream;
  std::unique_lock lock(mutex_);
  pending_.push_back(std::move(pending));
  has_any_ = true;
  if (std::ranges::count(pending_, stream, &Pending::stream) <= std::ptrdiff_t{kMaxPending}) return;
  const std::shared_ptr<const DeviceEvent> newest = pending_.back().finished;
  lock.unlock();
  newest->wait();
  deliver_finished(stream);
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
      finished.reports.deliver(finished.read, print_);
    } catch (const Error&) {
      fail(finished.stream, std::current_exception());
    }
  }
}

void Outcomes::settle_some(StreamId stream) {
  deliver_finished(stream);
  const std::scoped_lock lock(mutex_);
  const auto found = stream == StreamId::own ? failures_.begin() : failures_.find(stream);
  const std::exception_ptr failure = found == failures_.end() ? nullptr : failures_.extract(found).mapped();
  has_any_ = !pending_.empty() || !failures_.empty();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kiln::runtime
