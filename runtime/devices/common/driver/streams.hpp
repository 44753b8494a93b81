#pragma once

#include <kiln/support/float_mode.hpp>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

#include "runtime/devices/common/driver/event.hpp"

namespace kiln::runtime::driver {

// Where each of a GPU's streams has got to. The device's own work goes on the legacy default stream, which both vendors
// order with every stream that kiln creates. A borrowed stream may be non-blocking, so events order that one.
template <class Gpu>
class Streams {
 public:
  using Api = typename Gpu::Api;
  using Mark = std::shared_ptr<const Event<Gpu>>;

  // The point after some stream's latest work.
  struct End {
    u64 stream = 0;
    Mark mark{};
  };
  using Ends = std::vector<End>;

  class Track {
   public:
    Track(typename Api::Stream of, u64 number, bool is_ordered) : handle(of), id(number), is_ordered_(is_ordered) {}

    // In a set of streams. Two may share one, which only costs a longer wait.
    [[nodiscard]] u64 bit() const { return u64{1} << (id % 64); }

    typename Api::Stream handle;
    u64 id;

   private:
    friend Streams;

    bool is_ordered_;  // With the default stream, by the driver.
    bool is_open_ = true;
    std::atomic<bool> has_new_work_ = false;
    Mark end_;
    Mark joined_;    // What the default stream has waited for.
    Mark followed_;  // What this has waited for, of the default stream.
  };

  explicit Streams(std::shared_ptr<const Gpu> gpu) : gpu_(std::move(gpu)) {}

  [[nodiscard]] const std::shared_ptr<const Gpu>& gpu() const { return gpu_; }

  // A caller may borrow one stream anew for each launch. The newest track then stands for the older ones.
  Track& open(typename Api::Stream handle, bool is_ordered) {
    const typename Gpu::Scope scope(*gpu_);
    const std::scoped_lock lock(mutex_);
    tracks_.remove_if([](const Track& track) { return !track.is_open_ && !(track.end_ && track.end_->is_pending()); });
    const auto same = std::ranges::find_if(
        tracks_, [&](const Track& track) { return !is_ordered && !track.is_open_ && track.handle == handle; });
    if (same == tracks_.end()) return tracks_.emplace_back(handle, ++opened_, is_ordered);
    Api::get().stream_wait(handle, same->end_->handle(), 0);  // The handle may have passed to a new stream.
    same->followed_ = nullptr;
    same->is_open_ = true;
    return *same;
  }

  // Its work may go on.
  void close(Track& track) noexcept {
    const std::scoped_lock lock(mutex_);
    try {
      end_of(track);
    } catch (const Error&) {  // NOLINT(*-empty-catch): the GPU has failed, and nothing more will run.
    }
    track.is_open_ = false;
    track.is_ordered_ = false;
    ++unordered_work_;
  }

  // Calls `action(handle)` with the GPU current. Does not use the heap, unless there are borrowed streams.
  template <class Action>
  void on_default(const Action& action) {
    const typename Gpu::Scope scope(*gpu_);
    if (joined_work_ != unordered_work_) join();
    action(own_.handle);
    own_.has_new_work_.store(true, std::memory_order_release);
  }

  template <class Action>
  void on(Track& track, const Action& action) {
    const typename Gpu::Scope scope(*gpu_);
    if (!track.is_ordered_) follow_default(track);
    action(track.handle);
    track.has_new_work_ = true;
    if (!track.is_ordered_) ++unordered_work_;
  }

  // The point that a stream has reached, with any work that is not kiln's.
  Mark mark(Track& track) {
    on(track, [](auto /*handle*/) {});
    const std::scoped_lock lock(mutex_);
    return end_of(track);
  }

  // Of the streams in a set that have had work.
  Ends ends(u64 set, bool with_default) {
    Ends found;
    const std::scoped_lock lock(mutex_);
    for (Track& track : tracks_) {
      if ((set & track.bit()) != 0 && end_of(track)) found.push_back({track.id, track.end_});
    }
    if (with_default && end_of(own_)) found.push_back({own_.id, own_.end_});
    return found;
  }

  static bool is_pending(const Ends& ends) {
    return std::ranges::any_of(ends, [](const End& end) { return end.mark->is_pending(); });
  }

  // For destructors.
  void wait_quietly() noexcept {
    const support::DefaultFloatMode mode;
    try {
      on_default(Api::get().stream_sync);
    } catch (const Error&) {  // NOLINT(*-empty-catch): the GPU has failed, or the process is ending.
    }
  }

 private:
  const Mark& end_of(Track& track) {
    if (!track.has_new_work_.exchange(false)) return track.end_;
    const auto mark = std::make_shared<const Event<Gpu>>(gpu_);
    mark->record(track.handle);
    return track.end_ = mark;
  }

  void join() {
    const std::scoped_lock lock(mutex_);
    const u64 work = unordered_work_;
    for (Track& track : tracks_) {
      if (track.is_ordered_ || end_of(track) == track.joined_) continue;
      Api::get().stream_wait(own_.handle, track.end_->handle(), 0);
      track.joined_ = track.end_;
    }
    joined_work_ = work;
  }

  void follow_default(Track& track) {
    const std::scoped_lock lock(mutex_);
    if (end_of(own_) == track.followed_) return;
    Api::get().stream_wait(track.handle, own_.end_->handle(), 0);
    track.followed_ = own_.end_;
  }

  std::shared_ptr<const Gpu> gpu_;
  std::mutex mutex_;
  Track own_{nullptr, 0, true};
  std::list<Track> tracks_;
  u64 opened_ = 0;
  std::atomic<u64> unordered_work_ = 0;
  std::atomic<u64> joined_work_ = 0;
};

}  // namespace kiln::runtime::driver
