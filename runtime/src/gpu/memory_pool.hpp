#pragma once

#include <kiln/runtime/element_types.hpp>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>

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
    std::map<u64, u64> gaps_;  // Offset to size.
  };

  struct Piece {
    Block* block = nullptr;
    u64 offset = 0;
    u64 bytes = 0;
  };

  // Gives null if the device is out of memory.
  using Source = std::function<std::unique_ptr<Block>(u64 bytes)>;

  explicit MemoryPool(Source source) : source_(std::move(source)) {}

  // From the blocks that the pool has, or nothing.
  std::optional<Piece> reuse(u64 bytes);

  // From a new block, or nothing if the device is out of memory.
  std::optional<Piece> grow(u64 bytes);

  void release(Piece piece);

  [[nodiscard]] u64 reserved_bytes() const { return reserved_; }

 private:
  void add_gap(Piece gap);
  void remove_gap(Piece gap);
  void free_empty_blocks(const Block* except);
  bool add_block(u64 bytes);

  Source source_;
  std::list<std::unique_ptr<Block>> blocks_;
  std::set<std::tuple<u64, Block*, u64>> gaps_;  // Size, block, offset.
  u64 reserved_ = 0;
};

}  // namespace kiln::runtime
