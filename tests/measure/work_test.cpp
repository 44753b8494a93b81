#include <kiln/ir/text.hpp>

#include <bit>

#include "ir/interpreter/work.hpp"
#include "tests/measure/support.hpp"

namespace kiln {
namespace {

template <class... Parameters, class... Arguments>
ir::Work work_of(void (*function)(Parameters...), u32 cubes, u64 steps, const Arguments&... buffers) {
  std::vector<u64> words;
  (words.insert(words.end(), {std::bit_cast<u64>(buffers.data()), buffers.size()}), ...);
  return ir::count_work(ir::parse(Kernel{"k", function}.kir({8}, buffers...), "k.kir"), 8, words, {cubes, 1, 1}, steps);
}

class Work : public ::testing::Test {
 protected:
  Client client_ = Client::open("interp");
  Buffer<f32> a_ = client_.zeros<f32>(8000);
  Buffer<f32> b_ = client_.zeros<f32>(8000);
};

void weigh(Array<f32> y, Array<const f32> weights) {
  y[absolute_pos()] = fma(y[absolute_pos()], weights[unit_pos()], -exp(weights[0]));
}

TEST_F(Work, CountsEachElementOnceEachWay) {
  const ir::Work work = work_of(weigh, 1000, 1'000'000, a_, b_);
  EXPECT_EQ(work.sampled_cubes, 1000);
  EXPECT_EQ(work.flops, 3 * 8000);
  EXPECT_EQ(work.f64_flops, 0);
  EXPECT_EQ(work.bytes, 4 * (8000 + 8000 + 8));
}

TEST_F(Work, ScalesASampleButNotATableThatAllCubesShare) {
  const ir::Work work = work_of(weigh, 500, 1000, a_, b_);
  EXPECT_LT(work.sampled_cubes, 50);
  EXPECT_DOUBLE_EQ(work.flops, 3 * 4000);
  EXPECT_DOUBLE_EQ(work.bytes, 4 * (4000 + 4000 + 8));
}

TEST_F(Work, SamplesAllOverTheGrid) {
  const auto last_quarter = +[](Array<f32> y) { if_(cube_pos() >= 750, [&] { y[absolute_pos()] += 1.F; }); };
  const ir::Work work = work_of(last_quarter, 1000, 5000, a_);
  EXPECT_LT(work.sampled_cubes, 200);
  EXPECT_NEAR(work.flops, 2000, 200);
}

TEST_F(Work, LeavesOutSharedMemoryReportsAndAccessesOutOfBounds) {
  const auto staged = +[](Array<f64> y) {
    Shared<f64> tile(8);
    tile[unit_pos()] = y[absolute_pos()] * 3.0;
    sync_cube();
    print("{}", tile[0]);
  };
  const ir::Work work = work_of(staged, 2, 1000, client_.zeros<f64>(10));
  EXPECT_EQ(work.bytes, 80);
  EXPECT_EQ(work.f64_flops, 16);
}

TEST_F(Work, GivesUpOnACubeThatWaitsForEver) {
  const auto waits = +[](Array<u32> flag) { while_([&] { return atomic_add(flag, 0, 0) == 0; }, [] {}); };
  EXPECT_THAT(error_of([&] { work_of(waits, 2, 1000, client_.zeros<u32>(1)); }), HasSubstr("more than 10000"));
}

}  // namespace
}  // namespace kiln
