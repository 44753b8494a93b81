#include "runtime/streams/stream_failures.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace kiln::runtime {
namespace {

// Unlike a `std::thread::id`, it is not used again when the thread has ended.
u64 this_thread_number() {
  static std::atomic<u64> last{0};
  thread_local const u64 number = ++last;
  return number;
}

}  // namespace

StreamFailures::Mark::Mark(std::shared_ptr<StreamFailures> of)
    : stream_(std::move(of)), recorder_(this_thread_number()) {
  const std::scoped_lock lock(stream_->mutex_);
  segment_ = stream_->segment_++;
  stream_->marks_.emplace(segment_, this);
}

StreamFailures::Mark::~Mark() {
  const std::scoped_lock lock(stream_->mutex_);
  stream_->marks_.erase(segment_);
}

std::exception_ptr StreamFailures::Mark::take() {
  const u64 waiter = this_thread_number();
  const std::scoped_lock lock(stream_->mutex_);
  std::exception_ptr found;
  if (waiter == recorder_) {
    found = stream_->take_up_to(segment_);
  } else {
    for (auto& [segment, failure] : stream_->failures_) {
      if (segment <= segment_ && std::exchange(failure.witness, waiter) != waiter && !found) found = failure.for_others;
    }
  }
  if (taken_ && std::exchange(told_, waiter) != waiter && !found) found = taken_;
  return found;
}

void StreamFailures::add(u64 segment, const std::exception_ptr& failure) noexcept {
  const std::scoped_lock lock(mutex_);
  auto earlier = failures_.upper_bound(segment);
  const bool has_earlier = earlier != failures_.begin();
  if (has_earlier) --earlier;
  if (!has_earlier || marks_.lower_bound(earlier->first) != marks_.lower_bound(segment)) {
    try {
      failures_.emplace(segment, Failure{failure, failure});
      return;
    } catch (const std::bad_alloc&) {
      if (spare_) {
        spare_.key() = segment;
        spare_.mapped() = {failure, failure};
        failures_.insert(std::move(spare_));
        return;
      }
      earlier = failures_.begin();  // The spare is in use, so there is one.
    }
  }
  Failure& first = earlier->second;
  if (first.client_was_told || first.witness != 0) first = {first.for_stream, failure};
}

std::exception_ptr StreamFailures::take_up_to(u64 segment) {
  std::exception_ptr first;
  while (!failures_.empty() && failures_.begin()->first <= segment) {
    spare_ = failures_.extract(failures_.begin());
    const std::exception_ptr failure = std::exchange(spare_.mapped(), {}).for_stream;
    if (first) continue;
    first = failure;
    for (auto later = marks_.lower_bound(spare_.key()); later != marks_.end(); ++later) {
      Mark& mark = *later->second;
      if (mark.taken_) continue;
      mark.taken_ = failure;
      mark.told_ = this_thread_number();
    }
  }
  return first;
}

std::exception_ptr StreamFailures::take_for_stream() {
  const std::scoped_lock lock(mutex_);
  return take_up_to(UINT64_MAX);
}

std::exception_ptr StreamFailures::take_for_client() {
  const std::scoped_lock lock(mutex_);
  std::exception_ptr first;
  for (auto& [segment, failure] : failures_) {
    if (!std::exchange(failure.client_was_told, true) && !first) first = failure.for_others;
  }
  return first;
}

bool StreamFailures::has_any() {
  const std::scoped_lock lock(mutex_);
  return !failures_.empty();
}

bool StreamFailures::has_any_for_client() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(failures_, [](const auto& each) { return !each.second.client_was_told; });
}

}  // namespace kiln::runtime
