#include "runtime/memory/memory_pool.hpp"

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

// Before a new block or a new piece. It is all that may fail for lack of memory, so a failure changes nothing.
void MemoryPool::add_spare_nodes() {
  if (spare_nodes_.size() > pieces_) return;
  const std::size_t nodes = spare_nodes_.size() + gaps_.size() + 1;
  if (nodes > spare_nodes_.capacity()) spare_nodes_.reserve(2 * nodes);
  Gaps in_pool{{0, nullptr, 0}};
  std::map<u64, u64> in_block{{0, 0}};
  spare_nodes_.push_back({in_pool.extract(in_pool.begin()), in_block.extract(0)});
}

void MemoryPool::add_gap(Piece gap) {
  auto& [in_pool, in_block] = spare_nodes_.back();
  in_pool.value() = {gap.bytes, gap.block, gap.offset};
  in_block.key() = gap.offset;
  in_block.mapped() = gap.bytes;
  gaps_.insert(std::move(in_pool));
  gap.block->gaps_.insert(std::move(in_block));
  spare_nodes_.pop_back();
}

void MemoryPool::remove_gap(Piece gap) {
  spare_nodes_.push_back({gaps_.extract({gap.bytes, gap.block, gap.offset}), gap.block->gaps_.extract(gap.offset)});
}

std::optional<MemoryPool::Piece> MemoryPool::reuse(u64 bytes) {
  bytes = rounded(bytes);
  const auto best = gaps_.lower_bound({bytes, nullptr, 0});
  if (best == gaps_.end()) return {};
  const auto [size, block, offset] = *best;
  add_spare_nodes();
  ++pieces_;
  remove_gap({block, offset, size});
  if (size > bytes) add_gap({block, offset + bytes, size - bytes});
  usage_.used += bytes;
  usage_.peak = std::max(usage_.peak, usage_.used);
  const bool is_fresh = offset >= block->fresh_from_;
  block->fresh_from_ = std::max(block->fresh_from_, offset + bytes);
  return Piece{block, offset, bytes, is_fresh};
}

bool MemoryPool::add_block(u64 bytes) {
  add_spare_nodes();
  std::unique_ptr<Block> made = source_(bytes);
  if (!made) return false;
  Block* block = blocks_.emplace_back(std::move(made)).get();
  block->bytes_ = bytes;
  usage_.reserved += bytes;
  add_gap({block, 0, bytes});
  return true;
}

std::optional<MemoryPool::Piece> MemoryPool::grow(u64 bytes) {
  bytes = rounded(bytes);
  const u64 roomy = std::clamp(usage_.reserved, kSmallestBlock, kLargestSharedBlock);
  free_empty_blocks();  // They are too small.
  if ((roomy > bytes && add_block(roomy)) || add_block(bytes)) return reuse(bytes);
  return {};
}

void MemoryPool::release(Piece piece) {
  Block* block = piece.block;
  usage_.used -= piece.bytes;
  --pieces_;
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
  if (piece.bytes == block->bytes_) keep_empty_blocks(max_idle_bytes_);
}

void MemoryPool::keep_empty_blocks(u64 most_bytes) {
  blocks_.remove_if([&](const std::unique_ptr<Block>& block) {
    if (block->gaps_.empty() || block->gaps_.begin()->second != block->bytes_) return false;
    if (block->bytes_ <= most_bytes) {
      most_bytes -= block->bytes_;
      return false;
    }
    remove_gap({block.get(), 0, block->bytes_});
    usage_.reserved -= block->bytes_;
    return true;
  });
}

}  // namespace kiln::runtime
