#pragma once

#include <kiln/runtime/element_types.hpp>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

namespace kiln::runtime {

// Cuts allocations from a few large blocks of a device's memory: drivers are slow to allocate, and may limit how often.
// It takes the best fit and merges free neighbours. The caller serialises calls, and releases a piece only once the
// device is done with it.
class MemoryPool {
 public:
  static constexpr u64 kAlignment = 256;

  // A driver's allocation, which the derived class's destructor frees.
  class Block {
   public:
    Block() = default;
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    virtual ~Block() = default;

   private:
    friend MemoryPool;
    u64 bytes_ = 0;
    u64 fresh_from_ = 0;
    std::map<u64, u64> gaps_;  // Offset to size.
  };

  struct Piece {
    Block* block = nullptr;
    u64 offset = 0;
    u64 bytes = 0;
    bool is_fresh = false;  // No part of it has been handed out before.
  };

  struct Usage {
    u64 used = 0;
    u64 peak = 0;
    u64 reserved = 0;
  };

  // Gives null if the device is out of memory.
  using Source = std::function<std::unique_ptr<Block>(u64 bytes)>;

  // Empty blocks stay, up to `max_idle_bytes`, or a loop that allocates and frees would call the driver each time.
  MemoryPool(Source source, u64 max_idle_bytes) : source_(std::move(source)), max_idle_bytes_(max_idle_bytes) {}

  // From the blocks that the pool has, or nothing.
  std::optional<Piece> reuse(u64 bytes);

  // From a new block, or nothing if the device is out of memory.
  std::optional<Piece> grow(u64 bytes);

  // Does not allocate, so a destructor may call it when memory is exhausted.
  void release(Piece piece);

  void free_empty_blocks() { keep_empty_blocks(0); }

  [[nodiscard]] Usage usage() const { return usage_; }

 private:
  using Gaps = std::set<std::tuple<u64, Block*, u64>>;  // Size, block, offset.

  // A gap's entries in the pool's set and in its block's map.
  struct GapNodes {
    Gaps::node_type in_pool;
    std::map<u64, u64>::node_type in_block;
  };

  void add_spare_nodes();
  void add_gap(Piece gap);
  void remove_gap(Piece gap);
  void keep_empty_blocks(u64 most_bytes);
  bool add_block(u64 bytes);

  Source source_;
  u64 max_idle_bytes_;
  std::list<std::unique_ptr<Block>> blocks_;
  Gaps gaps_;
  // At least one for each piece in use, for the gap that it will leave. It has room for those of the gaps too.
  std::vector<GapNodes> spare_nodes_;
  std::size_t pieces_ = 0;  // In use.
  Usage usage_;
};

}  // namespace kiln::runtime
