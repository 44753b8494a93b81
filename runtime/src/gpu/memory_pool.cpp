#include "gpu/memory_pool.hpp"

#include <algorithm>

namespace kiln::runtime {
namespace {

// Blocks grow with the pool, so that a small program takes little and a large one takes few.
constexpr u64 kSmallestBlock = u64{4} << 20;
constexpr u64 kLargestSharedBlock = u64{256} << 20;

u64 rounded(u64 bytes) {
  return (std::max<u64>(bytes, 1) + MemoryPool::kAlignment - 1) & ~(MemoryPool::kAlignment - 1);
}

}  // namespace

void MemoryPool::add_gap(Piece gap) {
  gap.block->gaps_.emplace(gap.offset, gap.bytes);
  gaps_.emplace(gap.bytes, gap.block, gap.offset);
}

void MemoryPool::remove_gap(Piece gap) {
  gap.block->gaps_.erase(gap.offset);
  gaps_.erase({gap.bytes, gap.block, gap.offset});
}

std::optional<MemoryPool::Piece> MemoryPool::reuse(u64 bytes) {
  bytes = rounded(bytes);
  const auto best = gaps_.lower_bound({bytes, nullptr, 0});
  if (best == gaps_.end()) return {};
  const auto [size, block, offset] = *best;
  remove_gap({block, offset, size});
  if (size > bytes) add_gap({block, offset + bytes, size - bytes});
  return Piece{block, offset, bytes};
}

bool MemoryPool::add_block(u64 bytes) {
  std::unique_ptr<Block> block = source_(bytes);
  if (!block) return false;
  block->bytes_ = bytes;
  reserved_ += bytes;
  add_gap({block.get(), 0, bytes});
  blocks_.push_back(std::move(block));
  return true;
}

std::optional<MemoryPool::Piece> MemoryPool::grow(u64 bytes) {
  bytes = rounded(bytes);
  const u64 roomy = std::clamp(reserved_, kSmallestBlock, kLargestSharedBlock);
  free_empty_blocks(nullptr);
  if ((roomy > bytes && add_block(roomy)) || add_block(bytes)) return reuse(bytes);
  return {};
}

void MemoryPool::release(Piece piece) {
  Block* block = piece.block;
  if (const auto after = block->gaps_.find(piece.offset + piece.bytes); after != block->gaps_.end()) {
    piece.bytes += after->second;
    remove_gap({block, after->first, after->second});
  }
  if (auto before = block->gaps_.lower_bound(piece.offset); before != block->gaps_.begin()) {
    const auto [offset, bytes] = *--before;
    if (offset + bytes == piece.offset) {
      remove_gap({block, offset, bytes});
      piece = {block, offset, bytes + piece.bytes};
    }
  }
  add_gap(piece);
  // One empty block stays, or a loop that allocates and frees would call the driver each time.
  if (piece.bytes == block->bytes_) free_empty_blocks(block);
}

void MemoryPool::free_empty_blocks(const Block* except) {
  blocks_.remove_if([&](const std::unique_ptr<Block>& block) {
    if (block.get() == except || block->gaps_.empty() || block->gaps_.begin()->second != block->bytes_) return false;
    remove_gap({block.get(), 0, block->bytes_});
    reserved_ -= block->bytes_;
    return true;
  });
}

}  // namespace kiln::runtime
