#pragma once

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>

#include "driver/event.hpp"
#include "gpu/memory_pool.hpp"

namespace kiln::runtime::driver {

// A GPU's memory. The default stream is ordered with all others, so a piece can be handed out again as soon as the
// streams that were busy when it came back have moved on.
template <class Gpu>
class Heap {
 public:
  using Api = typename Gpu::Api;
  using Events = std::vector<std::shared_ptr<const Event<Gpu>>>;

  explicit Heap(std::shared_ptr<const Gpu> gpu)
      : gpu_(std::move(gpu)), pool_([this](u64 bytes) { return allocate_block(bytes); }) {}

  static u64 address_of(const MemoryPool::Piece& piece) {
    return static_cast<const Block&>(*piece.block).address + piece.offset;
  }

  // Nothing if memory is exhausted.
  std::optional<MemoryPool::Piece> take(u64 bytes) {
    while (true) {
      std::unique_lock lock(mutex_);
      collect();
      std::optional<MemoryPool::Piece> piece = pool_.reuse(bytes);
      if (!piece && retired_bytes_ <= kMaxRetiredBytes) piece = pool_.grow(bytes);
      if (piece || retired_.empty()) return piece;
      const Events users = retired_.front().users;
      lock.unlock();
      for (const auto& event : users) event->wait();
    }
  }

  void give_back(MemoryPool::Piece piece, Events users) {
    const std::scoped_lock lock(mutex_);
    retired_bytes_ += piece.bytes;
    retired_.push_back({piece, std::move(users)});
    collect();
  }

 private:
  // Past this, a host that runs ahead waits for dropped buffers, and the pool stops growing.
  static constexpr u64 kMaxRetiredBytes = u64{256} << 20;

  struct Block final : MemoryPool::Block {
    Block(const Gpu& owner, u64 start) : gpu(&owner), address(start) {}

    ~Block() override {
      const typename Gpu::Scope scope(*gpu);
      Api::get().stream_sync.quietly(nullptr);
      Api::get().free.quietly(Api::address(address));
    }

    const Gpu* gpu;
    u64 address;
  };

  struct Retired {
    MemoryPool::Piece piece;
    Events users;
  };

  std::unique_ptr<Block> allocate_block(u64 bytes) const {
    const typename Gpu::Scope scope(*gpu_);
    auto start = Api::address(0);
    const auto result = Api::get().allocate.raw(&start, bytes);
    if (result == Api::kOutOfMemory) return nullptr;
    Api::get().allocate.check(result);
    return std::make_unique<Block>(*gpu_, std::bit_cast<u64>(start));
  }

  void collect() {
    while (!retired_.empty() && std::ranges::none_of(retired_.front().users, &Event<Gpu>::is_pending)) {
      pool_.release(retired_.front().piece);
      retired_bytes_ -= retired_.front().piece.bytes;
      retired_.pop_front();
    }
  }

  std::shared_ptr<const Gpu> gpu_;
  std::mutex mutex_;
  MemoryPool pool_;
  std::deque<Retired> retired_;
  u64 retired_bytes_ = 0;
};

}  // namespace kiln::runtime::driver
