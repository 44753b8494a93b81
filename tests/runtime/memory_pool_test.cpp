#include <gmock/gmock.h>

#include <random>
#include <vector>

#include "runtime/memory/memory_pool.hpp"

namespace kiln::runtime {
namespace {

class Pool : public testing::Test {
 protected:
  struct Counted : MemoryPool::Block {
    Counted(Pool& test, u64 own) : owner(&test), size(own) { owner->used_ += size; }
    ~Counted() override { owner->used_ -= size; }
    Pool* owner;
    u64 size;
  };

  std::optional<MemoryPool::Piece> take(u64 bytes) {
    const auto piece = pool_.reuse(bytes);
    return piece ? piece : pool_.grow(bytes);
  }

  static constexpr u64 kMaxIdleBytes = 256 << 20;
  u64 capacity_ = u64{1} << 30;
  u64 used_ = 0;
  u32 calls_ = 0;
  MemoryPool pool_{[this](u64 bytes) {
                     ++calls_;
                     return used_ + bytes > capacity_ ? nullptr : std::make_unique<Counted>(*this, bytes);
                   },
                   kMaxIdleBytes};
};

TEST_F(Pool, AsksTheDriverSeldom) {
  for (int round = 0; round < 1000; ++round) pool_.release(take(100 << 20).value());
  EXPECT_EQ(calls_, 1);
  for (int kept = 0; kept < 100'000; ++kept) ASSERT_TRUE(take(4000));
  EXPECT_LE(calls_, 4);
}

TEST_F(Pool, UsesTheLastOfTheMemoryAndRecovers) {
  capacity_ = 5 << 20;
  const MemoryPool::Piece first = take(4 << 20).value();
  const MemoryPool::Piece rest = take(1 << 20).value();
  EXPECT_FALSE(take(1));
  pool_.release(first);
  pool_.release(rest);
  EXPECT_TRUE(take(capacity_));
}

TEST_F(Pool, NeverHandsOutAByteTwiceAndMergesWhatComesBack) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed)
  std::vector<MemoryPool::Piece> live;
  for (int step = 0; step < 3000; ++step) {
    if (!live.empty() && random() % 5 < 2) {
      std::swap(live[random() % live.size()], live.back());
      pool_.release(live.back());
      live.pop_back();
      continue;
    }
    const u64 bytes = random() % (u64{1} << (random() % 22));
    const MemoryPool::Piece piece = take(bytes).value();
    ASSERT_GE(piece.bytes, bytes);
    ASSERT_EQ(piece.offset % MemoryPool::kAlignment, 0);
    ASSERT_LE(piece.offset + piece.bytes, static_cast<Counted*>(piece.block)->size);
    for (const MemoryPool::Piece& other : live) {
      ASSERT_TRUE(other.block != piece.block || other.offset + other.bytes <= piece.offset ||
                  piece.offset + piece.bytes <= other.offset);
    }
    live.push_back(piece);
  }
  for (const MemoryPool::Piece& piece : live) pool_.release(piece);
  EXPECT_EQ(pool_.usage().reserved, used_);
  pool_.free_empty_blocks();
  EXPECT_EQ(used_, 0) << "every block is whole again";
}

TEST_F(Pool, KeepsEmptyBlocksUpToItsLimit) {
  const std::array pieces{take(100 << 20).value(), take(100 << 20).value(), take(100 << 20).value()};
  EXPECT_TRUE(pieces[0].is_fresh);
  for (const MemoryPool::Piece& piece : pieces) pool_.release(piece);
  EXPECT_THAT(used_, testing::AllOf(testing::Gt(0), testing::Le(kMaxIdleBytes)));
  EXPECT_FALSE(pool_.reuse(1).value().is_fresh);
}

}  // namespace
}  // namespace kiln::runtime
