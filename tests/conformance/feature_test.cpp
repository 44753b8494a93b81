// A kernel that needs an optional feature is refused just where the device's properties say that it is absent.
#include <gmock/gmock.h>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

// `body` has all its code on `line`, and leaves 1 in its array.
template <class T>
void check_feature(bool is_present, const std::string& feature, int line, void (*body)(Array<T>)) {
  const Buffer<T> out = client().zeros<T>(1);
  const auto launch = [&] { Kernel{"optional", body}.launch(client(), CubeCount{1}, CubeDim{1}, out); };
  if (is_present) {
    launch();
  } else {
    EXPECT_THAT(refusal_of(launch),
                testing::ContainsRegex("feature_test.cpp:" + std::to_string(line) + ": .* needs " + feature));
  }
  EXPECT_EQ(client().download(out)[0], is_present ? T{1} : T{0});
}

TEST(Features, F64) {
  const bool is_present = client().properties().has_f64;
  check_feature<u32>(is_present, "f64", __LINE__, [](Array<u32> io) { io[0] = cast<u32>(cast<f64>(io[0]) + 1.0); });
}

TEST(Features, AtomicsOf64Bits) {
  const bool is_present = client().properties().has_64_bit_atomics;
  check_feature<u64>(is_present, "64-bit atomics", __LINE__, [](Array<u64> io) { atomic_add(io, 0, 1); });
}

TEST(Features, Fences) {
  const DeviceProperties& device = client().properties();
  check_feature<u32>(device.has_cube_fences, "fences", __LINE__, [](Array<u32> io) { fence_cube(), io[0] = 1; });
  check_feature<u32>(device.has_fences, "fences", __LINE__, [](Array<u32> io) { fence_device(), io[0] = 1; });
}

}  // namespace
}  // namespace kiln::conformance
