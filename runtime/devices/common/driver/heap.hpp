#pragma once

#include <bit>
#include <deque>

#include "runtime/devices/common/driver/streams.hpp"
#include "runtime/memory/memory_pool.hpp"

namespace kiln::runtime::driver {

// A GPU's memory. The default stream is ordered with all others, so a piece can be handed out again as soon as the
// streams that used it have moved on. If there was only one, that stream can have it at once.
template <class Gpu>
class Heap {
 public:
  using Api = typename Gpu::Api;
  using End = typename Streams<Gpu>::End;
  using Ends = typename Streams<Gpu>::Ends;

  struct Taken {
    MemoryPool::Piece piece;
    End after{};  // Any other stream must wait for its mark, if it has one.
  };

  Heap(std::shared_ptr<const Gpu> gpu, u64 capacity)
      : gpu_(std::move(gpu)), pool_([this](u64 bytes) { return allocate_block(bytes); }, capacity / 4) {}

  static u64 address_of(const MemoryPool::Piece& piece) {
    return static_cast<const Block&>(*piece.block).address + piece.offset;
  }

  // Nothing if memory is exhausted. `stream` is a track's id.
  std::optional<Taken> take(u64 bytes, u64 stream) {
    while (true) {
      std::unique_lock lock(mutex_);
      if (std::optional<Taken> early = take_retired(bytes, stream)) return early;
      collect();
      std::optional<MemoryPool::Piece> piece = pool_.reuse(bytes);
      if (!piece && retired_bytes_ <= kMaxRetiredBytes) piece = pool_.grow(bytes);
      if (piece) return Taken{*piece};
      if (retired_.empty()) return {};
      const Ends users = retired_.front().users;
      lock.unlock();
      for (const End& end : users) end.mark->wait();
    }
  }

  void give_back(MemoryPool::Piece piece, Ends users) {
    const std::scoped_lock lock(mutex_);
    if (users.empty()) {
      pool_.release(piece);
      return;
    }
    retired_bytes_ += piece.bytes;
    retired_.push_back({piece, std::move(users)});
  }

  MemoryPool::Usage usage() {
    const std::scoped_lock lock(mutex_);
    collect();
    return pool_.usage();
  }

  void release_memory() {
    const std::scoped_lock lock(mutex_);
    collect();
    pool_.free_empty_blocks();
  }

 private:
  // Past this, a host that runs ahead waits for dropped buffers, and the pool stops growing.
  static constexpr u64 kMaxRetiredBytes = u64{256} << 20;
  static constexpr std::size_t kMaxSearched = 64;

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
    Ends users;
  };

  std::unique_ptr<Block> allocate_block(u64 bytes) const {
    const typename Gpu::Scope scope(*gpu_);
    auto start = Api::address(0);
    const auto result = Api::get().allocate.raw(&start, bytes);
    if (result == Api::kOutOfMemory) return nullptr;
    Api::get().allocate.check(result);
    return std::make_unique<Block>(*gpu_, std::bit_cast<u64>(start));
  }

  std::optional<Taken> take_retired(u64 bytes, u64 stream) {
    for (std::size_t age = 1; age <= std::min(retired_.size(), kMaxSearched); ++age) {
      const auto each = retired_.end() - static_cast<std::ptrdiff_t>(age);
      const u64 room = each->piece.bytes;
      const bool fits = bytes <= room && room <= bytes + (bytes / 4) + MemoryPool::kAlignment;
      if (!fits || each->users.size() != 1 || each->users[0].stream != stream) continue;
      Taken taken{each->piece, each->users[0]};
      retired_bytes_ -= room;
      retired_.erase(each);
      return taken;
    }
    return {};
  }

  void collect() {
    while (!retired_.empty() && !Streams<Gpu>::is_pending(retired_.front().users)) {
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

// The owners of borrowed memory that has been dropped, until the work that was pending has finished.
template <class Gpu>
class Loans {
 public:
  void give_back(std::shared_ptr<const void> owner, typename Streams<Gpu>::Ends users) {
    {
      const std::scoped_lock lock(mutex_);
      loans_.push_back({std::move(owner), std::move(users)});
    }
    collect();
  }

  // An owner's destructor is the user's code, so it runs with no lock held.
  void collect() {
    std::vector<Loan> ended;
    const std::scoped_lock lock(mutex_);
    for (; !loans_.empty() && !Streams<Gpu>::is_pending(loans_.front().users); loans_.pop_front())
      ended.push_back(std::move(loans_.front()));
  }

 private:
  struct Loan {
    std::shared_ptr<const void> owner;
    typename Streams<Gpu>::Ends users;
  };

  std::mutex mutex_;
  std::deque<Loan> loans_;
};

}  // namespace kiln::runtime::driver
