// The text of Metal's source, and what it refuses. The conformance suite covers what it computes.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

template <class T>
CompiledKernel<MetalCompiler> compile(void (*function)(Array<T>), CubeDim cube = {64}) {
  return Kernel{"k", function}.compile(MetalCompiler(), cube, Client::open("interp").zeros<T>(64));
}

TEST(Metal, KeepsItsFloatsWhateverTheCompilersOptions) {
  EXPECT_THAT(compile(+[](Array<f32> a) { a[0] = exp(a[1]) + min(a[2], a[3]); }).source,
              AllOf(HasSubstr("#pragma METAL fp math_mode(safe)\n#pragma METAL fp contract(off)"),
                    HasSubstr("precise::exp("), HasSubstr("precise::fmin(")));
}

TEST(Metal, FindsAUnitByItsSimdGroupWhereItUsesPlanes) {
  const auto compiled = compile(+[](Array<u32> a) { a[unit_pos_y()] = plane_sum(unit_pos_x()); }, {5, 7});
  EXPECT_THAT(compiled.source, AllOf(HasSubstr("simd_sum("), HasSubstr("[[simdgroup_index_in_threadgroup]]"),
                                     Not(HasSubstr("thread_position_in_threadgroup"))));
  EXPECT_EQ(compiled.cube_dim, (CubeDim{5, 7}));
  EXPECT_EQ(compiled.repr->block, CubeDim{35});
}

TEST(Metal, MakesBuffersCoherentOnlyForAFenceOfTheDevice) {
  EXPECT_THAT(compile(+[](Array<u32> a) { a[0] = 1, fence_device(), a[1] = 1; }).source, HasSubstr("coherent(device)"));
  EXPECT_THAT(compile(+[](Array<u32> a) { a[0] = 1, fence_cube(), a[1] = 1; }).source, Not(HasSubstr("coherent")));
}

TEST(Metal, RefusesWhatItLacksAtItsLine) {
  const auto refuses = [](int line, const std::string& what) {
    return ContainsRegex("source_test.cpp:" + std::to_string(line) + ": kernel \"k\": .*" + what);
  };
  const auto error = [](auto function) { return error_of([&] { compile(+function); }); };
  EXPECT_THAT(error([](Array<f64> a) { a[0] = 1.0; }), refuses(__LINE__, "needs f64, which Metal lacks"));
  EXPECT_THAT(error([](Array<f32> a) { a[0] = cast<f32>(cast<f64>(a[1]) * 0.1); }), refuses(__LINE__, "f64"));
  EXPECT_THAT(error([](Array<u64> a) { atomic_max(a, 0, 1); }), refuses(__LINE__, "64-bit atomics"));
  EXPECT_THAT(error([](Array<u32> a) { a[0] = Shared<u32>(8193)[a[1]]; }), refuses(__LINE__, "32768"));
  EXPECT_THAT(error([](Array<f64>) {}), HasSubstr("needs f64"));
}

}  // namespace
}  // namespace kiln
