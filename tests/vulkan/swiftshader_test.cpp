// Kernels that SwiftShader gets wrong unless kiln helps it. It has no 64-bit integers, which most of the conformance
// suite needs.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;

class SwiftShader : public ::testing::Test {
 protected:
  SwiftShader() { EXPECT_THAT(client_.properties().description, HasSubstr("SwiftShader")); }

  Client client_ = Client::open();
};

// A loop with a step takes the minimum of its counter, so that the counter cannot wrap. Without the workaround the
// counter stays 0. The second exit then makes the test fail, where it would otherwise hang.
TEST_F(SwiftShader, EndsALoopWithAStepInAKernelWithFloats) {
  const auto sum = [](Array<f32> out, Val<u32> end) {
    Var<f32> total = 0;
    for (const Val<u32> i : range(0, end, 16)) {
      total += cast<f32>(i + 1);
      break_if(total > 1000);
    }
    out[unit_pos()] = total;
  };
  const Buffer<f32> out = client_.zeros<f32>(4);
  Kernel{"sum", sum}.launch(client_, {1}, {4}, out, 48);
  EXPECT_THAT(client_.download(out), Each(1 + 17 + 33));
}

TEST_F(SwiftShader, UpdatesAVariableThatStartsAsAConstantByAnyFunction) {
  const auto iterate = [](Array<f32> out, Val<u32> trips) {
    Var<f32> root = 256;
    Var<f32> least = 9;
    Var<i32> greatest = -9;
    Var<u32> zeros = 1 << 16;
    for ([[maybe_unused]] const Val<u32> trip : range(trips)) {
      root = sqrt(root);
      least = min(least, 5.F) - 1;
      greatest = max(greatest, -5) + 1;
      zeros = trailing_zeros(zeros);
    }
    out[0] = root;
    out[1] = least;
    out[2] = cast<f32>(greatest);
    out[3] = cast<f32>(zeros);
  };
  const Buffer<f32> out = client_.zeros<f32>(4);
  Kernel{"iterate", iterate}.launch(client_, {1}, {1}, out, 2);
  EXPECT_THAT(client_.download(out), ElementsAre(FloatNear(4, 1e-5F), 3, -3, 4));
}

TEST_F(SwiftShader, KeepsWhatAUnitLastLoadedWhileOthersGoOn) {
  const auto search = [](Array<u32> out, Array<const u32> numbers) {
    Var<u32> i = unit_pos();
    Var<u32> last = 0;
    while_([&] { return (last = numbers[i]) < 10; }, [&] { i += 1; });
    out[unit_pos()] = last;
  };
  const Buffer<u32> out = client_.zeros<u32>(4);
  Kernel{"search", search, {.bounds = Bounds::unchecked}}.launch(client_, {1}, {4}, out,
                                                                 client_.upload<u32>({11, 1, 2, 3, 12}));
  EXPECT_THAT(client_.download(out), ElementsAre(11, 12, 12, 12));
}

TEST_F(SwiftShader, GivesEachUnitItsOwnOldValueOfAFloatAtomic) {
  const auto take = [](Array<f32> out) {
    Shared<f32> total(1);
    if_(unit_pos() == 0, [&] { total[0] = 1; });
    sync_cube();
    out[unit_pos()] = atomic_add(total, 0, 1.F);
  };
  const Buffer<f32> out = client_.zeros<f32>(4);
  Kernel{"take", take}.launch(client_, {1}, {4}, out);
  EXPECT_THAT(client_.download(out), ::testing::UnorderedElementsAre(1, 2, 3, 4));
}

// The driver would call `exit`.
TEST_F(SwiftShader, RefusesLocalArraysThatExceedItsStackFrame) {
  const auto roomy = [](Array<u32> data, Comptime<u32> length) {
    Local<u32> room(*length);
    room[data[0]] = 7;
    data[1] = room[data[0]];
  };
  const Buffer<u32> data = client_.zeros<u32>(2);
  EXPECT_THAT(error_of([&] { Kernel{"roomy", roomy}.launch(client_, {1}, {1}, data, 32 << 10); }),
              HasSubstr("131072 bytes of local arrays in each unit exceed the 114688"));
  Kernel{"roomy", roomy}.launch(client_, {1}, {1}, data, 1 << 10);
  EXPECT_THAT(client_.download(data), ElementsAre(0, 7));
}

}  // namespace
}  // namespace kiln
