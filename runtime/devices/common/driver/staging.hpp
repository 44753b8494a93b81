#pragma once

#include <algorithm>
#include <cstring>
#include <mutex>

#include "runtime/devices/common/driver/event.hpp"

namespace kiln::runtime::driver {

// Copies on the default stream through pinned memory. The host works on one half while the GPU works on the other.
template <class Gpu>
class Staging {
 public:
  using Api = typename Gpu::Api;

  explicit Staging(const std::shared_ptr<const Gpu>& gpu) : gpu_(gpu), done_{Event<Gpu>(gpu), Event<Gpu>(gpu)} {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  ~Staging() {
    if (pinned_ == nullptr) return;
    const typename Gpu::Scope scope(*gpu_);
    Api::get().stream_sync.quietly(nullptr);
    Api::get().free_pinned.quietly(pinned_);
  }

  // Waits only for room.
  void write(u64 to, std::span<const std::byte> from) {
    const std::scoped_lock lock(mutex_);
    const typename Gpu::Scope scope(*gpu_);
    for (u64 done = 0; done < from.size(); done += kHalfBytes) {
      const u64 bytes = std::min(from.size() - done, kHalfBytes);
      if (used_ + bytes > kHalfBytes) {
        done_[filling_].record(nullptr);
        filling_ = 1 - filling_;
        done_[filling_].wait();
        used_ = 0;
      }
      std::byte* room = half(filling_) + std::exchange(used_, used_ + ((bytes + 63) / 64 * 64));
      std::memcpy(room, &from[done], bytes);
      Api::get().copy_in(Api::address(to + done), room, bytes, nullptr);
    }
  }

  // The stream's order keeps these copies behind any that still read the halves.
  void read(u64 from, std::span<std::byte> to) {
    const std::scoped_lock lock(mutex_);
    const typename Gpu::Scope scope(*gpu_);
    const u64 chunks = (to.size() + kHalfBytes - 1) / kHalfBytes;
    const auto size_of = [&](u64 chunk) { return std::min(to.size() - (chunk * kHalfBytes), kHalfBytes); };
    for (u64 chunk = 0; chunk <= chunks; ++chunk) {
      if (chunk < chunks) {
        Api::get().copy_out(half(chunk % 2), Api::address(from + (chunk * kHalfBytes)), size_of(chunk), nullptr);
        done_[chunk % 2].record(nullptr);
      }
      if (chunk == 0) continue;
      const u64 arrived = chunk - 1;
      done_[arrived % 2].wait();
      std::memcpy(&to[arrived * kHalfBytes], half(arrived % 2), size_of(arrived));
    }
  }

 private:
  static constexpr u64 kHalfBytes = u64{4} << 20;

  std::byte* half(u64 index) {
    if (pinned_ == nullptr) Api::get().allocate_pinned(&pinned_, 2 * kHalfBytes, 0);
    return static_cast<std::byte*>(pinned_) + (index * kHalfBytes);
  }

  std::shared_ptr<const Gpu> gpu_;
  std::mutex mutex_;
  void* pinned_ = nullptr;
  std::array<Event<Gpu>, 2> done_;
  u64 filling_ = 0;
  u64 used_ = 0;
};

}  // namespace kiln::runtime::driver
